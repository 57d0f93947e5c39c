#!/bin/sh
# Stands in for the real work. The whole message is on stdin.
set -eu

case $1 in
  app_install | plugin_activation | batch_install | rollback | import_app | apply_changes) ;;
  *) echo "unknown operation: $1" >&2; exit 65 ;;
esac
echo "+$1:${2-}" >> operations.txt
padq progress 50 "$1 ${2-}"
sleep 0.2
echo "-$1:${2-}" >> operations.txt
echo "$1 ${2-} is done"
