#!/bin/sh
# isolation.1.sh ISOLATION: prints the manual page for scdoc. The commands' part is their own help.
set -eu
program=$1

cat <<'PAGE'
isolation(1)

# NAME

isolation - the host boundary between you and a coding agent

# SYNOPSIS

*isolation* _COMMAND_ [_OPTION_]...

# DESCRIPTION

The agent is a separate Unix user. It reads your roots and works in workspaces of
its own, and the kernel refuses it your secrets and all that your git, jj and
Claude Code execute or obey. *isolation* asks *isolationd*(8) to apply, guard and
prove that boundary. To begin:

```
sudo isolation init ~/dev && sudo isolation bootstrap
cd ~/dev/app && isolation run --workspace fix -- claude
```

# OPTIONS

Every command takes *--help*, *--version*, and *--socket*, *--config* and *--state* as
in *isolationd*(8).

# COMMANDS
PAGE

"$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\( [a-z][a-z]*\)\{0,1\}\)  .*/\1/p' |
    while read -r command; do
        printf '\n## %s\n\n```\n' "$command"
        # shellcheck disable=SC2086 # a command may be two words
        "$program" $command --help | sed '/^Options of every command/,$d; s/\\/\\\\/g' | sed '$d'
        echo '```'
    done

cat <<'PAGE'

# EXIT STATUS

*0*
	It holds.

*1*
	It does not hold, or there is something to change.

*2*
	A wrong call, a bad declaration or no service.

*3*
	A report with a bad signature, kind, nonce or age.

*run* passes on its command's status, and exits 125 when it fails itself.

# ENVIRONMENT

*NO_COLOR*
	Turns colours off.

# SEE ALSO

*isolationd*(8), *acl*(5), and the manual in _share/doc/isolation_.
PAGE
