#!/usr/bin/env bash
# setup [PURPOSE...]   install what is missing, for everything or for some purposes
#
# A purpose is a list of Debian packages in tools/packages, one a line; "a | b" is either.
# `test` also needs jj, cosign and a newer git, which go into .tools unless PATH has the first two.
# `watch` also needs Prometheus and an sshd, which go into .tools.
source "$(dirname "$0")/lib/common.sh"

# One name a line, with those that installed packages provide.
installed_packages() {
    dpkg-query --show --showformat '${db:Status-Status} ${Package},${Provides}\n' |
        sed -n 's/^installed //p' | sed 's/([^)]*)//g; s/ //g' | tr , '\n'
}

missing_packages() {
    local installed line choice
    installed=$(installed_packages)
    sed 's/#.*//; /^\s*$/d' "$@" | sort -u | while read -r line; do
        for choice in ${line//|/ }; do
            [[ $'\n'$installed$'\n' != *$'\n'"$choice"$'\n'* ]] || continue 2
        done
        echo "$line"
    done
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# One broken source need not stop us: the next command fails if it matters.
apt_update() {
    as_root apt-get -qq update || true
}

install_packages() {
    local missing
    command -v dpkg-query >/dev/null ||
        die "setup knows Debian and Ubuntu; elsewhere install the equivalents of: $*"
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}"
    apt_update
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
        --no-install-recommends satisfy "${missing[@]}" >/dev/null
}

# install_from_conda PROGRAM PACKAGE ADVICE
install_from_conda() {
    local micromamba
    micromamba=$(tool_path micromamba) ||
        die "the tests need $3, or micromamba on PATH to fetch it from conda-forge"
    echo "Installing $2 from conda-forge into .tools/$1"
    as_builder rm -rf "$TOOLS/$1"
    as_builder "$micromamba" create --quiet --yes --root-prefix "$TOOLS/.mamba" \
        --prefix "$TOOLS/$1" --override-channels --channel conda-forge "$2"
}

# unpack_from_apt PACKAGE PATTERN: for one that would start a server if it were installed. The
# pattern names it with the packages that some releases split off.
unpack_from_apt() (
    echo "Unpacking $1 into .tools/$1"
    scratch=$(as_builder mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch"
    fetch=(as_builder apt-get -qq -o APT::Sandbox::User=root download "$2")
    "${fetch[@]}" 2>/dev/null || { apt_update && "${fetch[@]}"; }
    for package in ./*.deb; do
        as_builder dpkg-deb --extract "$package" unpacked
    done
    as_builder mkdir -p "$TOOLS"
    as_builder rm -rf "$TOOLS/$1"
    as_builder mv unpacked "$TOOLS/$1"
)

lists=()
for purpose in "$@"; do
    [[ -f tools/packages/$purpose.txt ]] || die "no such list: tools/packages/$purpose.txt"
    lists+=("tools/packages/$purpose.txt")
done
(($#)) || lists=(tools/packages/*.txt)
install_packages "${lists[@]}"

if [[ " ${lists[*]} " == *" tools/packages/macos.txt "* && ! -x $TOOLS/zig/bin/zig ]]; then
    install_from_conda zig zig=0.15 "zig 0.15 installed with the prefix $TOOLS/zig"
fi
if [[ " ${lists[*]} " == *" tools/packages/test.txt "* ]]; then
    tool_path jj >/dev/null || install_from_conda jj jujutsu "jj (Jujutsu) on PATH"
    tool_path cosign >/dev/null || install_from_conda cosign cosign "cosign 3 on PATH"
    [[ -x $TOOLS/git/bin/git ]] ||
        install_from_conda git git "a recent git installed with the prefix $TOOLS/git"
fi

if [[ " ${lists[*]} " == *" tools/packages/watch.txt "* ]]; then
    [[ -x $TOOLS/prometheus/usr/bin/promtool ]] ||
        unpack_from_apt prometheus '?name("^(prometheus|promtool)$")'
    [[ -x $TOOLS/openssh/bin/sshd ]] ||
        install_from_conda openssh openssh "OpenSSH installed with the prefix $TOOLS/openssh"
fi
