#!/usr/bin/env bash
# sanitize             as root: the tests under ASan and UBSan, and the threaded ones under TSan
source "$(dirname "$0")/lib/common.sh"

need_root sanitize
status=0
for sanitizer in address,undefined thread; do
    echo "Under -fsanitize=$sanitizer"
    ISOLATION_SANITIZE=$sanitizer bash tools/test.sh || status=1
done
exit "$status"
