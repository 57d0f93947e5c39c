# Sourced by the demos: puts padq on the path, and moves into a scratch copy of the demo's folder with its own queue.

here=$(cd "$(dirname "$0")" && pwd)
if ! command -v padq >/dev/null; then
  manifest=$(cd "$here" && cargo locate-project --message-format plain)
  cargo build --locked --manifest-path "$manifest"
  PATH=${CARGO_TARGET_DIR:-${manifest%/*}/target}/debug:$PATH
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$here/." "$scratch"
cd "$scratch" || exit
export PADQ_QUEUE="$scratch/queue.db"

heading() {
  printf '\n== %s\n' "$*"
}
