#!/bin/sh
# An event queue: order per agent, lanes by size, a malformed event, a merged agent and an outage.
set -eu
. "$(dirname "$0")/../scratch.sh"
padq config apply padq.toml

post() {
  printf '<message><to>inventory</to><body>%s</body></message>\n' "$2" |
    padq enqueue --subject inventory --source "$1" --payload-file -
}

heading "A large event, then small ones; agent-1 keeps its order across lanes"
{ echo '<message><to>inventory</to><body>full scan<files>'; seq 500000; echo '</files></body></message>'; } > full.xml
padq enqueue --subject inventory --source agent-1 --payload-file full.xml
post agent-1 'delta 1'
post agent-2 ''
post agent-2 'heartbeat'

heading "agent-1 was reinstalled as agent-9"
padq source merge agent-1 agent-9
post agent-9 'delta 2'
padq drain -q || echo "drain exited with $?"
(cd "$PADQ_QUEUE.d" && ls bad/*/*)

heading "An outage uses up no retry"
touch database-is-down
id=$(post agent-2 'after the outage')
padq drain || echo "drain exited with $?"
rm database-is-down
padq wait "$id" --drain

heading "The inventory, by agent"
sort -s -k 1,1 inventory.txt
