#!/usr/bin/env bash
# bench [NAME...]      as root: time each feature beside its peer and its floor
#
# A name is a file of tests/bench, such as boundary, shapes or guard. Arguments after -- go to
# pytest. All of it takes about 25 minutes and 12 GB of memory, as /home is an image in memory.
source "$(dirname "$0")/lib/common.sh"

need_root bench
bash tools/setup.sh build test bench
build_for_tests
as_builder ninja -C "$BUILD" --quiet tests/floor >/dev/null

files=()
while (($#)) && [[ $1 != -- ]]; do
    [[ -f tests/bench/$1.py ]] || die "no such benchmark: tests/bench/$1.py"
    files+=("tests/bench/$1.py")
    shift
done
((${#files[@]})) || mapfile -t files < <(grep -l '^def test_' tests/bench/*.py)

echo "$(nproc) cores of$(sed -n '/^model name/{s/.*://p;q}' /proc/cpuinfo), Linux $(uname -r)"
printf '\n| job | figure | target | |\n| --- | --- | --- | --- |\n'
export PYTHONDONTWRITEBYTECODE=1 ISOLATION_HOME_SIZE=48G ISOLATION_FLOOR=/opt/checkout/$BUILD/tests/floor
# The figures go to the terminal, and pytest's own words only if something fails.
output=$(mktemp)
trap 'rm -f "$output"' EXIT
in_namespace "$BUILD" /usr/bin/python3 -m pytest --capture no "${files[@]}" "${@:2}" 2>&1 |
    tee "$output" | grep --line-buffered -o '^|.*|' || die "$(cat "$output")"
