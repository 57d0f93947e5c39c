#!/bin/sh
# Shows order, a padlock and a retry on a scratch queue.
set -eu
. "$(dirname "$0")/scratch.sh"

heading "Two migrations share the padlock db, so they never overlap"
padq enqueue --lock db --label 'migrate users' -c 'sleep 0.3; echo users migrated'
padq enqueue --lock db --label 'migrate orders' -c 'echo orders migrated'

heading "One source keeps its order, although its first job needs a retry"
padq enqueue --source web --retries 1 --label upload -c 'echo "upload, try $PADQ_ATTEMPT"; test "$PADQ_ATTEMPT" = 2'
padq enqueue --source web --label activate -- echo activated

heading "An urgent job goes first"
padq enqueue --priority 10 --label hotfix -- echo hotfix applied

heading "status says why each job waits"
padq status

heading "drain runs them, two at a time"
padq drain --output

heading "The upload and its attempts"
padq status 3
