#!/bin/sh
# Runs a command by hand with the server to itself: admin.sh ./operate.sh app_install hotfix
set -eu

trap 'padq resume' EXIT
trap 'exit 1' HUP INT TERM
padq pause --wait --reason 'manual installation'
padq run --exclusive --while-paused -- "$@"
