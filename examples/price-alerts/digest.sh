#!/bin/sh
# The morning digest: the latest price of each symbol.
set -eu

[ -d history ] || exit 0
awk '{ last[$1] = $2 } END { for (symbol in last) print symbol, last[symbol] }' history/* | sort
