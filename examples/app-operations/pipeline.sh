#!/bin/sh
# A CI step: pipeline.sh '{"operation": "app_install", "scope": "hr"}'
# It prints the operation's log and exits with its code. If the step is cancelled first, the operation never starts.
exec padq enqueue --wait --drain --max-wait 1h --subject sys.applifecycle.operation --payload "$1"
