#!/usr/bin/env bash
# Builds and runs host/ against an installed copy. usage: try_host.sh PREFIX
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
configure() { cmake -S "$(dirname "$0")/host" -DCMAKE_PREFIX_PATH="$prefix" "$@"; }
prefix=$1

configure -B "$scratch/without" -DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON | grep 'going on without it.*hwy'
configure -B "$scratch/with" >/dev/null
cmake --build "$scratch/with" >/dev/null
for program in own_first own_last; do "$scratch/with/$program" | grep -x right; done
# The linker can mix only what has the same name.
if nm "$prefix"/lib*/libltlpc_*.a | grep -m 1 '[^0-9]5Eigen'; then exit 1; fi
