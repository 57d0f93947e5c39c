#!/bin/sh
# A nightly job. For real use, apply padq.toml and call `padq drain -q` from cron, or keep `padq drain --follow` running.
set -eu
. "$(dirname "$0")/../scratch.sh"

heading "When each clock fires next"
padq config apply padq.toml
padq clock

heading "The report every second, after three seconds without a dispatcher: it fires once"
sed 's/30 2 \* \* \*/* * * * * */' padq.toml > hurried.toml
padq config apply hurried.toml
sleep 3
padq drain --output
