#!/usr/bin/env bash
# demo [REPO]          as root: show the boundary on a copy of REPO, leaving the machine as it was
#
# REPO is a git repository, by default this one. The copy is kept in memory.
repository=$(readlink -m "${1:-$(dirname "$0")/..}")
source "$(dirname "$0")/lib/common.sh"

(($# <= 1)) || die "demo takes one repository"
[[ -d $repository/.git ]] || die "$repository is not the main checkout of a git repository"
need_root demo
bash tools/setup.sh build demo
echo "Building..."
build build-demo --prefix "$PREFIX"

omitted=(--exclude-caches-all)
[[ $repository != "$TOP" ]] || omitted+=(--exclude ./.tools --exclude './build*')
tar --create --warning=no-cachedir --warning=no-file-ignored "${omitted[@]}" -C "$repository" . |
    in_namespace build-demo bash -c 'bash tools/lib/machine.sh tmpfs && bash tools/lib/tour.sh "$@"' \
        - "${repository##*/}"
