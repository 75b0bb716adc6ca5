"""This machine as it is now."""

from __future__ import annotations

import math
import operator
import os
import threading
import time
from ctypes import byref, c_char_p, c_void_p

from ._library import BUSY, check, encode, library, owned, snapshot_json
from ._snapshot import Snapshot, parse

_PICK_PERIOD = 1.0  # seconds

# One source serves the whole process, so that only the first call starts a sampler.
_source = c_void_p()
_turn = threading.Lock()


def _renew_lock() -> None:
    global _turn
    _turn = threading.Lock()


os.register_at_fork(after_in_child=_renew_lock)


def _open_source() -> c_void_p:
    if not _source:
        check(library().warptop_source_open(byref(_source)))
    return _source


def snapshot(*, timeout: float | None = None) -> Snapshot:
    """Reads every GPU and its processes afresh.

    A GPU that has not answered after `timeout` seconds (5) has the state "stale". Raises NoGpuError
    without a driver or a GPU, and Error if the driver has not started by then (30).
    """
    if timeout is not None and not timeout > 0:
        raise ValueError(f"a timeout is a number of seconds above 0, not {timeout}")
    with owned("snapshot_free") as taken:
        with _turn:
            check(library().warptop_source_read(_open_source(), float(timeout or 0), byref(taken)))
        return parse(snapshot_json(taken))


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
    """
    if not 1 <= operator.index(n) < 2**31:
        raise ValueError(f"cannot pick {n} GPUs")
    room = None if min_free is None else encode(str(min_free))
    among = os.environb.get(b"CUDA_VISIBLE_DEVICES") if visible else None
    give_up_at = time.monotonic() + (math.inf if timeout is None else timeout)
    while True:
        devices = c_char_p()
        with _turn:
            code = library().warptop_source_pick(_open_source(), n, room, among, byref(devices))
            if code != BUSY or not wait or not time.monotonic() < give_up_at:
                check(code)
                return (devices.value or b"").decode().split(",")
        time.sleep(max(0, min(_PICK_PERIOD, give_up_at - time.monotonic())))
