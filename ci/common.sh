# shellcheck shell=bash
# What the scripts that test and package this repository share. Sourcing it moves to the repository's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

step() {
    printf '\n== %s (%d s in)\n' "$*" "$SECONDS"
}

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

# Installs those of the named Debian packages that are missing.
need_debian() {
    command -v apt-get >/dev/null || die "this needs Debian's packages: $*"
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    step "install ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends "${missing[@]}"
}

# Prints a directory in which the named conda-forge packages are installed. `--no-deps` may come first.
need_conda() {
    local prefix
    prefix=${XDG_CACHE_HOME:-$HOME/.cache}/litmus-ci/$(printf '%s\n' "$@" | cksum | cut -d' ' -f1)
    if [[ ! -e $prefix/complete ]]; then
        command -v micromamba >/dev/null || die "micromamba is needed to install $* from conda-forge"
        rm -rf "$prefix"
        micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" >&2 ||
            die "could not install $* from conda-forge"
        touch "$prefix/complete"
    fi
    printf '%s\n' "$prefix"
}

need_cross_tools() {
    need_debian gcc-aarch64-linux-gnu libc6-dev-arm64-cross gcc-riscv64-linux-gnu libc6-dev-riscv64-cross qemu-user
}

# Tells the tests where the compilers for the newest extensions are, if they can be had.
need_newer_compilers() {
    command -v micromamba >/dev/null || return 0
    LITMUS_TEST_CLANG_22=$(need_conda clang-22 llvm-tools=22)/bin/clang-22
    LITMUS_TEST_GCC_15=$(need_conda gcc_impl_linux-aarch64=15)/bin/aarch64-conda-linux-gnu-gcc
    export LITMUS_TEST_CLANG_22 LITMUS_TEST_GCC_15
}
