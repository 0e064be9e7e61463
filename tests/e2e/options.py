"""A plugin, since pytest reads its command line before this folder's conftest.py."""


def pytest_addoption(parser):
    parser.addoption("--fs", default="ext4", choices=["ext4", "xfs", "btrfs", "tmpfs"],
                     help="the file system of /home")
    parser.addoption("--soak", action="store_true", help="run each campaign at full length")
