#!/usr/bin/env bash
# macos                on Linux: compile and link the macOS build, and check the property lists
#
# It is meson's own build for aarch64-macos, by zig, with warnings as errors. Nothing is run.
# Debian's headers and lists of symbols stand in for Homebrew's libraries.
source "$(dirname "$0")/lib/common.sh"

bash tools/setup.sh build macos
cross=$TOP/build-macos-tools

# library PKG_CONFIG_NAME HEADER...: with /usr/include itself, glibc's headers would come too.
library() {
    local name=$1 header flag links=()
    shift
    for header in "$@"; do
        as_builder ln -sfn "/usr/include/$header" "$cross/include/"
    done
    for flag in $(pkg-config --libs-only-l "$name"); do
        links+=("$flag")
        symbols_list "${flag#-l}"
    done
    write "$cross/lib/$name.pc" <<PC
libdir=$cross/lib
Name: $name
Description: a stand-in
Version: $(pkg-config --modversion "$name")
Libs: -L$cross/lib ${links[*]}
Cflags: -isystem $cross/include
PC
}

# A library that has nothing but the names of its symbols, in Apple's text format.
symbols_list() {
    local symbols
    symbols=$(nm --dynamic --defined-only "$(cc -print-file-name="lib$1.so")" |
        awk '$2 != "A" { sub(/@.*/, "", $3); print "_" $3 }' | paste -sd,)
    write "$cross/lib/lib$1.tbd" <<TBD
--- !tapi-tbd
tbd-version: 4
targets: [ arm64-macos ]
install-name: '/opt/homebrew/lib/lib$1.dylib'
exports:
  - targets: [ arm64-macos ]
    symbols: [ $symbols ]
...
TBD
}

# Only if it differs, so that nothing is built again for it.
write() {
    local text
    text=$(cat)
    [[ -f $1 && $(<"$1") == "$text" ]] || as_builder tee "$1" <<<"$text" >/dev/null
}

as_builder mkdir -p "$cross"/{include,lib}
library jansson jansson.h jansson_config.h
library libhs hs/hs{,_common,_compile,_runtime}.h
library libmicrohttpd microhttpd.h
library libpcre2-8 pcre2.h
library libsodium sodium.h sodium
library libutf8proc utf8proc.h
library sqlite3 sqlite3.h
symbols_list hs_runtime
as_builder ln -sfn libhs_runtime.tbd "$cross/lib/libhs_runtime.dylib" # meson looks for the file
as_builder ln -sfn /usr/include/uthash.h "$cross/include/"

# The scanner's rules are compiled by a program of the build, so this system's own stands in.
[[ -f build-test/build.ninja ]] || build_for_tests
as_builder ninja -C build-test --quiet engine/declaration/compile-rules >/dev/null

write "$cross/cross.ini" <<INI
[binaries]
c = ['bash', '$TOP/tools/macos/cc.sh', '$TOOLS/zig/bin/zig']
ar = ['$TOOLS/zig/bin/zig', 'ar']
strip = 'true'
pkgconfig = 'pkg-config'
exe_wrapper = ['bash', '-c', 'case \$0 in */compile-rules) exec "$TOP/build-test/engine/declaration/compile-rules" "\$@"; esac']
[properties]
pkg_config_libdir = '$cross/lib'
[built-in options]
c_args = ['-isystem', '$cross/include']
[host_machine]
system = 'darwin'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
INI
if [[ ! -f build-macos/build.ninja ]]; then
    output=$(as_builder meson setup build-macos --cross-file "$cross/cross.ini" -Dwerror=true \
        -Dbuildtype=plain 2>&1) || die "$output"
fi
# Not the manual, which is made by running the command line.
as_builder ninja -C build-macos --quiet -k 0 cli/isolation server/isolationd |
    sed '/^ninja: \(Entering\|no work\)/d'

# meson would not notice a file that nobody had listed.
for file in engine/platform/darwin/*.c; do
    grep -qF "\"../$file\"" build-macos/compile_commands.json || die "$file is not in the build"
done
/usr/bin/python3 tools/macos/plists.py launchd/*.plist.in
echo "isolation and isolationd compile and link for aarch64-macos. Neither was run."
