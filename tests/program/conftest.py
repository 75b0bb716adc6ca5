"""Fixtures that run the built program against the simulated driver."""

import signal
from pathlib import Path

import pytest
from cluster import Cluster
from fake_drm import FakeDrm
from harness import Machine, unshare
from terminal import Terminal


def pytest_addoption(parser):
    parser.addoption("--build", default="build", help="the build folder to test")


def pytest_configure():
    # A shell's background job ignores SIGINT, and so would every program that a test starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(config, items):
    cache = Path(config.getoption("--build"), "CMakeCache.txt").read_text()
    if "WARPTOP_SANITIZE:STRING=\n" not in cache:
        unfit = [item for item in items if item.get_closest_marker("unsanitized")]
        items[:] = [item for item in items if item not in unfit]
        config.hook.pytest_deselected(items=unfit)


@pytest.fixture(scope="session")
def build(request):
    return Path(request.config.getoption("--build")).resolve()


@pytest.fixture
def machine(build, tmp_path):
    machine = Machine(build, tmp_path)
    yield machine
    machine.close()


@pytest.fixture
def cluster(machine):
    return Cluster(machine)


@pytest.fixture
def live(machine):
    """Starts the live view in tmux."""
    terminals = []

    def start(*arguments, **options):
        terminals.append(Terminal(machine, arguments, **options))
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.close()


@pytest.fixture
def drm(machine):
    """A machine without NVIDIA's driver, to which a test adds AMD and Intel GPUs."""
    return FakeDrm(machine)


@pytest.fixture
def doctor(machine):
    """Runs doctor where /dev has the device files, and their modes bind even root."""

    def run(*arguments, mode="666", **options):
        setup = (
            "mount -t tmpfs none /dev && (cd /dev && touch null nvidia0 nvidiactl nvidia-uvm)"
            f' && chmod {mode} /dev/nvidia0 && exec setpriv --bounding-set -dac_override "$@"'
        )
        return machine.json(
            "doctor", *arguments, prefix=[*unshare("-m"), "sh", "-c", setup, "sh"], **options
        )

    return run
