# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_padq_global_optspecs
    string join \n queue= json h/help V/version
end

function __fish_padq_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_padq_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_padq_using_subcommand
    set -l cmd (__fish_padq_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c padq -n "__fish_padq_needs_command" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_needs_command" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_needs_command" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_needs_command" -s V -l version -d 'Print version'
complete -c padq -n "__fish_padq_needs_command" -f -a "enqueue" -d 'Add a command or a message to the queue, and print its id'
complete -c padq -n "__fish_padq_needs_command" -f -a "drain" -d 'Run queued jobs until none is due'
complete -c padq -n "__fish_padq_needs_command" -f -a "run" -d 'Wait for a turn, then run a command in the foreground: a fair, visible flock'
complete -c padq -n "__fish_padq_needs_command" -f -a "status" -d 'Show the queue, or why some jobs are waiting'
complete -c padq -n "__fish_padq_needs_command" -f -a "list" -d 'List jobs by id'
complete -c padq -n "__fish_padq_needs_command" -f -a "wait" -d 'Wait for jobs to finish, and exit by their results'
complete -c padq -n "__fish_padq_needs_command" -f -a "logs" -d 'Print a job\'s output'
complete -c padq -n "__fish_padq_needs_command" -f -a "progress" -d 'Report progress from inside a job'
complete -c padq -n "__fish_padq_needs_command" -f -a "locks" -d 'Show who holds and who waits for each padlock'
complete -c padq -n "__fish_padq_needs_command" -f -a "pause" -d 'Stop claiming jobs: all, or those of one source or clock, or single ones'
complete -c padq -n "__fish_padq_needs_command" -f -a "resume" -d 'End a pause'
complete -c padq -n "__fish_padq_needs_command" -f -a "reprioritize" -d 'Give pending jobs another priority'
complete -c padq -n "__fish_padq_needs_command" -f -a "window" -d 'Plan, list and end upgrade windows'
complete -c padq -n "__fish_padq_needs_command" -f -a "cancel" -d 'Cancel jobs, and those that depend on them'
complete -c padq -n "__fish_padq_needs_command" -f -a "replay-failed" -d 'Make failed jobs pending again'
complete -c padq -n "__fish_padq_needs_command" -f -a "migrate-legacy" -d 'Import the backlog of an Altiris event queue, of pueue or of nq'
complete -c padq -n "__fish_padq_needs_command" -f -a "source" -d 'Merge two sources into one'
complete -c padq -n "__fish_padq_needs_command" -f -a "publish" -d 'Store events for a clock\'s rules'
complete -c padq -n "__fish_padq_needs_command" -f -a "clock" -d 'Show each clock\'s lag, next firings and skipped quanta'
complete -c padq -n "__fish_padq_needs_command" -f -a "config" -d 'Show or change the queue\'s configuration'
complete -c padq -n "__fish_padq_needs_command" -f -a "stats" -d 'Show depth, throughput, failures and latency'
complete -c padq -n "__fish_padq_needs_command" -f -a "prune" -d 'Remove finished jobs with their logs, and give the space back'
complete -c padq -n "__fish_padq_needs_command" -f -a "backup" -d 'Write a consistent copy of a live queue'
complete -c padq -n "__fish_padq_needs_command" -f -a "doctor" -d 'Check the queue file and every invariant'
complete -c padq -n "__fish_padq_needs_command" -f -a "completions" -d 'Print a shell\'s completion script'
complete -c padq -n "__fish_padq_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand enqueue" -s c -d 'Run this through `sh -c`; any arguments become $1, $2 and so on' -r
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l subject -d 'Make it a message, run by this subject\'s handler' -r
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l priority -d 'Higher starts first [default: 0]' -r
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l source -d 'Run in order with, and never beside, the other jobs of this source' -r
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l lock -d 'Hold this padlock while running; may be repeated' -r
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l shared-lock -d 'Hold this padlock together with other sharers; may be repeated' -r
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l lane -d 'Use this lane, not the one that priority and payload size give' -r -f -a "priority\t''
fast\t''
normal\t''
slow\t''
large\t''"
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l after -d 'Start only after this job has succeeded, and be cancelled if it does not; may be repeated' -r
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l at -d 'Start no earlier than this: RFC 3339, \'2027-03-01 02:00\' or +2h' -r
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l delay -d 'Start no earlier than this long from now, such as 90s or 1h30m' -r
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l expire -d 'Cancel it if it has not started this long from now' -r
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l timeout -d 'Stop an attempt that runs longer than this' -r
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l retries -d 'Try again this many times [default: 0 for a command, retry_limit for a message]' -r
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l retry-delay -d 'The wait before the first retry [default: retry_delay]' -r
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l backoff -d 'How that wait grows [default: linear]' -r -f -a "linear\t''
exponential\t''"
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l label -d 'Text to find it by' -r
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l key -d 'While the same work with this key has not started, print its id and add nothing' -r
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l payload -d 'Give it this text on stdin' -r
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l payload-file -d 'Give it this file\'s present content on stdin; - is this command\'s stdin' -r -F
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l cwd -d 'Run it in this directory, not the current one' -r -f -a "(__fish_complete_directories)"
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l env -d 'Set a variable, or pass this command\'s own on; may be repeated' -r
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l batch -d 'Read jobs from JSON Lines or a JSON array, all or nothing; the other flags give defaults' -r -F
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l each -d 'Make one job for each line, all or nothing; {} stands for the line, or with -c it is $1' -r -F
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l max-wait -d 'Give up waiting after this long, with exit code 124' -r
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l exclusive -d 'Run with no other job beside it'
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l hold-on-failure -d 'If it fails for good, hold its source until it is replayed or cancelled'
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l replace -d 'Let different work take the key over, and cancel the old job'
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l clean-env -d 'Keep only PATH, HOME and --env values of the current environment'
complete -c padq -n "__fish_padq_using_subcommand enqueue" -s 0 -l null -d 'Items of --each end in NUL, not in a newline'
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l wait -d 'Wait for the job, copy its log to stderr and exit with its code; it is cancelled if this ends before it starts'
complete -c padq -n "__fish_padq_using_subcommand enqueue" -l drain -d 'Dispatch while waiting, so that no other dispatcher is needed'
complete -c padq -n "__fish_padq_using_subcommand enqueue" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand drain" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand drain" -s j -l jobs -d 'Start a job only while fewer than N run under all dispatchers together [default: parallel]' -r
complete -c padq -n "__fish_padq_using_subcommand drain" -l max-time -d 'Stop claiming after this long' -r
complete -c padq -n "__fish_padq_using_subcommand drain" -l max-jobs -d 'Stop claiming after N attempts have started' -r
complete -c padq -n "__fish_padq_using_subcommand drain" -l lane -d 'Claim from this lane only; may be repeated' -r -f -a "priority\t''
fast\t''
normal\t''
slow\t''
large\t''"
complete -c padq -n "__fish_padq_using_subcommand drain" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand drain" -s q -l quiet -d 'Print failures only'
complete -c padq -n "__fish_padq_using_subcommand drain" -s f -l follow -d 'Keep waiting for work'
complete -c padq -n "__fish_padq_using_subcommand drain" -l unless-running -d 'Exit with 0 at once if another dispatcher is claiming from all lanes'
complete -c padq -n "__fish_padq_using_subcommand drain" -l fail-fast -d 'Stop claiming at the first failure'
complete -c padq -n "__fish_padq_using_subcommand drain" -l output -d 'Print each attempt\'s log to stdout, whole, as it ends'
complete -c padq -n "__fish_padq_using_subcommand drain" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand run" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand run" -s c -d 'Run this through `sh -c`; any arguments become $1, $2 and so on' -r
complete -c padq -n "__fish_padq_using_subcommand run" -l priority -d 'Higher starts first [default: 0]' -r
complete -c padq -n "__fish_padq_using_subcommand run" -l source -d 'Run in order with, and never beside, the other jobs of this source' -r
complete -c padq -n "__fish_padq_using_subcommand run" -l lock -d 'Hold this padlock while running; may be repeated' -r
complete -c padq -n "__fish_padq_using_subcommand run" -l shared-lock -d 'Hold this padlock together with other sharers; may be repeated' -r
complete -c padq -n "__fish_padq_using_subcommand run" -l after -d 'Start only after this job has succeeded, and be cancelled if it does not; may be repeated' -r
complete -c padq -n "__fish_padq_using_subcommand run" -l at -d 'Start no earlier than this: RFC 3339, \'2027-03-01 02:00\' or +2h' -r
complete -c padq -n "__fish_padq_using_subcommand run" -l delay -d 'Start no earlier than this long from now, such as 90s or 1h30m' -r
complete -c padq -n "__fish_padq_using_subcommand run" -l expire -d 'Cancel it if it has not started this long from now' -r
complete -c padq -n "__fish_padq_using_subcommand run" -l timeout -d 'Stop an attempt that runs longer than this' -r
complete -c padq -n "__fish_padq_using_subcommand run" -l retries -d 'Try again this many times [default: 0 for a command, retry_limit for a message]' -r
complete -c padq -n "__fish_padq_using_subcommand run" -l retry-delay -d 'The wait before the first retry [default: retry_delay]' -r
complete -c padq -n "__fish_padq_using_subcommand run" -l backoff -d 'How that wait grows [default: linear]' -r -f -a "linear\t''
exponential\t''"
complete -c padq -n "__fish_padq_using_subcommand run" -l label -d 'Text to find it by' -r
complete -c padq -n "__fish_padq_using_subcommand run" -l payload -d 'Give it this text on stdin' -r
complete -c padq -n "__fish_padq_using_subcommand run" -l payload-file -d 'Give it this file\'s present content on stdin; - is this command\'s stdin' -r -F
complete -c padq -n "__fish_padq_using_subcommand run" -l cwd -d 'Run it in this directory, not the current one' -r -f -a "(__fish_complete_directories)"
complete -c padq -n "__fish_padq_using_subcommand run" -l env -d 'Set a variable, or pass this command\'s own on; may be repeated' -r
complete -c padq -n "__fish_padq_using_subcommand run" -l max-wait -d 'Give up waiting for a turn after this long, with exit code 124' -r
complete -c padq -n "__fish_padq_using_subcommand run" -l subject -d 'Make it a message, run by this subject\'s handler' -r
complete -c padq -n "__fish_padq_using_subcommand run" -l lane -d 'Use this lane, not the one that priority and payload size give' -r -f -a "priority\t''
fast\t''
normal\t''
slow\t''
large\t''"
complete -c padq -n "__fish_padq_using_subcommand run" -l key -d 'While the same work with this key has not started, print its id and add nothing' -r
complete -c padq -n "__fish_padq_using_subcommand run" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand run" -l exclusive -d 'Run with no other job beside it'
complete -c padq -n "__fish_padq_using_subcommand run" -l hold-on-failure -d 'If it fails for good, hold its source until it is replayed or cancelled'
complete -c padq -n "__fish_padq_using_subcommand run" -l clean-env -d 'Keep only PATH, HOME and --env values of the current environment'
complete -c padq -n "__fish_padq_using_subcommand run" -l while-paused -d 'Run although the queue is paused: wait only for running jobs and earlier callers like this one'
complete -c padq -n "__fish_padq_using_subcommand run" -l drain -d 'Start the queued jobs that stand in its way, so that no other dispatcher is needed'
complete -c padq -n "__fish_padq_using_subcommand run" -l replace -d 'Let different work take the key over, and cancel the old job'
complete -c padq -n "__fish_padq_using_subcommand run" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand status" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand status" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand status" -s w -l watch -d 'Redraw as things change; with ids, until those jobs have finished'
complete -c padq -n "__fish_padq_using_subcommand status" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand list" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand list" -l limit -d 'At most N jobs [default: 50 in a table, otherwise all]' -r
complete -c padq -n "__fish_padq_using_subcommand list" -l state -d 'Jobs in this state; may be repeated' -r -f -a "pending\t''
running\t''
succeeded\t''
failed\t''
cancelled\t''"
complete -c padq -n "__fish_padq_using_subcommand list" -l lane -d 'Jobs in this lane; may be repeated' -r -f -a "priority\t''
fast\t''
normal\t''
slow\t''
large\t''
caller\t''"
complete -c padq -n "__fish_padq_using_subcommand list" -l source -d 'Jobs of this source' -r
complete -c padq -n "__fish_padq_using_subcommand list" -l lock -d 'Jobs that name this padlock' -r
complete -c padq -n "__fish_padq_using_subcommand list" -l subject -d 'Messages with this subject' -r
complete -c padq -n "__fish_padq_using_subcommand list" -l label -d 'Jobs with exactly this label' -r
complete -c padq -n "__fish_padq_using_subcommand list" -l since -d 'Jobs enqueued since this time, or within this duration' -r
complete -c padq -n "__fish_padq_using_subcommand list" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand list" -l ids -d 'Print only ids, one a line'
complete -c padq -n "__fish_padq_using_subcommand list" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand wait" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand wait" -l max-wait -d 'Give up after this long, with exit code 124' -r
complete -c padq -n "__fish_padq_using_subcommand wait" -l state -d 'Jobs in this state; may be repeated' -r -f -a "pending\t''
running\t''
succeeded\t''
failed\t''
cancelled\t''"
complete -c padq -n "__fish_padq_using_subcommand wait" -l lane -d 'Jobs in this lane; may be repeated' -r -f -a "priority\t''
fast\t''
normal\t''
slow\t''
large\t''
caller\t''"
complete -c padq -n "__fish_padq_using_subcommand wait" -l source -d 'Jobs of this source' -r
complete -c padq -n "__fish_padq_using_subcommand wait" -l lock -d 'Jobs that name this padlock' -r
complete -c padq -n "__fish_padq_using_subcommand wait" -l subject -d 'Messages with this subject' -r
complete -c padq -n "__fish_padq_using_subcommand wait" -l label -d 'Jobs with exactly this label' -r
complete -c padq -n "__fish_padq_using_subcommand wait" -l since -d 'Jobs enqueued since this time, or within this duration' -r
complete -c padq -n "__fish_padq_using_subcommand wait" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand wait" -l all -d 'Every job that is pending, running or failed now'
complete -c padq -n "__fish_padq_using_subcommand wait" -l drain -d 'Dispatch while waiting, so that no other dispatcher is needed'
complete -c padq -n "__fish_padq_using_subcommand wait" -l allow-empty -d 'Exit with 0 even if no stored job has that label, source, subject or padlock'
complete -c padq -n "__fish_padq_using_subcommand wait" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand logs" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand logs" -l attempt -d 'This attempt, not the latest' -r
complete -c padq -n "__fish_padq_using_subcommand logs" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand logs" -s f -l follow -d 'Keep printing until the job has finished'
complete -c padq -n "__fish_padq_using_subcommand logs" -l stdout -d 'Only what the job wrote to its stdout'
complete -c padq -n "__fish_padq_using_subcommand logs" -l stderr -d 'Only what the job wrote to its stderr'
complete -c padq -n "__fish_padq_using_subcommand logs" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand progress" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand progress" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand progress" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand locks" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand locks" -l limit -d 'At most N padlocks [default: 50 in a table, otherwise all]' -r
complete -c padq -n "__fish_padq_using_subcommand locks" -l waiters -d 'At most N waiters of each [default: 10 in a table, otherwise 100]' -r
complete -c padq -n "__fish_padq_using_subcommand locks" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand locks" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand pause" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand pause" -l source -d 'Only this source' -r
complete -c padq -n "__fish_padq_using_subcommand pause" -l clock -d 'Only this clock' -r
complete -c padq -n "__fish_padq_using_subcommand pause" -l reason -d 'Why, for `status` to show' -r
complete -c padq -n "__fish_padq_using_subcommand pause" -l for -d 'Resume by itself after this long' -r
complete -c padq -n "__fish_padq_using_subcommand pause" -l max-wait -d 'Give up waiting after this long, with exit code 124; the pause stays' -r
complete -c padq -n "__fish_padq_using_subcommand pause" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand pause" -l wait -d 'Return only once the running jobs have ended'
complete -c padq -n "__fish_padq_using_subcommand pause" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand resume" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand resume" -l source -d 'Only this source' -r
complete -c padq -n "__fish_padq_using_subcommand resume" -l clock -d 'Only this clock' -r
complete -c padq -n "__fish_padq_using_subcommand resume" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand resume" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand reprioritize" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand reprioritize" -l priority -d 'Their new priority; higher starts first' -r
complete -c padq -n "__fish_padq_using_subcommand reprioritize" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand reprioritize" -l out-of-order -d 'Move them even if that changes the order within a source'
complete -c padq -n "__fish_padq_using_subcommand reprioritize" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand window; and not __fish_seen_subcommand_from add list done remove help" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand window; and not __fish_seen_subcommand_from add list done remove help" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand window; and not __fish_seen_subcommand_from add list done remove help" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand window; and not __fish_seen_subcommand_from add list done remove help" -f -a "add" -d 'Plan an upgrade, and print its window\'s number'
complete -c padq -n "__fish_padq_using_subcommand window; and not __fish_seen_subcommand_from add list done remove help" -f -a "list" -d 'List the windows that are open or to come'
complete -c padq -n "__fish_padq_using_subcommand window; and not __fish_seen_subcommand_from add list done remove help" -f -a "done" -d 'Say that the upgrade is over, so that claims resume'
complete -c padq -n "__fish_padq_using_subcommand window; and not __fish_seen_subcommand_from add list done remove help" -f -a "remove" -d 'Remove a window'
complete -c padq -n "__fish_padq_using_subcommand window; and not __fish_seen_subcommand_from add list done remove help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c padq -n "__fish_padq_using_subcommand window; and __fish_seen_subcommand_from add" -l at -d 'When the upgrade begins: RFC 3339, \'2027-03-01 02:00\' or +2h' -r
complete -c padq -n "__fish_padq_using_subcommand window; and __fish_seen_subcommand_from add" -l lead -d 'Stop claiming this long before [default: upgrade_lead]' -r
complete -c padq -n "__fish_padq_using_subcommand window; and __fish_seen_subcommand_from add" -l for -d 'Resume this long after it begins, without `window done`' -r
complete -c padq -n "__fish_padq_using_subcommand window; and __fish_seen_subcommand_from add" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand window; and __fish_seen_subcommand_from add" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand window; and __fish_seen_subcommand_from add" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand window; and __fish_seen_subcommand_from list" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand window; and __fish_seen_subcommand_from list" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand window; and __fish_seen_subcommand_from list" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand window; and __fish_seen_subcommand_from done" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand window; and __fish_seen_subcommand_from done" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand window; and __fish_seen_subcommand_from done" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand window; and __fish_seen_subcommand_from remove" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand window; and __fish_seen_subcommand_from remove" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand window; and __fish_seen_subcommand_from remove" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand window; and __fish_seen_subcommand_from help" -f -a "add" -d 'Plan an upgrade, and print its window\'s number'
complete -c padq -n "__fish_padq_using_subcommand window; and __fish_seen_subcommand_from help" -f -a "list" -d 'List the windows that are open or to come'
complete -c padq -n "__fish_padq_using_subcommand window; and __fish_seen_subcommand_from help" -f -a "done" -d 'Say that the upgrade is over, so that claims resume'
complete -c padq -n "__fish_padq_using_subcommand window; and __fish_seen_subcommand_from help" -f -a "remove" -d 'Remove a window'
complete -c padq -n "__fish_padq_using_subcommand window; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c padq -n "__fish_padq_using_subcommand cancel" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand cancel" -l state -d 'Jobs in this state; may be repeated' -r -f -a "pending\t''
running\t''
succeeded\t''
failed\t''
cancelled\t''"
complete -c padq -n "__fish_padq_using_subcommand cancel" -l lane -d 'Jobs in this lane; may be repeated' -r -f -a "priority\t''
fast\t''
normal\t''
slow\t''
large\t''
caller\t''"
complete -c padq -n "__fish_padq_using_subcommand cancel" -l source -d 'Jobs of this source' -r
complete -c padq -n "__fish_padq_using_subcommand cancel" -l lock -d 'Jobs that name this padlock' -r
complete -c padq -n "__fish_padq_using_subcommand cancel" -l subject -d 'Messages with this subject' -r
complete -c padq -n "__fish_padq_using_subcommand cancel" -l label -d 'Jobs with exactly this label' -r
complete -c padq -n "__fish_padq_using_subcommand cancel" -l since -d 'Jobs enqueued since this time, or within this duration' -r
complete -c padq -n "__fish_padq_using_subcommand cancel" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand cancel" -l all -d 'Every pending job'
complete -c padq -n "__fish_padq_using_subcommand cancel" -l kill -d 'Stop running jobs too, and return when they are gone'
complete -c padq -n "__fish_padq_using_subcommand cancel" -l force -d 'Write off a job whose padq process has died and that cannot be found or stopped; if it still runs, the next job may overlap it'
complete -c padq -n "__fish_padq_using_subcommand cancel" -l dry-run -d 'Only show what would be cancelled'
complete -c padq -n "__fish_padq_using_subcommand cancel" -l allow-empty -d 'Exit with 0 even if no stored job has that label, source, subject or padlock'
complete -c padq -n "__fish_padq_using_subcommand cancel" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand replay-failed" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand replay-failed" -l state -d 'Jobs in this state; may be repeated' -r -f -a "pending\t''
running\t''
succeeded\t''
failed\t''
cancelled\t''"
complete -c padq -n "__fish_padq_using_subcommand replay-failed" -l lane -d 'Jobs in this lane; may be repeated' -r -f -a "priority\t''
fast\t''
normal\t''
slow\t''
large\t''
caller\t''"
complete -c padq -n "__fish_padq_using_subcommand replay-failed" -l source -d 'Jobs of this source' -r
complete -c padq -n "__fish_padq_using_subcommand replay-failed" -l lock -d 'Jobs that name this padlock' -r
complete -c padq -n "__fish_padq_using_subcommand replay-failed" -l subject -d 'Messages with this subject' -r
complete -c padq -n "__fish_padq_using_subcommand replay-failed" -l label -d 'Jobs with exactly this label' -r
complete -c padq -n "__fish_padq_using_subcommand replay-failed" -l since -d 'Jobs enqueued since this time, or within this duration' -r
complete -c padq -n "__fish_padq_using_subcommand replay-failed" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand replay-failed" -l out-of-order -d 'Replay a job even if a later one of its source has succeeded or is running'
complete -c padq -n "__fish_padq_using_subcommand replay-failed" -l dry-run -d 'Only show what would be replayed'
complete -c padq -n "__fish_padq_using_subcommand replay-failed" -l allow-empty -d 'Exit with 0 even if no stored job has that label, source, subject or padlock'
complete -c padq -n "__fish_padq_using_subcommand replay-failed" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand migrate-legacy" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand migrate-legacy" -l from -d 'The format [default: told from the names in PATH]' -r -f -a "altiris\t''
pueue\t''
nq\t''"
complete -c padq -n "__fish_padq_using_subcommand migrate-legacy" -l subject -d 'The subject of Altiris events [default: nse]' -r
complete -c padq -n "__fish_padq_using_subcommand migrate-legacy" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand migrate-legacy" -l dry-run -d 'Only show what would be imported'
complete -c padq -n "__fish_padq_using_subcommand migrate-legacy" -l remove -d 'Delete each original once its job is on disk'
complete -c padq -n "__fish_padq_using_subcommand migrate-legacy" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand source; and not __fish_seen_subcommand_from merge help" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand source; and not __fish_seen_subcommand_from merge help" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand source; and not __fish_seen_subcommand_from merge help" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand source; and not __fish_seen_subcommand_from merge help" -f -a "merge" -d 'From now on OLD means NEW, and their pending jobs form one line by id'
complete -c padq -n "__fish_padq_using_subcommand source; and not __fish_seen_subcommand_from merge help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c padq -n "__fish_padq_using_subcommand source; and __fish_seen_subcommand_from merge" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand source; and __fish_seen_subcommand_from merge" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand source; and __fish_seen_subcommand_from merge" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand source; and __fish_seen_subcommand_from help" -f -a "merge" -d 'From now on OLD means NEW, and their pending jobs form one line by id'
complete -c padq -n "__fish_padq_using_subcommand source; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c padq -n "__fish_padq_using_subcommand publish" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand publish" -l payload -d 'One event: JSON, or else text that becomes a JSON string; may be repeated' -r
complete -c padq -n "__fish_padq_using_subcommand publish" -l payload-file -d 'One event, read from this file; - is stdin' -r -F
complete -c padq -n "__fish_padq_using_subcommand publish" -l batch -d 'Many events, from JSON Lines or a JSON array; - is stdin' -r -F
complete -c padq -n "__fish_padq_using_subcommand publish" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand publish" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand clock" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand clock" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand clock" -l skipped-events -d 'Print the events that its limits made it skip, as JSON Lines'
complete -c padq -n "__fish_padq_using_subcommand clock" -l reset -d 'Start it again from now, as after a jump of the system clock; it skips missed times and keeps all events'
complete -c padq -n "__fish_padq_using_subcommand clock" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand config; and not __fish_seen_subcommand_from apply show set reset help" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand config; and not __fish_seen_subcommand_from apply show set reset help" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand config; and not __fish_seen_subcommand_from apply show set reset help" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand config; and not __fish_seen_subcommand_from apply show set reset help" -f -a "apply" -d 'Check a TOML file, make it the whole configuration, and print what that changes'
complete -c padq -n "__fish_padq_using_subcommand config; and not __fish_seen_subcommand_from apply show set reset help" -f -a "show" -d 'Print the configuration, defaults included'
complete -c padq -n "__fish_padq_using_subcommand config; and not __fish_seen_subcommand_from apply show set reset help" -f -a "set" -d 'Change one key'
complete -c padq -n "__fish_padq_using_subcommand config; and not __fish_seen_subcommand_from apply show set reset help" -f -a "reset" -d 'Restore every default, remove all handlers and clocks, and print what that changes'
complete -c padq -n "__fish_padq_using_subcommand config; and not __fish_seen_subcommand_from apply show set reset help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c padq -n "__fish_padq_using_subcommand config; and __fish_seen_subcommand_from apply" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand config; and __fish_seen_subcommand_from apply" -l dry-run -d 'Only print what would change'
complete -c padq -n "__fish_padq_using_subcommand config; and __fish_seen_subcommand_from apply" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand config; and __fish_seen_subcommand_from apply" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand config; and __fish_seen_subcommand_from show" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand config; and __fish_seen_subcommand_from show" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand config; and __fish_seen_subcommand_from show" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand config; and __fish_seen_subcommand_from set" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand config; and __fish_seen_subcommand_from set" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand config; and __fish_seen_subcommand_from set" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand config; and __fish_seen_subcommand_from reset" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand config; and __fish_seen_subcommand_from reset" -l dry-run -d 'Only print what would change'
complete -c padq -n "__fish_padq_using_subcommand config; and __fish_seen_subcommand_from reset" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand config; and __fish_seen_subcommand_from reset" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand config; and __fish_seen_subcommand_from help" -f -a "apply" -d 'Check a TOML file, make it the whole configuration, and print what that changes'
complete -c padq -n "__fish_padq_using_subcommand config; and __fish_seen_subcommand_from help" -f -a "show" -d 'Print the configuration, defaults included'
complete -c padq -n "__fish_padq_using_subcommand config; and __fish_seen_subcommand_from help" -f -a "set" -d 'Change one key'
complete -c padq -n "__fish_padq_using_subcommand config; and __fish_seen_subcommand_from help" -f -a "reset" -d 'Restore every default, remove all handlers and clocks, and print what that changes'
complete -c padq -n "__fish_padq_using_subcommand config; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c padq -n "__fish_padq_using_subcommand stats" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand stats" -l since -d 'Count the jobs that finished within this duration, or since this time' -r
complete -c padq -n "__fish_padq_using_subcommand stats" -l by -d 'What each row stands for' -r -f -a "lane\t''
source\t''
subject\t''"
complete -c padq -n "__fish_padq_using_subcommand stats" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand stats" -l prometheus -d 'Print Prometheus\'s text format, as node_exporter\'s textfile collector reads it'
complete -c padq -n "__fish_padq_using_subcommand stats" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand prune" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand prune" -l older-than -d 'Remove what finished longer ago than this' -r
complete -c padq -n "__fish_padq_using_subcommand prune" -l state -d 'Jobs in this state; may be repeated' -r -f -a "succeeded\t''
failed\t''
cancelled\t''"
complete -c padq -n "__fish_padq_using_subcommand prune" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand prune" -l dry-run -d 'Only count what would be removed'
complete -c padq -n "__fish_padq_using_subcommand prune" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand backup" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand backup" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand backup" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand doctor" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand doctor" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand doctor" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand completions" -l queue -d 'The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]' -r -F
complete -c padq -n "__fish_padq_using_subcommand completions" -l json -d 'Print results as JSON'
complete -c padq -n "__fish_padq_using_subcommand completions" -s h -l help -d 'Print help'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "enqueue" -d 'Add a command or a message to the queue, and print its id'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "drain" -d 'Run queued jobs until none is due'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "run" -d 'Wait for a turn, then run a command in the foreground: a fair, visible flock'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "status" -d 'Show the queue, or why some jobs are waiting'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "list" -d 'List jobs by id'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "wait" -d 'Wait for jobs to finish, and exit by their results'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "logs" -d 'Print a job\'s output'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "progress" -d 'Report progress from inside a job'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "locks" -d 'Show who holds and who waits for each padlock'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "pause" -d 'Stop claiming jobs: all, or those of one source or clock, or single ones'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "resume" -d 'End a pause'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "reprioritize" -d 'Give pending jobs another priority'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "window" -d 'Plan, list and end upgrade windows'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "cancel" -d 'Cancel jobs, and those that depend on them'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "replay-failed" -d 'Make failed jobs pending again'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "migrate-legacy" -d 'Import the backlog of an Altiris event queue, of pueue or of nq'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "source" -d 'Merge two sources into one'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "publish" -d 'Store events for a clock\'s rules'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "clock" -d 'Show each clock\'s lag, next firings and skipped quanta'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "config" -d 'Show or change the queue\'s configuration'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "stats" -d 'Show depth, throughput, failures and latency'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "prune" -d 'Remove finished jobs with their logs, and give the space back'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "backup" -d 'Write a consistent copy of a live queue'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "doctor" -d 'Check the queue file and every invariant'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "completions" -d 'Print a shell\'s completion script'
complete -c padq -n "__fish_padq_using_subcommand help; and not __fish_seen_subcommand_from enqueue drain run status list wait logs progress locks pause resume reprioritize window cancel replay-failed migrate-legacy source publish clock config stats prune backup doctor completions help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
