#!/usr/bin/env bash
# lint [FILE...]       clang-format, clang-tidy, shellcheck, flake8, mypy and Redocly
source "$(dirname "$0")/lib/common.sh"

bash tools/setup.sh build lint
build_for_tests

files=("$@")
(($#)) || mapfile -d '' files < <(as_builder git ls-files -z --cached --others --exclude-standard)
failed=()

# check PATTERN COMMAND...: runs COMMAND on the files that match the regular expression.
check() {
    local pattern=$1 file chosen=()
    shift
    for file in "${files[@]}"; do
        [[ ! -f $file || ! $file =~ $pattern ]] || chosen+=("$file")
    done
    ((${#chosen[@]})) || return 0
    echo "$1: ${#chosen[@]} files"
    "$@" "${chosen[@]}" || failed+=("$1")
}

# What this system does not build, such as another's platform code, has no compile command.
tidy() {
    local file
    for file in "$@"; do
        if grep -qF "\"../$file\"" "$BUILD/compile_commands.json"; then
            printf '%s\0' "$file"
        else
            echo "not built here: $file" >&2
        fi
    done | xargs -0 -r -n 1 -P "$(nproc)" clang-tidy --quiet -p "$BUILD" \
        --extra-arg=-Wno-unknown-warning-option 2>&1 | sed '/^[0-9]* warnings\? generated\.$/d'
}

redocly() {
    local program=$TOOLS/redocly/node_modules/.bin/redocly output
    [[ -x $program ]] || as_builder npm install --silent --no-audit --no-fund --ignore-scripts \
        --prefix "$TOOLS/redocly" @redocly/cli@1.34.21
    output=$(as_builder env REDOCLY_TELEMETRY=off REDOCLY_SUPPRESS_UPDATE_NOTICE=true \
        "$program" lint --extends recommended-strict "$@" 2>&1) || ! echo "$output"
}

check '^openapi/openapi\.json$' redocly
check '\.[ch]$' clang-format --dry-run --Werror
check '\.c$' tidy
check '\.(sh|bash)$|^dev$|^\.ci/run$' shellcheck
check '\.py$' flake8
mapfile -t files < <(printf '%s\n' "${files[@]}" | grep -v '^tests/')
check '\.py$' mypy --strict --cache-dir=/dev/null

((${#failed[@]} == 0)) || die "lint failed: ${failed[*]}"
