#!/bin/sh
# The chronicle: one file of "SYMBOL PRICE" lines for each quantum, so that a retry writes nothing twice.
set -eu

mkdir -p history
sed -n 's/.*"symbol": *"\([^"]*\)", *"price": *\([0-9.]*\).*/\1 \2/p' > "history/$PADQ_QUANTUM_START"
