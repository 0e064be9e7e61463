# Completion for isolation(1). The commands and options come from its own help.

_isolation() {
    local current=${COMP_WORDS[COMP_CWORD]} program=${COMP_WORDS[0]} commands typed='' word choices
    commands=$("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\( [a-z][a-z]*\)\{0,1\}\)  .*/\1 /p')
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word != -- ]] || return 0
        [[ $'\n'$commands != *$'\n'"$typed$word "* ]] || typed+="$word "
    done
    if [[ $current == -* ]]; then
        # shellcheck disable=SC2086 # a command may be two words
        choices=$("$program" $typed --help | sed -n 's/^  \(--[a-z-]*\).*/\1/p')
    else
        choices=$(sed -n "s/^$typed\([a-z][a-z]*\) .*/\1/p" <<<"$commands" | uniq)
    fi
    # shellcheck disable=SC2207 # they are plain words
    COMPREPLY=($(compgen -W "$choices" -- "$current"))
}

complete -o default -F _isolation isolation
