#!/usr/bin/env bash
# tour.sh NAME <TAR: the demo itself, on a fresh machine. It fails if anything is not as it says.
set -euo pipefail
[[ -d /run/.machine ]] || {
    echo "tour.sh: only for use by ./dev demo" >&2
    exit 1
}
repository=/home/alice/dev/$1
cd /

bold='' dim='' green='' red='' plain=''
if [[ -t 1 && -z ${NO_COLOR:-} ]]; then
    bold=$'\e[1m' dim=$'\e[2m' green=$'\e[32m' red=$'\e[31m' plain=$'\e[0m'
fi

heading() {
    printf '\n%s%s%s\n' "$bold" "$*" "$plain"
}

surprise() {
    printf '%sThat should not have happened: %s%s\n' "$red" "$*" "$plain" >&2
    cat /run/isolationd.log >&2
    exit 1
}

as() {
    setpriv --reuid "$1" --regid "$(id -g "$1")" --init-groups --reset-env \
        env PATH="$PATH" LANG=C.UTF-8 NO_COLOR="${NO_COLOR:-}" "${@:2}"
}

# show USER COMMAND [STATUS]
show() {
    local status=0
    printf '\n%s%s$%s %s\n' "$dim" "$1" "$plain" "$2"
    as "$1" bash -o pipefail -c "$2" || status=$?
    ((status == ${3:-0})) || surprise "it exited with $status"
}

# try allowed|refused COMMAND: as the agent, in the repository.
try() {
    local said outcome=allowed colour=$green
    if ! said=$(as agent env -C "$repository" bash -c "$2" 2>&1); then
        [[ $said =~ Permission\ denied|not\ permitted ]] || surprise "$said"
        outcome=refused colour=$red
    fi
    printf '%sagent$%s %-46s %s%s%s\n' "$dim" "$plain" "$2" "$colour" "$outcome" "$plain"
    [[ $outcome == "$1" ]] || surprise "it was $outcome"
}

start_service() {
    isolationd 2>>/run/isolationd.log &
    service=$!
    until [[ -S /run/isolation/isolation.sock ]] && isolation key show &>/dev/null; do
        kill -0 "$service" 2>/dev/null || surprise "the service did not start"
        sleep 0.02
    done
}

stop_service() {
    kill "$service"
    wait "$service"
}

touch /run/isolationd.log
for user in alice custody; do
    useradd --create-home --no-log-init --shell /bin/bash "$user"
done
as alice mkdir -p "$repository/.git/"{hooks,info} /home/alice/.aws
as alice tar --extract --preserve-permissions -C "$repository"
as alice env -C "$repository" sh -ec 'chmod a+rx .; echo .env >>.git/info/exclude
    [ -e .env ] || echo PASSWORD=demo >.env; echo demo >~/.aws/credentials'

heading "1. Alice declares her host and applies the boundary"
printf 'In a private namespace, with a copy of the repository in %q.\n' "$repository"
show root "isolation init --owner alice --reader custody /home/alice/dev"
start_service
show alice "isolation boundary | tail -n 3"

heading "2. The service is stopped, and the kernel alone refuses the agent"
echo
stop_service
try allowed "ls -l . .git/hooks"
try allowed "echo notes >~/notes.txt"
try refused "cat .env"
try refused "cat /home/alice/.aws/credentials"
try refused "echo 'echo mine' >.git/hooks/pre-commit"
try refused "echo '[core] pager = mine' >>.git/config"
try refused "touch .mcp.json"
try refused "mv .git .git-old"

heading "3. Custody fetches a signed witness and verifies it"
start_service
show custody "isolation verify --key /etc/isolation/host.pub"

heading "4. Somebody gives the agent a way round, and the witness says so"
groupadd --force docker
show root "usermod --append --groups docker agent"
show custody "isolation verify --key /etc/isolation/host.pub" 1
stop_service

heading "The accounts and the copy end with the namespace: this machine is as it was."
