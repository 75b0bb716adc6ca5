"""Fixtures that run the built program against the simulated driver."""

from pathlib import Path

import pytest
from harness import Machine
from terminal import Terminal


def pytest_addoption(parser):
    parser.addoption("--build", default="build", help="the build folder to test")


@pytest.fixture(scope="session")
def build(request):
    return Path(request.config.getoption("--build")).resolve()


@pytest.fixture
def machine(build, tmp_path):
    machine = Machine(build, tmp_path)
    yield machine
    machine.close()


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
