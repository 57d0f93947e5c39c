#!/bin/sh
# A nightly job. For real use, apply padq.toml and call `padq drain -q` from cron, or keep `padq drain --follow` running.
set -eu
. "$(dirname "$0")/../scratch.sh"

heading "When it fires next"
padq config apply padq.toml
padq clock

heading "The same rule every second, after three seconds without a dispatcher: it fires once"
sed 's/30 2 \* \* \*/* * * * * */; s/^subscription_limit.*/quantum = "1s"/' padq.toml > hurried.toml
padq config apply hurried.toml
sleep 3
padq drain --output
