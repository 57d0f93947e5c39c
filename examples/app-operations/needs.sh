#!/bin/sh
# The preview: prints a padlock for each thing that the catalog says this target's package touches.
set -eu

while read -r target touches; do
  if [ "$target" = "${1-}" ]; then
    echo "$touches" | tr ' ' '\n'
  fi
done < catalog.txt
