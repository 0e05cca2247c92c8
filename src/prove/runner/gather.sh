#!/bin/sh
# Runs a command, then joins the JUnit reports that it wrote, with a NUL after each.
# Usage: gather.sh RESULTS TREE NAME-PATTERN COMMAND...
results=$1 tree=$2 pattern=$3
shift 3

# File times move in ticks, and a report must be newer than this mark.
: >"$results.started"
sleep 0.01

"$@"
status=$?

find "$tree" "$TMPDIR" -name node_modules -prune -o \
    -type f -name "$pattern" -newer "$results.started" -exec sh -c '
        for file; do grep -q "<testsuite" "$file" && cat "$file" && printf "\0"; done
    ' sh {} + >"$results" 2>/dev/null
exit "$status"
