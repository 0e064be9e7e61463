#!/bin/sh
# embed.sh NAME INPUT OUTPUT: writes INPUT as the NUL-terminated C array embedded_NAME.
set -eu
name=embedded_$(printf %s "$1" | tr -c 'a-zA-Z0-9' _)
{
    echo "extern const char ${name}[];"
    echo "const char ${name}[] = {"
    od -An -v -tx1 "$2" | sed "s/\([0-9a-f][0-9a-f]\)/'\\\\x\1',/g"
    echo '0};'
} >"$3"
