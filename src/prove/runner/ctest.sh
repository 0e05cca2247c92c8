#!/bin/sh
# Builds or runs the targets that ctest.cmake lists, or all of them if it lists none.
# Usage: ctest.sh build FOLDER CMAKE-OPTION... | ctest.sh run FOLDER
set -eu
step=$1 folder=$2
shift 2

if [ "$step" = build ]; then
    cmake -S . -B "$folder" -Wno-dev --log-level=ERROR --no-warn-unused-cli \
        -DCMAKE_PROJECT_INCLUDE="$(dirname "$0")/ctest.cmake" \
        -DCMAKE_FIND_PACKAGE_TARGETS_GLOBAL=ON -DFETCHCONTENT_FULLY_DISCONNECTED=ON "$@" >/dev/null
    target=$(cat "$folder/gainsay-target")
    exec cmake --build "$folder" --parallel "$(getconf _NPROCESSORS_ONLN)" ${target:+--target "$target"} >/dev/null
fi

cd "$folder"
program=$(cat gainsay-program)
if [ -n "$program" ]; then
    numbers=$(ctest -N -V | sed -n "s|^\([0-9]*\): Test command: .*/$program\([ \"].*\)\{0,1\}\$|,\1|p" | tr -d '\n')
    [ -n "$numbers" ] || exit 0
    set -- -I "0,0,0$numbers"
fi
# GoogleTest reports each of a program's tests, where CTest may know only the program.
GTEST_OUTPUT="xml:$TMPDIR/gtest/" exec ctest --output-junit "$TMPDIR/ctest.xml" "$@"
