#!/usr/bin/env bash
# namespace.sh BUILD_DIRECTORY COMMAND...: the first process of in_namespace().
#
#   /opt/isolation  the installed programs and, in bin, jj and cosign; all root's
#   /opt/new-git    bin/git is the newer git
#   /opt/checkout   this checkout and COMMAND's working directory, as /home and /tmp get covered
source "$(dirname "$0")/common.sh"
stage=$1/stage$PREFIX
shift

# It is filled elsewhere first, since the checkout or a tool may lie under /opt.
opt=$(mktemp -d)
trap 'umount --no-mtab --lazy "$opt"; rmdir "$opt"' EXIT
mount --no-mtab -t tmpfs -o mode=755 opt "$opt"
mkdir -p "$opt"/{isolation/bin,checkout}
cp -R "$stage/." "$opt/isolation"
mount --no-mtab --bind "$TOP" "$opt/checkout"

for tool in jj cosign; do
    if path=$(tool_path "$tool"); then
        install "$path" "$opt/isolation/bin/$tool"
    fi
done

if [[ -x $TOOLS/git/bin/git ]]; then
    mkdir -p "$opt"/new-git/{bin,prefix}
    mount --no-mtab --bind "$TOOLS/git" "$opt/new-git/prefix"
    # It has the place where it was installed built in.
    install /dev/stdin "$opt/new-git/bin/git" <<'SCRIPT'
#!/bin/sh
prefix=/opt/new-git/prefix
export GIT_EXEC_PATH=$prefix/libexec/git-core GIT_TEMPLATE_DIR=$prefix/share/git-core/templates
export GIT_CONFIG_SYSTEM="${GIT_CONFIG_SYSTEM:-/etc/gitconfig}" GIT_ATTR_NOSYSTEM=1
exec $prefix/bin/git "$@"
SCRIPT
fi

mount --no-mtab --move "$opt" /opt
trap - EXIT
rmdir "$opt"
cd /opt/checkout
export PATH=$PREFIX/bin:/usr/sbin:/usr/bin:/sbin:/bin ISOLATION_NAMESPACE=1
unset TMPDIR
# No exec: the shell stays as the first process, which reaps orphans.
"$@" || exit
