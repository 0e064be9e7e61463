#!/usr/bin/env bash
# build                build the programs in build/
source "$(dirname "$0")/lib/common.sh"

bash tools/setup.sh build
build build
