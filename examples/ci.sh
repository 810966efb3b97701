#!/bin/sh
# Usage: ci.sh BUILD GAME [options of playtest]
# Playtests a build against the last one that passed, and fails if it is worse.
set -eu
build=$1
shift

if [ -d playtests/passed ]; then
    set -- "$@" --against playtests/passed
fi
rm -rf playtests/latest
playmimic playtest "$@" --build "$build" --out playtests/latest

rm -rf playtests/passed
cp -R playtests/latest playtests/passed
