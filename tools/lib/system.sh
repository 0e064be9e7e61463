#!/usr/bin/env bash
# system.sh base | dependencies DEB: as root, keeps in .tools/system what the tests boot.
#
#   base.img  a minimal system with systemd, of this machine's release and from its apt sources
#   debs/     what apt adds to that system to install DEB, and nothing more
source "$(dirname "$0")/common.sh"
CACHE=$TOOLS/system
INCLUDE=systemd,systemd-sysv,dbus,libpam-systemd,sudo,acl

scratch=$(mktemp -d /var/tmp/isolation-system.XXXXXX)
trap 'rm -rf --one-file-system "$scratch"' EXIT
as_builder mkdir -p "$CACHE"

quietly() {
    "$@" >"$scratch/log" 2>&1 || die "$1 failed:"$'\n'"$(tail -n 20 "$scratch/log")"
}

# is_current PART STAMP
is_current() {
    [[ -f $CACHE/$1.stamp && $(<"$CACHE/$1.stamp") == "$2" ]]
}

# keep PART STAMP FILE...: the stamp comes last, so an interrupted copy is made again.
keep() {
    local file
    rm -f "$CACHE/$1.stamp"
    for file in "${@:3}"; do
        rm -rf "${CACHE:?}/$file"
        chown -R --reference "$TOP" "$scratch/$file"
        mv "$scratch/$file" "$CACHE/"
    done
    as_builder tee "$CACHE/$1.stamp" <<<"$2" >/dev/null
}

base_make() {
    local suite mirror root=$scratch/root
    suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    is_current base "$suite $INCLUDE" && return
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' \
        'Created-By: Packages' "Release: $suite" 'Component: main' | sed -n 1p)
    [[ $mirror ]] || die "no apt source of this machine offers the main component of '$suite'"
    echo "Making a minimal $suite system in .tools/system"
    mkdir -p "$root/etc/dpkg/dpkg.cfg.d"
    echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/tests"
    quietly unshare --mount --pid --fork --kill-child --mount-proc \
        debootstrap --variant=minbase --include="$INCLUDE" "$suite" "$root" "$mirror"
    rm -f "$root"/var/cache/apt/archives/*.deb "$root"/var/lib/apt/lists/*_* \
        "$root/etc/apt/sources.list"
    cp "$root/var/lib/dpkg/status" "$scratch/status"
    quietly mkfs.ext4 -O ^has_journal -d "$root" "$scratch/base.img" 1G
    rm -f "$CACHE/debs.stamp"
    keep base "$suite $INCLUDE" base.img status
}

dependencies_fetch() {
    local depends
    depends=$(dpkg-deb --field "$1" Depends)
    is_current debs "$depends" && return
    mkdir -p "$scratch/debs/partial"
    local fetch=(apt-get --yes --download-only --no-install-recommends -o Debug::NoLocking=1
        -o "Dir::State::status=$CACHE/status" -o "Dir::Cache::archives=$scratch/debs"
        -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= satisfy "$depends")
    if ! "${fetch[@]}" >/dev/null 2>&1; then
        apt-get -qq update || true
        quietly "${fetch[@]}"
    fi
    rm -rf "$scratch/debs/partial"
    keep debs "$depends" debs
}

case $1 in
base) base_make ;;
dependencies) dependencies_fetch "$2" ;;
*) die "system.sh: no such part: $1" ;;
esac
