#!/bin/sh
# Application operations: what may run side by side is decided by padq.toml alone.
set -eu
. "$(dirname "$0")/../scratch.sh"
padq config apply padq.toml

heading "Five operations arrive"
padq enqueue --subject sys.applifecycle.operation --batch - <<'END'
{"payload": {"operation": "app_install", "scope": "hr"}}
{"payload": {"operation": "app_install", "app_id": "billing"}}
{"payload": {"operation": "plugin_activation", "plugin_id": "portal"}}
{"payload": {"operation": "rollback", "scope": "portal"}}
{"payload": {"operation": "batch_install"}}
END
padq list

heading "An administrator installs something by hand first"
./admin.sh ./operate.sh app_install hotfix

heading "A pipeline adds its own operation, and waits for it"
padq drain --follow -q &
service=$!
./pipeline.sh '{"operation": "app_install", "scope": "search"}'
kill "$service"
wait "$service"

heading "Starts (+) and ends (-): hr and billing both change the schema, and the last three take turns"
paste -s -d ' ' operations.txt
