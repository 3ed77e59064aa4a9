# shellcheck shell=bash
# What the build and the tests need, and installing it with apt. It prints only to stderr.

# Each need is PROOF=PACKAGES. The proof is a command, a <header> or a /file that shows it to be
# there, however it was installed. Of several packages, the first that apt offers is taken.
# shellcheck disable=SC2034
{
  build_needs=(
    'g++=g++' cmake=cmake ninja=ninja-build pg_config=libpq-dev
    '<boost/url.hpp>=libboost-url-dev libboost-url1.83-dev libboost-url1.81-dev'
    '<caf/actor_system.hpp>=libcaf-dev' '<CLI/CLI.hpp>=libcli11-dev' '<fmt/format.h>=libfmt-dev'
    '<nlohmann/json.hpp>=nlohmann-json3-dev' '<openssl/ssl.h>=libssl-dev'
    '<prometheus/text_serializer.h>=prometheus-cpp-dev' '<re2/re2.h>=libre2-dev'
    '<spdlog/spdlog.h>=libspdlog-dev' '<sqlite3.h>=libsqlite3-dev' '<tao/pegtl.hpp>=tao-pegtl-dev'
    '<toml++/toml.h>=libtomlplusplus-dev' '<xxhash.h>=libxxhash-dev' '<zstd.h>=libzstd-dev'
    '<secp256k1.h>=libsecp256k1-dev' '<csv.h>=libcsv-dev' curl-config=libcurl4-openssl-dev
  )
  package_needs=(dpkg-shlibdeps=dpkg-dev file=file)
  test_needs=('<doctest/doctest.h>=doctest-dev' '<rapidcheck.h>=librapidcheck-dev')
  # Without one of these, the tests that use it skip.
  test_programs=(
    litecoind=litecoind sqlite3=sqlite3 /usr/bin/python3=python3 openssl=openssl curl=curl
    groff=groff-base node=nodejs npm=npm chromium=chromium electrum=electrum
    /usr/share/fonts/truetype/dejavu/DejaVuSans.ttf=fonts-dejavu-core /usr/share/zoneinfo/UTC=tzdata
  )
}

has_command() { command -v "$1" >/dev/null; }

is_present() {
  case $1 in
    /*) [[ -e $1 ]] ;;
    \<*) printf '#if !__has_include(%s)\n#error\n#endif\n' "$1" | "${CXX:-g++}" -E -x c++ - &>/dev/null ;;
    *) has_command "$1" ;;
  esac
}

apt_get() {
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get --quiet --yes \
    --no-install-recommends -o DPkg::Lock::Timeout=120 "$@" >&2 </dev/null
}

# Whether packages can be installed here. The first call refreshes apt's lists.
can_install() {
  has_command apt-get && { ((EUID == 0)) || has_command sudo; } || return 1
  # One unreachable source among many is no reason to stop.
  [[ -n ${lists_are_fresh-} ]] || apt_get update || true
  lists_are_fresh=1
}

# first_offered PACKAGE...
first_offered() {
  local package
  for package in "$@"; do
    if [[ $(LC_ALL=C apt-cache policy "$package" 2>/dev/null) =~ Candidate:\ [0-9] ]]; then
      echo "$package"
      return
    fi
  done
  return 1
}

# Sorts the needs that are not met into `installable` packages and `lacking` descriptions.
# shellcheck disable=SC2086
find_missing() {
  local need package
  installable=() lacking=()
  for need in "$@"; do
    ! is_present "${need%%=*}" || continue
    if can_install && package=$(first_offered ${need#*=}); then
      installable+=("$package")
    else
      package=$(first_offered ${need#*=}) || package=${need##*[= ]}
      lacking+=("  ${need%%=*}, from the package $package or its like")
    fi
  done
}

install_missing() {
  ((${#installable[@]} > 0)) || return 0
  echo "Installing ${installable[*]}" >&2
  apt_get install "${installable[@]}"
}

why_lacking() {
  if ! has_command apt-get; then
    echo "this system has no apt"
  elif can_install; then
    echo "apt offers no such package"
  else
    echo "installing needs root or sudo"
  fi
}

# Installs all that is missing, or else installs nothing and fails.
require() {
  find_missing "$@"
  if ((${#lacking[@]} > 0)); then
    printf '%s\n' "These are missing, and $(why_lacking):" "${lacking[@]}" \
      "Install them, and run this again. Debian 12 and 13 have them all." >&2
    return 1
  fi
  install_missing
}

# Installs what it can.
wish_for() {
  find_missing "$@"
  if ((${#lacking[@]} > 0)); then
    printf '%s\n' "The tests that need these will skip, as $(why_lacking):" "${lacking[@]}" >&2
  fi
  install_missing
}

servers=${root:?}/build/servers
# PostgreSQL refuses to run as root, and its user may be unable to enter root's folders.
((EUID != 0)) || servers=/var/cache/dovetail-tests
PATH=$PATH:/usr/sbin:$servers/usr/bin:$servers/usr/sbin

# unpack COMMAND PACKAGES [PATH IN IT]...
# Installing a server's package would start it, and enable it for good. So only the libraries that
# it needs are installed.
# shellcheck disable=SC2086
unpack() {
  local package archive libraries
  ! has_command "$1" || return 0
  if ! can_install || ! package=$(first_offered $2); then
    echo "The tests that need $1 will skip, as $(why_lacking)." >&2
    return
  fi
  mkdir -p "$servers"
  (cd "$servers" && apt-get --quiet -o APT::Sandbox::User="$(id -un)" download "$package" >&2)
  archive=$(echo "$servers/$package"_*.deb)
  mapfile -t libraries < <(dpkg-deb --field "$archive" Depends | sed 's/, /\n/g' |
    grep '^lib' | grep -v '^libjs-')
  ((${#libraries[@]} == 0)) || apt_get satisfy "${libraries[@]}"
  dpkg-deb --fsys-tarfile "$archive" | tar --extract --directory "$servers" "${@:3}"
  rm "$archive"
}

# Debian keeps each version's programs in a folder of their own, off the PATH.
find_postgres() {
  local server
  for server in {,"$servers"}/usr/lib/postgresql/*/bin/{initdb,pg_basebackup}; do
    [[ ! -x $server ]] || PATH=$PATH:${server%/*}
  done
}

ensure_postgres() {
  local version=any
  find_postgres
  if has_command initdb && has_command pg_basebackup; then return; fi
  if can_install; then
    version=$(LC_ALL=C apt-cache depends postgresql | sed -n 's/.*Depends: postgresql-//p')
  fi
  unpack initdb "postgresql-$version"
  unpack pg_basebackup "postgresql-client-$version"
  find_postgres
}
