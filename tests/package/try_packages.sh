#!/usr/bin/env bash
# Makes the .deb and the source archive, and runs the main job from each and through FetchContent,
# all outside the checkout. usage: try_packages.sh BUILD_DIR
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CMAKE_BUILD_PARALLEL_LEVEL=${JOBS:-$(nproc)}

# main_job PROGRAM EXAMPLES
main_job() {
  (cd "$scratch" && "$1" verify "$2/heater.ltl" "$2/heater.csv" --report report.html >/dev/null)
  grep -q holds "$scratch/report.html"
  rm "$scratch/report.html"
}

cd "$build"
version=$(./ltlpc --version | cut -d ' ' -f 2)
cpack >/dev/null
cpack --config CPackSourceConfig.cmake >/dev/null

deb=$(echo "$build/ltlpc_${version}_"*.deb)
dpkg-deb --field "$deb" Depends | grep libcdd >/dev/null
dpkg-deb --extract "$deb" "$scratch/deb"
main_job "$scratch/deb/usr/bin/ltlpc" "$scratch/deb/usr/share/doc/ltlpc/examples"
"$here/try_library.sh" "$scratch/deb/usr"
echo "works: $deb"

tar -xzf "$build/ltlpc-$version.tar.gz" -C "$scratch"
diff <(git -C "$here/../.." ls-files | sort) <(cd "$scratch/ltlpc-$version" && find . -type f -printf '%P\n' | sort)
cmake -S "$scratch/ltlpc-$version" -B "$scratch/ltlpc-$version/build" >/dev/null
cmake --build "$scratch/ltlpc-$version/build" >/dev/null
cmake --install "$scratch/ltlpc-$version/build" --prefix "$scratch/prefix" >/dev/null
main_job "$scratch/prefix/bin/ltlpc" "$scratch/prefix/share/doc/ltlpc/examples"
echo "works: $build/ltlpc-$version.tar.gz"

cmake -S "$here/fetch" -B "$scratch/fetch" -DCMAKE_BUILD_TYPE=Release \
  -DURL="file://$(git -C "$here" rev-parse --show-toplevel)" -DTAG="$(git -C "$here" rev-parse HEAD)" >/dev/null
cmake --build "$scratch/fetch" >/dev/null
"$scratch/fetch/embed" | grep '^holds' >/dev/null
main_job "$scratch/fetch/_deps/ltlpc-build/ltlpc" "$scratch/fetch/_deps/ltlpc-src/examples"
echo "works: FetchContent"
