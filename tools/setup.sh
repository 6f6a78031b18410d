# shellcheck shell=bash
# Installs what is missing and builds. Sourced by the scripts beside it; it reports on standard error.

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export ELFCHECK_CACHE=${ELFCHECK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/elfcheck}
lief_release=0.17.6
# ccache's manual asks for these two with precompiled headers.
export CCACHE_SLOPPINESS=pch_defines,time_macros
export CCACHE_DIR=${CCACHE_DIR:-$ELFCHECK_CACHE/ccache} CCACHE_MAXSIZE=${CCACHE_MAXSIZE:-2G}

say() { printf '%s\n' "$*" >&2; }

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Takes files that list one package a line.
install_debian_packages() {
  local package wanted missing=()
  mapfile -t wanted < <(sed 's/#.*//' "$@" | tr -s ' \n' '\n' | sort -u | grep .)
  if ! command -v apt-get >/dev/null; then
    say "This system has no apt-get, so nothing is installed. The Debian packages needed are: ${wanted[*]}"
    return
  fi
  for package in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "Installing Debian packages, which needs root: ${missing[*]}"
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

find_conda() { command -v micromamba || command -v mamba || command -v conda; }

# Sets with_lief to ON or OFF.
install_lief() {
  local conda
  with_lief=ON
  [[ ! -d $ELFCHECK_CACHE/lief/lib/cmake/LIEF ]] || return 0
  if conda=$(find_conda); then
    say "Installing LIEF $lief_release from conda-forge into $ELFCHECK_CACHE/lief"
    rm -rf "$ELFCHECK_CACHE/lief"
    "$conda" create -q -y -p "$ELFCHECK_CACHE/lief" --override-channels -c conda-forge "liblief=$lief_release" >&2
  else
    say "There is no micromamba, mamba or conda to install LIEF with, so this build is without it:"
    say "'inspect' will show less, and '--parser lief' will not work."
    with_lief=OFF
  fi
}

# Takes an empty folder, and unpacks a package's source there. apt keeps its lists of sources in that folder
# too, so the system's own stay as they are.
unpack_debian_source() {
  local work=$1 package=$2 list
  mkdir -p "$work/sources" "$work/lists/partial"
  for list in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
    [[ ! -f $list ]] || sed -E 's/^Types:.*/Types: deb-src/; s/^deb /deb-src /' "$list" >"$work/sources/${list##*/}"
  done
  local apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$work/sources"
    -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update && (cd "$work" && "${apt[@]}" source "$package")
}

# Debian has ISA-L only as a shared library, so the static program's is built from Debian's source of it.
install_static_isal() {
  local archive=$ELFCHECK_CACHE/isal/libisal.a work
  [[ ! -f $archive ]] || return 0
  say "Building a static ISA-L into ${archive%/*}"
  install_debian_packages <(printf '%s\n' dpkg-dev make nasm)
  work=$(mktemp -d)
  if { unpack_debian_source "$work" libisal &&
    make -C "$work"/libisal-*/ -f Makefile.unx -j "$(nproc)" lib units=igzip; } >"$work/log" 2>&1; then
    install -D -m 644 "$work"/libisal-*/bin/isa-l.a "$archive"
  else
    tail "$work/log" >&2
    say "That did not work, so the static program will read gzip with zlib, which is slower."
  fi
  rm -rf "$work"
}

# Puts pytest, ruff, mypy and uv on PATH.
install_python_tools() {
  local tools=$ELFCHECK_CACHE/python-tools requirements=$source_dir/tools/python-tools.txt
  if ! cmp -s "$requirements" "$tools/installed.txt"; then
    say "Installing Python tools into $tools: $(tr '\n' ' ' <"$requirements")"
    /usr/bin/python3 -m venv "$tools"
    "$tools/bin/pip" install -q -r "$requirements" >&2
    cp "$requirements" "$tools/installed.txt"
  fi
  PATH=$tools/bin:$PATH
}

# Takes the build folder, and then options for CMake.
configure() {
  local folder=$1 options=(-DELFCHECK_WITH_LIEF="$with_lief")
  shift
  if [[ ! -f $folder/CMakeCache.txt ]]; then
    ! command -v ninja >/dev/null || options+=(-G Ninja)
    ! command -v ccache >/dev/null || options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
  fi
  # The environment under test may have a broken search path, which the build tools must not inherit.
  env -u LD_LIBRARY_PATH -u LD_PRELOAD cmake -S "$source_dir" -B "$folder" --log-level=WARNING "${options[@]}" "$@" >/dev/null
}

# Takes the build folder, and then options for the build.
build() {
  env -u LD_LIBRARY_PATH -u LD_PRELOAD cmake --build "$@" --parallel "$(nproc)" | { grep -v 'no work to do' >&2 || true; }
}

# Takes the sanitizers, and sets sanitized_build. The fuzzers share the one with ASan and UBSan.
configure_sanitized() {
  local sanitizers=$1
  sanitized_build=$source_dir/build/sanitize-${sanitizers//,/-}
  [[ $sanitizers != address,undefined ]] || sanitizers+=,fuzzer-no-link
  CC=clang-19 CXX=clang++-19 configure "$sanitized_build" -DCMAKE_BUILD_TYPE=Debug -DELFCHECK_SANITIZE="$sanitizers" \
    -DCMAKE_CXX_FLAGS_DEBUG="-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS"
}
