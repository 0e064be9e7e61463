"""Each test and benchmark runs as root on a fresh machine of its own: see e2e/harness."""

import os

import pytest

pytest.register_assert_rewrite("harness")

from harness import Host, forked, homes, mac  # noqa: E402

# Between them these run each of the service's threads beside the others.
THREADED = {"apply_revert", "content_secrets", "floods", "guard", "intrusions_and_log", "metrics",
            "races", "scan_service", "service", "shared_gate"}


def pytest_configure():
    if "ISOLATION_NAMESPACE" not in os.environ:
        raise pytest.UsageError("these tests add users and mounts: run them with sudo ./dev test")
    if mac.HERE and (found := mac.in_the_way()):
        raise pytest.UsageError(f"the tests would make and then delete: {', '.join(found)}")


def pytest_ignore_collect(collection_path):
    if mac.HERE and collection_path.name.startswith("test_"):
        return collection_path.name not in mac.PORTABLE
    return None


def is_wanted(item):
    if mac.HERE:
        return mac.is_portable(item)
    sanitizer = os.environ.get("ISOLATION_SANITIZE")
    if sanitizer and item.get_closest_marker("unsanitized"):
        return False
    return sanitizer != "thread" or item.path.stem.removeprefix("test_") in THREADED


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)


@pytest.fixture(autouse=mac.HERE)
def mac_left_clean():
    yield
    mac.clean()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item):
    if mac.HERE:
        return None
    forked.run_test(item)
    return True


@pytest.fixture
def host():
    """Accounts and an empty ~/dev. Nothing is declared and no service runs."""
    host = Host()
    yield host
    host.service.finish()


@pytest.fixture
def app(host):
    """~/dev/app, a repository with an ignored .env, on a host that has not been started."""
    return homes.small(host)


@pytest.fixture
def applied(host, app):
    """The host, with `app`, a running service and the boundary applied."""
    host.up()
    host.apply()
    return host


@pytest.fixture
def guarded(host, app):
    """The same, with the guard live and nothing pending."""
    host.service.arguments = []
    host.up()
    host.apply()
    host.owner.cli("guard", "wait")
    return host


@pytest.fixture
def rounds(request):
    """rounds(quick, long): how long a campaign runs, by --soak."""
    return lambda quick, long: long if request.config.getoption("soak") else quick
