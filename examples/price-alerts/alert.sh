#!/bin/sh
# Reports prices that are higher than any before. The chronicle has already recorded this quantum.
set -eu

awk -v now="history/$PADQ_QUANTUM_START" '
  FILENAME == now && $1 in high && $2 > high[$1] { print $1 " has a new high of " $2 }
  !($1 in high) || $2 > high[$1] { high[$1] = $2 }
' history/* >> alerts.txt
