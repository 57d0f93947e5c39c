#!/bin/sh
# Price alerts with a chronicle, on a quantum that is short enough to watch.
set -eu
. "$(dirname "$0")/../scratch.sh"
padq config apply padq.toml
padq config set clock.prices.quantum 200ms

heading "Prices arrive while no dispatcher runs"
for price in 40 43 41; do
  padq publish prices --payload "{\"symbol\": \"ACME\", \"price\": $price}"
  sleep 0.25
done
padq clock

heading "A drain catches up, one quantum after another"
padq drain

heading "The alerts"
cat alerts.txt
