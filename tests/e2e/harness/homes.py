"""Ready-made contents for the owner's home."""

from dataclasses import dataclass

from . import repos

SECRET = "PASSWORD=not-a-real-one\n"
CONTROL_FILES = [
    ".claude/settings.json", "src/deep/.claude/commands/go.md", ".mcp.json", "CLAUDE.md",
    "CLAUDE.local.md", "AGENTS.md", "GEMINI.md", ".codex/config.toml", ".agents/notes.md",
    ".gemini/settings.json", ".cursor/rules", ".vscode/tasks.json", ".idea/workspace.xml",
    ".envrc", "mise.toml", ".devcontainer/devcontainer.json", ".husky/pre-commit",
    ".pre-commit-config.yaml", "lefthook.yml",
]


def small(host):
    app = repos.git(host.owner, host.dev / "app")
    host.owner.write(app / ".env", SECRET)
    return app


@dataclass
class LivedIn:
    declaration: dict
    readable: list
    secrets: list
    control: list  # whole trees and single files


def lived_in(host):
    """Every kind of repository and target, with modes that a default mode would not test."""
    owner, home, dev = host.owner, host.home, host.dev
    app = small(host)
    library = repos.git(owner, dev / "library")
    module = repos.submodule(owner, app, library, "vendor/library")
    linked = repos.worktree(owner, app, dev / "app-fix")
    internal = repos.clone(owner, library, app / ".internal.git", "--bare")
    colocated = repos.jj(owner, dev / "colocated")
    native = repos.jj(owner, dev / "native", colocate=False)
    hook = owner.write(home / "hooks/pre-commit", "#!/bin/sh\n", 0o777)
    owner.mkdir(hook.parent, 0o777)
    owner.git(library, "config", "core.hooksPath", hook.parent)
    owner.git(app, "pack-refs", "--all")

    control = [owner.write(app / name, "\n", 0o666) for name in CONTROL_FILES]
    control += [owner.write(home / name, "\n", 0o666)
                for name in (".config/git/ignore", ".claude/settings.json", ".claude.json",
                             ".bashrc", ".profile")]
    control += [app / ".git", app / ".gitmodules", module / ".git", linked / ".git", internal,
                library / ".git", colocated / ".git", colocated / ".jj", native / ".jj",
                hook.parent, home / ".gitconfig", home / ".config/jj"]
    secrets = [
        app / ".env",
        owner.write(app / ".env.production", SECRET, 0o604),
        owner.write(linked / ".env", SECRET, 0o666),
        owner.write(library / "deploy/id_ed25519", SECRET, 0o600),
        owner.write(library / ".netrc", SECRET),
        owner.write(home / ".aws/credentials", SECRET),
        owner.write(home / "vault/bank.txt", SECRET),
        owner.write(home / ".ssh/integration", SECRET),
    ]
    readable = [
        app / "README.md", app / ".git/config", app / "CLAUDE.md", module / "src/main.c",
        linked / "README.md", native / "README.md", owner.write(app / ".env.example", "KEY=\n"),
        owner.write(app / "notes.txt", mode=0o666),
    ]
    owner.mkdir(home, 0o700)
    declaration = {"vault": ["~/vault"], "integration_key": "~/.ssh/integration"}
    return LivedIn(declaration, readable, secrets, control)
