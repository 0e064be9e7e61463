#!/usr/bin/env bash
# machine.sh ext4|xfs|btrfs|tmpfs: turns the caller's mount namespace into a fresh machine.
#
# /etc and /var become overlays with no person's account and no trace of Isolation. /home, on the
# given file system, /root, /run, /srv, /mnt and /tmp become empty. All else becomes read-only, so
# that not even a symlink leads to a change of the real machine.
set -euo pipefail
umask 022
[[ ${ISOLATION_NAMESPACE:-} ]] || {
    echo "machine.sh: only for use inside in_namespace()" >&2
    exit 1
}

empty() {
    mount --no-mtab -t tmpfs -o "mode=$2" scratch "$1"
}

findmnt --raw --noheadings --output TARGET | sort -u | while read -r escaped; do
    printf -v target %b "$escaped"
    case $target in
    /proc | /proc/* | /sys | /sys/* | /dev | /dev/*) ;;
    # One that root cannot reach, such as a user's FUSE mount, cannot be changed either.
    *) mount --no-mtab -o remount,bind,ro "$target" 2>/dev/null || [[ ! -w $target ]] ;;
    esac
done

# With systemd-resolved this is a link into /run.
resolver=$(cat /etc/resolv.conf 2>/dev/null || true)
empty /run 755
scratch=/run/.machine
for directory in etc var; do
    mkdir -p "$scratch/$directory"/{upper,work}
    mount --no-mtab -t overlay overlay "/$directory" \
        -o "lowerdir=/$directory,upperdir=$scratch/$directory/upper,workdir=$scratch/$directory/work"
done
chmod 700 "$scratch"
empty /tmp 1777
empty /dev/shm 1777
empty /root 700
empty /srv 755
empty /mnt 755

rm -rf /etc/{isolation,claude-code,resolv.conf,subuid,subgid} /var/lib/isolation
echo "$resolver" >/etc/resolv.conf
touch /etc/subuid /etc/subgid
gone=$(awk -F: '$3 >= 1000 && $3 < 65534 { printf "%s|", $1 }' /etc/passwd /etc/group)agent\|isolation
sed -i -E "/^($gone):/d" /etc/{passwd,shadow,group,gshadow}
sed -i -E 's/[^:]*$//' /etc/{group,gshadow}

if [[ $1 == tmpfs ]]; then
    empty /home 755
    exit
fi
image=$scratch/home.img
truncate -s "${ISOLATION_HOME_SIZE:-2G}" "$image"
options=loop
case $1 in
ext4)
    mkfs.ext4 -q -E lazy_itable_init,lazy_journal_init "$image"
    options+=,noinit_itable
    ;;
xfs | btrfs) "mkfs.$1" -q "$image" >/dev/null ;;
*)
    echo "machine.sh: unknown file system: $1" >&2
    exit 1
    ;;
esac
mount --no-mtab -t "$1" -o "$options" "$image" /home
