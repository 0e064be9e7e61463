# shellcheck shell=bash
# Sourced by every command. It leaves the working directory at the top of the checkout.
set -euo pipefail
umask 022

TOP=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
TOOLS=$TOP/.tools
# Where the programs are installed, inside the namespace only.
PREFIX=/opt/isolation
cd "$TOP"

# Who owns the checkout, and so everything that is written into it.
BUILDER=$(stat -c %u .)
BUILDER_HOME=$(getent passwd "$BUILDER" | cut -d: -f6) || BUILDER_HOME=$TOOLS
export PATH=$PATH:/usr/sbin:/sbin

die() {
    echo "dev: $*" >&2
    exit 1
}

need_root() {
    ((EUID == 0)) || die "this needs root, for private accounts and mounts: sudo ./dev $1"
}

# Under sudo this leaves no file of root's in the checkout.
as_builder() {
    if ((EUID == 0 && BUILDER != 0)); then
        HOME=$BUILDER_HOME setpriv --reuid "$BUILDER" --regid "$(stat -c %g "$TOP")" \
            --clear-groups "$@"
    else
        "$@"
    fi
}

# Prints a program's path. sudo resets PATH, so the usual places in a home are tried too.
tool_path() {
    PATH=$PATH:$BUILDER_HOME/.local/bin:$BUILDER_HOME/.cargo/bin:$TOOLS/$1/bin type -P "$1"
}

# build DIRECTORY [MESON_OPTION...]
build() {
    local directory=$1 output
    shift
    if [[ ! -f $directory/build.ninja ]]; then
        output=$(as_builder meson setup "$directory" "$@" 2>&1) || die "$output"
    fi
    as_builder ninja -C "$directory" --quiet | sed '/^ninja: \(Entering\|no work\)/d'
}

# Builds what the tests run, with the sanitizers in ISOLATION_SANITIZE, and sets BUILD.
build_for_tests() {
    local sanitize=${ISOLATION_SANITIZE:-}
    BUILD=build-test${sanitize:+-${sanitize//,/-}}
    build "$BUILD" --prefix "$PREFIX" -Dwerror=true -Db_sanitize="${sanitize:-none}"
}

# in_namespace BUILD_DIRECTORY COMMAND...: runs COMMAND where that build is installed in $PREFIX.
in_namespace() {
    as_builder rm -rf "$1/stage"
    as_builder meson install -C "$1" --quiet --no-rebuild --destdir stage
    unshare --mount --pid --fork --kill-child --mount-proc bash tools/lib/namespace.sh "$@"
}
