#!/bin/sh
# Usage: receive.sh SIZE SYSTEM RUNNER [ARGUMENT]...
#
# Reads a program of SIZE bytes from standard input, runs it and removes it. RUNNER is the quoted words
# to put before it. When the input ends, the sender is gone or has lost interest, and the program is
# stopped. Unless SYSTEM is empty, a machine with another one gives its own and ends with status 123.
# Each line here is a whole command, because they are sent joined by semicolons.
size=$1 system=$2 runner=$3
shift 3
own=$(uname -s 2>/dev/null)
[ -z "$system" ] || [ "${own:-$system}" = "$system" ] || { echo "litmus-system $own" >&2; exit 123; }
folder=$(mktemp -d "${TMPDIR:-/tmp}/litmus.XXXXXX") || exit 125
job=
trap 'trap "" HUP INT TERM; rm -rf "$folder"' EXIT
trap 'kill -9 $job 2>/dev/null; exit 125' HUP INT TERM
# Once the connection has dropped, any message of the shell's own would otherwise kill it.
trap '' PIPE
program=$folder/program
head -c "$size" >"$program" || exit 125
[ "$(($(wc -c <"$program")))" -eq "$size" ] || { echo "the program arrived cut short" >&2; exit 125; }
chmod 700 "$program" || exit 125
eval "set -- $runner \"\$program\" \"\$@\""
exec 3<&0
"$@" 3<&- & job=$!
{ cat; kill "$job"; rm -rf "$folder"; sleep 1; kill -9 "$job"; } <&3 >/dev/null 2>&1 & watcher=$!
wait "$job"
status=$?
kill -9 "$watcher" 2>/dev/null
exit "$status"
