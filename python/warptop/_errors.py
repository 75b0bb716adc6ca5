"""What is raised, and what is only warned of."""

import contextlib
import os
import sys
import warnings


class Error(RuntimeError):
    """Something that warptop could not do. Wrong arguments raise ValueError instead."""


class NoGpuError(Error):
    """There is no driver or no GPU, or too few are free."""


class MonitoringWarning(UserWarning):
    """Some figures will be unknown or missing. The program goes on."""


def warn(message: str) -> None:
    """Blames the nearest caller outside this package."""
    own = (os.path.dirname(__file__) + os.sep, contextlib.__file__)
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(own):
        frame, level = frame.f_back, level + 1
    warnings.warn(f"warptop: {message}", MonitoringWarning, stacklevel=level)


_warned: set[str] = set()


def warn_once(message: str) -> None:
    if message not in _warned:
        _warned.add(message)
        warn(message)
