"""This machine as it is now."""

from __future__ import annotations

import math
import operator
import os
import threading
import time
from collections.abc import Callable
from ctypes import byref, c_char_p, c_void_p
from typing import Any, TypeVar

from ._library import BUSY, PENDING, check, encode, library, owned, snapshot_json
from ._snapshot import Snapshot, parse

Result = TypeVar("Result")

_PICK_PERIOD = 1.0  # seconds
_STEP = 0.05  # seconds in the library at a time, as Python handles signals only outside it

# One source serves the whole process, so that only the first call starts a sampler.
_source = c_void_p()
_turn = threading.Lock()
_thread = threading.local()


def _renew_lock() -> None:
    global _turn
    _turn = threading.Lock()


os.register_at_fork(after_in_child=_renew_lock)


def _with_source(use: Callable[[c_void_p], Result]) -> Result:
    """A signal handler cannot wait for the call that it interrupts, so it gets its own source."""
    if getattr(_thread, "is_reading", False):
        with owned("source_close") as source:
            check(library().warptop_source_open(byref(source)))
            return use(source)
    try:
        _thread.is_reading = True
        with _turn:
            if not _source:
                check(library().warptop_source_open(byref(_source)))
            return use(_source)
    finally:
        _thread.is_reading = False


def _in_steps(function: Callable[..., int], source: c_void_p, *arguments: Any) -> int:
    check(library().warptop_source_wait_in_steps(source, _STEP))
    while (code := function(source, *arguments)) == PENDING:
        pass
    return code


def snapshot(*, timeout: float | None = None) -> Snapshot:
    """Reads every GPU and its processes afresh.

    A GPU that has not answered after `timeout` seconds (5) has the state "stale". Raises NoGpuError
    without a driver or a GPU, and Error if the driver has not started by then (30).
    """
    if timeout is not None and not timeout > 0:
        raise ValueError(f"a timeout is a number of seconds above 0, not {timeout}")
    read, seconds = library().warptop_source_read, float(timeout or 0)
    with owned("snapshot_free") as taken:
        check(_with_source(lambda source: _in_steps(read, source, seconds, byref(taken))))
        return parse(snapshot_json(taken))


def _visible_devices() -> bytes | None:
    """What the environment allows, as one value of the variable that `pick` answers for."""
    vendor = os.environ.get("WARPTOP_VENDOR", "").strip().lower()
    cuda = os.environb.get(b"CUDA_VISIBLE_DEVICES")
    if vendor != "amd":
        return os.environb.get(b"ZE_AFFINITY_MASK") or None if vendor == "intel" else cuda
    rocr = os.environb.get(b"ROCR_VISIBLE_DEVICES")
    hip = os.environb.get(b"HIP_VISIBLE_DEVICES", cuda)
    if rocr is None or hip is None:
        return hip if rocr is None else rocr
    left = {b"%d" % place: entry for place, entry in enumerate(rocr.split(b","))}
    return b",".join(left.get(entry.strip(), b"none") for entry in hip.split(b","))


def pick(
    n: int = 1,
    *,
    min_free: int | str | None = None,
    visible: bool = False,
    wait: bool = False,
    timeout: float | None = None,
) -> list[str]:
    """The UUIDs of `n` free and healthy GPUs, to be joined with commas for CUDA_VISIBLE_DEVICES.

    With `min_free`, in bytes or such as "20G", a GPU in use will do if it has that much room.
    `visible` keeps to those that CUDA_VISIBLE_DEVICES selects now. If there are too few, it raises
    NoGpuError: at once, or with `wait` after `timeout` seconds.

    With WARPTOP_VENDOR=amd it is ROCR_VISIBLE_DEVICES instead, and with intel ZE_AFFINITY_MASK.
    """
    if not 1 <= operator.index(n) < 2**31:
        raise ValueError(f"cannot pick {n} GPUs")
    room = None if min_free is None else encode(str(min_free))
    among = _visible_devices() if visible else None
    give_up_at = time.monotonic() + (math.inf if timeout is None else timeout)

    def choose(source: c_void_p) -> tuple[int, bytes]:
        devices = c_char_p()
        code = _in_steps(library().warptop_source_pick, source, n, room, among, byref(devices))
        return code, devices.value or b""

    while True:
        code, uuids = _with_source(choose)
        if code != BUSY or not wait or not time.monotonic() < give_up_at:
            check(code)
            return uuids.decode().split(",")
        time.sleep(max(0, min(_PICK_PERIOD, give_up_at - time.monotonic())))
