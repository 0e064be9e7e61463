#!/usr/bin/env bash
# cc.sh ZIG ARGUMENT...: zig as a C compiler for the oldest macOS that we support.
set -euo pipefail
zig=$1
shift

# meson knows a linker by what it says to these, and zig's takes the options of Apple's.
case " $* " in
*" -Wl,--version "*) echo "ld: unknown option: --version" >&2 && exit 1 ;;
*" -Wl,-v "*) echo "@(#)PROGRAM:ld  PROJECT:ld64-1" >&2 && exit ;;
esac
export ZIG_GLOBAL_CACHE_DIR=${0%/*}/../../.tools/zig-cache
export ZIG_LOCAL_CACHE_DIR=$ZIG_GLOBAL_CACHE_DIR
exec "$zig" cc -target aarch64-macos.13.0 -fno-sanitize=undefined "$@"
