# shellcheck shell=bash
# Building, for the scripts in tools/ and .ci/run. Source it; it prints only to stderr.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cores=$(getconf _NPROCESSORS_ONLN)

# shellcheck source=tools/packaging/packages.sh
source "$root/tools/packaging/packages.sh"

# configure DIRECTORY [CMAKE OPTION]...
configure() {
  cmake -S "$root" -B "$1" -G Ninja -DCMAKE_UNITY_BUILD=ON --log-level=WARNING "${@:2}" >&2
}

# build DIRECTORY TARGET...
# Ninja's default of two jobs more than there are cores only costs memory here.
build() {
  cmake --build "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$cores}" --target "${@:2}" >&2
}

# The binary, its manual page and the SQLite extension, in build/.
build_product() {
  require "${build_needs[@]}"
  if [[ ! -f $root/build/build.ninja ]]; then
    configure "$root/build" -DCMAKE_BUILD_TYPE=Release -DDOVETAIL_TESTS=OFF
  fi
  build "$root/build" dovetail dovetail_extension
}

# suites_in DIRECTORY [CTEST OPTION]...
# Each test suite's name is also its target's.
suites_in() {
  ctest --test-dir "$1" --show-only "${@:2}" 2>/dev/null | sed -n 's/^ *Test *#[0-9]*: //p'
}

# run_suites DIRECTORY [CTEST OPTION]...
run_suites() {
  ctest --test-dir "$1" --parallel "${CTEST_PARALLEL_LEVEL:-$cores}" --output-on-failure \
    --no-tests=error "${@:2}"
}
