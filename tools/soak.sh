#!/usr/bin/env bash
# soak [PART...]       as root: the long campaigns; about two and a half hours on two cores
#
# The parts are campaigns, file-systems and fuzz.
source "$(dirname "$0")/lib/common.sh"

need_root soak
parts=("$@")
((${#parts[@]})) || parts=(campaigns file-systems fuzz)
for part in "${parts[@]}"; do
    case $part in
    campaigns) bash tools/test.sh --soak -m campaign -rP ;;
    file-systems)
        for file_system in ext4 xfs btrfs tmpfs; do
            bash tools/test.sh --fs "$file_system"
        done
        ;;
    fuzz) bash tools/fuzz.sh 600 ;;
    *) die "no such part: $part" ;;
    esac
done
