#!/usr/bin/env bash
# Builds and runs examples/embed against an installed copy. usage: try_library.sh PREFIX
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cmake -S "$1/share/doc/ltlpc/examples/embed" -B "$scratch" -DCMAKE_PREFIX_PATH="$1" >/dev/null
cmake --build "$scratch" >/dev/null
"$scratch/embed" | grep '^holds'
