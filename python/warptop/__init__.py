"""What the GPUs are doing, and how much of it is yours.

with warptop.track() as usage:
    train()
print(usage.summary())
"""

# Nothing is loaded until it is used, so importing this costs a program next to nothing.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from . import dask as dask
    from . import ray as ray
    from . import tensorboard as tensorboard
    from ._errors import Error, MonitoringWarning, NoGpuError
    from ._machine import pick, snapshot
    from ._recording import Recording, load
    from ._records import Finding, Gpu, Host, Job, JobMember, MigInstance, Process
    from ._snapshot import Snapshot
    from ._summary import (
        Account,
        DepartedProcess,
        Departure,
        FindingSummary,
        GpuMemory,
        GpuSummary,
        IdlePlace,
        KernelSummary,
        LastPlace,
        ProcessSummary,
        StackSummary,
        Step,
        Summary,
    )
    from ._tracker import Tracker, track

    __version__: str

__all__ = [
    "Account",
    "DepartedProcess",
    "Departure",
    "Error",
    "Finding",
    "FindingSummary",
    "Gpu",
    "GpuMemory",
    "GpuSummary",
    "Host",
    "IdlePlace",
    "Job",
    "JobMember",
    "KernelSummary",
    "LastPlace",
    "MigInstance",
    "MonitoringWarning",
    "NoGpuError",
    "Process",
    "ProcessSummary",
    "Recording",
    "Snapshot",
    "StackSummary",
    "Step",
    "Summary",
    "Tracker",
    "load",
    "pick",
    "snapshot",
    "track",
]
_INTEGRATIONS = ("dask", "ray", "tensorboard")
_PARTS = ("_errors", "_records", "_snapshot", "_machine", "_summary", "_tracker", "_recording")


def load_ipython_extension(shell: "Any") -> None:
    """Called by `%load_ext warptop`."""
    from ._magic import register

    register(shell)


def _load(name: str) -> object:
    from importlib import import_module

    if name in _INTEGRATIONS:
        return import_module(f"{__name__}.{name}")
    if name == "__version__":
        return import_module(f"{__name__}._library").library().warptop_version().decode()
    for part in _PARTS if name in __all__ else ():
        if name in (names := vars(import_module(f"{__name__}.{part}"))):
            return names[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


if not TYPE_CHECKING:  # a type checker would take it to mean that every name exists

    def __getattr__(name):
        globals()[name] = _load(name)
        return globals()[name]

    def __dir__():
        return [*__all__, "__version__"]
