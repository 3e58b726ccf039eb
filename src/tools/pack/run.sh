#!/bin/sh
# Runs these litmus tests on this machine. It needs nothing else.
#
#     ./run.sh [--runs N] [--time SECONDS] [--iterations N] [--seed N]
#
# With CC set, or without the programs, it first compiles the sources here, with CFLAGS (default -O2).
# RUNNER is a command to put before each program.
#
# It leaves a results file in the current directory, also when it is interrupted. Take that back to
# litmus: `litmus report FILE` shows it, and `litmus merge` adds it to other results.
#
# It exits with 1 if a test broke, 2 on bad usage, and 4 if anything could not run.
set -u
bundle=$(dirname -- "$0")
record=./results-$(date +%Y%m%d-%H%M%S)-$$.txt
scratch=$(mktemp -d) || exit 4
status=0
trap 'rm -rf "$scratch"' EXIT
trap 'echo "Interrupted. The finished runs are in $record"; exit 4' HUP INT TERM

case $(uname -m) in
amd64) machine=x86_64 ;;
arm64) machine=aarch64 ;;
riscv) machine=riscv64 ;;
*) machine=$(uname -m) ;;
esac
if [ "$machine" != "@ARCH@" ] && [ -z "${RUNNER-}" ]; then
    echo "This bundle is for @ARCH@, and this machine is $machine." >&2
    exit 4
fi
{ cat -- "$bundle/manifest" && echo "litmus-host $(uname -n)"; } >"$record" || exit 4

# Usage: compile NUMBER FLAGS
compile() {
    echo "litmus-compiler $(${CC:-cc} --version | head -n 1)" >>"$record"
    echo "litmus-flags ${CFLAGS--O2}" >>"$record"
    executable=$scratch/tests
    # shellcheck disable=SC2086 # These are lists of words.
    ${CC:-cc} ${CFLAGS--O2} -O2 -pthread -c "$bundle/harness.c" -o "$scratch/harness.o" &&
        eval "\${CC:-cc} \${CFLAGS--O2} $2" '-pthread "$bundle/tests-$1.c" "$scratch/harness.o" -o "$executable"'
}

# Usage: program NUMBER BACKEND FLAGS [OPTION]...
program() {
    printf '\nBackend %s\n' "$2"
    printf '\nlitmus-program %s\n' "$1" >>"$record"
    executable=$bundle/tests-$1
    if [ -n "${CC-}" ] || [ ! -f "$executable" ] || [ "$(uname -s)" != Linux ]; then
        compile "$1" "$3" || exit 4
    fi
    shift 3
    start @OPTIONS@ "$@"
}

# A user's whole program, which is never compiled here.
# Usage: launch NUMBER NAME WORDS [OPTION]...
# shellcheck disable=SC2317 # A bundle may have none.
launch() {
    printf '\nProgram %s\n' "$2"
    printf '\nlitmus-program %s\n' "$1" >>"$record"
    executable=$bundle/program-$1 words=$3
    shift 3
    for word in ${RUNNER-}; do
        set -- "$@" --runner "$word"
    done
    eval "start \"\$@\" $words"
}

# Usage: start [OPTION]...
start() {
    if [ ! -x "$executable" ]; then
        cp -- "$executable" "$scratch/tests" && chmod +x "$scratch/tests" || exit 4
        executable=$scratch/tests
    fi
    ${RUNNER-} "$executable" --record "$record" "$@"
    case $? in
    0) ;;
    1) status=1 ;;
    2) rm -f "$record" && exit 2 ;;
    *) [ "$status" = 1 ] || status=4 ;;
    esac
}

program @EACH@ "$@"
printf '\nThe results are in %s\n' "$record"
exit "$status"
