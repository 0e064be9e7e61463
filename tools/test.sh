#!/usr/bin/env bash
# test [ARGUMENT...]   as root: every test; with arguments, only pytest, which gets them
#
#   sudo ./dev test -k revert                            some of the end-to-end tests
#   sudo ./dev test --fs xfs                             with /home on xfs, btrfs or tmpfs
#   sudo ISOLATION_SANITIZE=address,undefined ./dev test one half of ./dev sanitize; or `thread`
source "$(dirname "$0")/lib/common.sh"

need_root test
bash tools/setup.sh build test npm package system watch

results=$(mktemp -d /tmp/isolation-results.XXXXXX)
trap 'wait; rm -rf "$results"' EXIT

sanitize=${ISOLATION_SANITIZE:-}
# Unless the arguments name only other files, some tests install the package in a clean system.
if [[ ! $sanitize && ($* != *.py* || $* =~ test_(package|systemd)) ]]; then
    bash tools/lib/system.sh base &
    base=$!
    build_for_tests
    bash tools/package.sh
    wait "$base"
    bash tools/lib/system.sh dependencies build-package/isolation_*.deb
else
    build_for_tests
fi
export PYTHONDONTWRITEBYTECODE=1 UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1
status=0

if (($# == 0)); then
    # The first call only builds the suites.
    output=$(as_builder meson test -C "$BUILD" --wrapper true 2>&1) || die "$output"
    meson test -C "$BUILD" --no-rebuild --print-errorlogs --logbase "$results/unit" || status=1
fi
in_namespace "$BUILD" /usr/bin/python3 -m pytest --numprocesses "$(nproc)" \
    --junitxml "$results/e2e.xml" "$@" || status=1

if (($# == 0)) && [[ ! $sanitize ]]; then
    bash tools/fuzz.sh 0 || status=1
fi

/usr/bin/python3 tools/lib/tally.py "$results/unit.json" "$results/e2e.xml" || status=1
exit "$status"
