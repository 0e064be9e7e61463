#!/bin/bash
# What ./dev is on a Mac, whose bash is 3.2 and whose tools are not GNU's.
set -euo pipefail
umask 022
cd "$(dirname "$0")/../.."
export PATH=$PATH:/opt/homebrew/bin:/usr/local/bin
PREFIX=/opt/isolation

die() {
    echo "dev: $*" >&2
    exit 1
}

# Homebrew refuses root, and the checkout is to get no file of root's.
as_builder() {
    if ((EUID == 0)); then
        sudo -H -u "#$(stat -f %u .)" env PATH="$PATH" "$@"
    else
        "$@"
    fi
}

setup() {
    command -v brew >/dev/null || die "setup needs Homebrew, or the equivalents of tools/macos/Brewfile"
    as_builder brew bundle install --quiet --no-upgrade --file tools/macos/Brewfile
}

build() {
    setup
    [[ -f $1/build.ninja ]] || as_builder meson setup "$1" --prefix "$PREFIX"
    as_builder ninja -C "$1"
}

run_tests() {
    ((EUID == 0)) || die "this needs root, for throwaway accounts: sudo ./dev test"
    [[ ! -e $PREFIX ]] || die "$PREFIX exists; the tests need a Mac without Isolation"
    build build-test
    (($#)) || as_builder meson test -C build-test --print-errorlogs
    as_builder meson install -C build-test --quiet --no-rebuild --destdir stage
    trap 'rm -rf "$PREFIX"' EXIT
    mkdir -p /opt
    cp -R "build-test/stage$PREFIX" "$PREFIX"
    install "$(command -v jj)" "$PREFIX/bin/jj"
    ISOLATION_NAMESPACE=none PYTHONDONTWRITEBYTECODE=1 pytest "$@"
}

case ${1:-} in
setup) setup ;;
build) build build ;;
test) shift && run_tests "$@" ;;
*) die "on macOS the commands are setup, build and test" ;;
esac
