isolationd(8)

# NAME

isolationd - applies and guards the agent's boundary, and signs reports of it

# SYNOPSIS

*isolationd* [_OPTION_]...

# DESCRIPTION

*isolationd* runs as root, in the foreground, and logs to standard error. It answers
HTTP on a Unix socket: root and the owner may ask anything, the declared readers
may fetch reports, and everyone else is refused. *isolation bootstrap* puts it under
systemd.

It changes nothing before the first *isolation apply*, or after *isolation revert*.

# OPTIONS

*--config* _FILE_
	The declaration. Only root may be able to write it.

*--socket* _PATH_
	Where to listen.

*--state* _DIR_
	Where the private key, the journal and the log are.

*--no-guard*
	Change nothing unless asked to.

*--check*
	Only check the declaration.

*--remove* [*--purge*]
	Only revert, as *isolation uninstall* does.

# SIGNALS

*SIGHUP*
	Reads the declaration again. A bad one is logged, and the old one stays.

*SIGTERM*, *SIGINT*
	Stops. The kernel's refusals last.

# FILES

_/etc/isolation/host.json_
	The declaration.

_/etc/isolation/host.pub_
	The public key, for verifiers.

_/var/lib/isolation/_
	The private key and the state.

_/var/lib/isolation-lanes/_
	The agent's workspaces.

_/run/isolation/isolation.sock_
	The socket.

# SEE ALSO

*isolation*(1)
