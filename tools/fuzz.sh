#!/usr/bin/env bash
# fuzz [SECONDS [NAME...]] libFuzzer on each parser; 600 seconds each by default
#
# With 0 seconds it makes a short run from a fixed seed. What it learns stays in build-fuzz/corpus.
source "$(dirname "$0")/lib/common.sh"

bash tools/setup.sh build fuzz
seconds=${1:-600}
names=("${@:2}")
((${#names[@]})) || mapfile -t names < <(ls tests/fuzz/seeds)
CC=clang build build-fuzz -Db_sanitize=address,undefined -Db_lundef=false \
    -Dc_args='-fsanitize=fuzzer-no-link -fno-sanitize-recover=all'

failed=()
for name in "${names[@]}"; do
    as_builder ninja -C build-fuzz --quiet "tests/fuzz/fuzz-$name" >/dev/null
    corpus=build-fuzz/corpus/$name
    limit=("-max_total_time=$seconds")
    if ((seconds == 0)); then
        corpus+=-quick
        limit=(-runs=2000 -seed=1)
        as_builder rm -rf "$corpus"
    fi
    as_builder mkdir -p "$corpus"
    # The words of our own data files lead it to the keys and token prefixes.
    grep -ohE '[A-Za-z_][A-Za-z0-9_-]{2,24}' openapi/*.json engine/declaration/rules/*.json |
        sort -u | sed 's/.*/"&"/' | as_builder tee "$corpus.dictionary" >/dev/null
    if output=$(as_builder "build-fuzz/tests/fuzz/fuzz-$name" "${limit[@]}" -timeout=20 \
        -dict="$corpus.dictionary" -artifact_prefix="$corpus-" "$corpus" "tests/fuzz/seeds/$name" 2>&1); then
        echo "fuzz $name: $(tail -n 1 <<<"$output")"
    else
        tail -n 40 <<<"$output"
        failed+=("$name")
    fi
done
((${#failed[@]} == 0)) || die "fuzzing found something in: ${failed[*]}"
