# shellcheck shell=bash
# Shared by the scripts beside it. Changes to the repository's root and names the build folder.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
build=${SPARVOX_BUILD:-build}

say() { echo "== $*" >&2; }

# Installs whichever of the given Debian packages are missing. Where that is not ours to do, or
# fails, the build goes on: the libraries may be there by other means, and CMake names any that
# are not.
install_packages() {
    if [[ -n ${LOADEDMODULES:-}${SPARVOX_NO_INSTALL:-} ]] || ! command -v apt-get >/dev/null ||
        [[ -n ${CONDA_PREFIX:-} && $(command -v cc) == "$CONDA_PREFIX"/* ]]; then
        return
    fi
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    say "Installing ${missing[*]} (SPARVOX_NO_INSTALL=1 skips this)"
    "${apt[@]}" update || true # one unreachable source need not stop the rest
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null ||
        say "Could not install them; trying with what is here"
}

# Installs what the build needs, and configures it with the given CMake options.
configure() {
    install_packages build-essential cmake libopenmpi-dev openmpi-bin libhdf5-openmpi-dev \
        libtiff-dev libpng-dev libjansson-dev libxxhash-dev zlib1g-dev libexpat1-dev \
        libcmocka-dev python3
    if ! command -v cmake >/dev/null; then
        say "Sparvox needs CMake 3.22 or later: install it or load its module"
        exit 1
    fi
    say "Configuring in $build"
    cmake -S . -B "$build" --log-level=NOTICE "$@"
}

# Builds with the given options of `cmake --build`, sparing a shared login node.
compile() {
    local cores
    cores=$(env -u OMP_NUM_THREADS nproc)
    say "Building"
    cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$((cores < 8 ? cores : 8))}" "$@"
}
