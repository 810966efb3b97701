#!/bin/sh
# Usage: ci.sh BUILD GAME [options of playtest]
# Playtests a build against the last one that passed, and fails if it is worse.
# The first build has none to be held against: run that one with FIRST_BASELINE=true.
set -eu
build=$1
shift

# playtests/next is only ever whole, so the next call can finish a swap that a kill cut short.
swap() {
    if [ -d playtests/next ]; then
        rm -rf playtests/passed
        mv playtests/next playtests/passed
    fi
}

swap
if [ -e playtests/passed ]; then
    set -- "$@" --against playtests/passed
elif [ "${FIRST_BASELINE:-}" = true ]; then
    echo "$build is compared with no other build. If it passes, it is the first baseline." >&2
else
    echo "Error: there is no baseline in playtests/passed to hold $build against." \
        "Restore it, or set FIRST_BASELINE=true to start anew from this build." >&2
    exit 2
fi
rm -rf playtests/latest playtests/copy
playmimic playtest "$@" --build "$build" --out playtests/latest

cp -R playtests/latest playtests/copy
mv playtests/copy playtests/next
swap
