#!/bin/sh
# A CI step: pipeline.sh '{"operation": "app_install", "scope": "hr"}'
# It prints the operation's log and exits with its code. If the step is cancelled first, the operation never starts.
# The service runs it, and the operations ahead of it, in the service's own environment.
exec padq enqueue --wait --max-wait 1h --subject sys.applifecycle.operation --payload "$1"
