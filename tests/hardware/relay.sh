#!/bin/sh
# Usage: relay.sh ACTION COMMAND...
# Passes on the output of COMMAND, and after its second finished run does ACTION, which may use $child.
action=$1
shift
pipe=$(dirname "$0")/pipe.$$
mkfifo "$pipe"
exec 3<&0
"$@" <&3 >"$pipe" &
child=$!
runs=0
while IFS= read -r line; do
    printf '%s\n' "$line"
    case $line in litmus-run*)
        runs=$((runs + 1))
        [ "$runs" != 2 ] || eval "$action"
        ;;
    esac
done <"$pipe"
wait "$child"
