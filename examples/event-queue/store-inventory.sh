#!/bin/sh
# Handles one event, which arrives on stdin. inventory.txt stands in for a database.
set -eu

# 75 says that this is an outage: the event keeps its place and its retries.
[ ! -e database-is-down ] || exit 75

body=$(sed -n 's|.*<body>\([^<]*\)<.*|\1|p')
if [ -z "$body" ]; then
  echo "the event has no body" >&2
  exit 65
fi
printf '%s %s\n' "${PADQ_SOURCE:-unknown}" "$body" >> inventory.txt
