"""Real repositories, made by a user's own git and jj. Each function returns the new path."""

FILES = {"README.md": "# App\n", "src/main.c": "int main(void) {}\n", ".gitignore": ".env\n"}


def commit(user, repository, files, message="Change files"):
    for name, content in files.items():
        user.write(repository / name, content)
    user.git(repository, "add", "--", *files)
    user.git(repository, "commit", "-qm", message)
    return repository


def git(user, path, files=FILES):
    user.run("git", "init", "-q", path)
    return commit(user, path, files, "Start")


def clone(user, source, path, *options):
    """A local clone, whose objects are hard links unless the options say otherwise."""
    user.run("git", "clone", "-q", *options, source, path)
    return path


def submodule(user, repository, source, name):
    user.git(repository, "-c", "protocol.file.allow=always", "submodule", "add", source, name)
    user.git(repository, "commit", "-qm", f"Add {name}")
    return repository / name


def worktree(user, repository, path):
    user.git(repository, "worktree", "add", "-q", path)
    return path


def jj(user, path, files=FILES, colocate=True):
    user.write(user.home / ".config/jj/config.toml",
               f'[user]\nname = "{user.name}"\nemail = "{user.name}@example.com"\n')
    user.run("jj", "git", "init", "--colocate" if colocate else "--no-colocate", path)
    for name, content in files.items():
        user.write(path / name, content)
    user.jj(path, "commit", "-m", "Start")
    return path


def many_files(user, path, directories, files):
    def make():
        for directory in range(directories):
            (path / f"d{directory}").mkdir(parents=True)
            for file in range(files):
                (path / f"d{directory}/f{file}.txt").touch()
    user.call(make)
    return path
