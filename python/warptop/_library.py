"""include/warptop.h, in ctypes."""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_size_t, c_void_p
from typing import Any

from ._errors import Error, NoGpuError

OK, FAILURE, USAGE, NO_GPU, NOT_ANSWERING, BUSY, END, PENDING = range(8)
TOP, GPUS, PROCESSES, FINDINGS, HOST, MIGS, JOBS, TIMELINE = range(8)


class Value(ctypes.Structure):
    _fields_ = (("status", c_int), ("number", c_double), ("text", c_char_p))


_HANDLE_OUT = POINTER(c_void_p)
_TEXTS = POINTER(c_char_p)

# The result's type, and then the arguments'.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "error_message": (c_char_p,),
    "snapshot_count": (c_size_t, c_void_p, c_int),
    "snapshot_get": (Value, c_void_p, c_int, c_size_t, c_char_p),
    "snapshot_json": (c_int, c_void_p, c_int, _TEXTS),
    "snapshot_free": (None, c_void_p),
    "summary_count": (c_size_t, c_void_p, c_int),
    "summary_get": (Value, c_void_p, c_int, c_size_t, c_char_p),
    "summary_json": (c_int, c_void_p, _TEXTS),
    "summary_free": (None, c_void_p),
    "display": (c_int, c_char_p, c_int, _HANDLE_OUT),
    "text_free": (None, c_void_p),
    "source_open": (c_int, _HANDLE_OUT),
    "source_open_files": (c_int, _TEXTS, c_size_t, _HANDLE_OUT),
    "source_open_period": (c_int, _TEXTS, c_size_t, c_char_p, c_char_p, _HANDLE_OUT),
    "source_read": (c_int, c_void_p, c_double, _HANDLE_OUT),
    "source_summarize": (c_int, c_void_p, _HANDLE_OUT),
    "source_warnings": (c_char_p, c_void_p),
    "source_pick": (c_int, c_void_p, c_size_t, c_char_p, c_char_p, _TEXTS),
    "source_wait_in_steps": (c_int, c_void_p, c_double),
    "source_close": (None, c_void_p),
    "tracker_start": (c_int, c_int, c_double, c_int, _HANDLE_OUT),
    "tracker_sample_stacks": (c_int, c_void_p),
    "tracker_check": (c_int, c_void_p),
    "tracker_read": (c_int, c_void_p, _TEXTS, c_size_t, c_void_p),
    "tracker_begin_phase": (c_int, c_void_p, c_char_p),
    "tracker_end_phase": (c_int, c_void_p, c_char_p),
    "tracker_summarize": (c_int, c_void_p, c_char_p, _HANDLE_OUT),
    "tracker_stop": (c_int, c_void_p),
    "tracker_free": (None, c_void_p),
}

# These never wait, so they keep the GIL: winning it back from a busy thread takes 5 ms.
_PROMPT = {"tracker_read", "tracker_check", "tracker_begin_phase", "tracker_end_phase"}
_PROMPT |= {"error_message", "summary_count", "summary_get"}


@functools.cache
def library() -> ctypes.CDLL:
    own = os.path.join(os.path.dirname(os.path.abspath(__file__)), "libwarptop.so")
    path = os.environ.get("WARPTOP_LIBRARY") or (own if os.path.exists(own) else "libwarptop.so.0")
    try:
        loaded = ctypes.CDLL(path)
        for name, (result, *arguments) in SIGNATURES.items():
            convention = ctypes.PYFUNCTYPE if name in _PROMPT else ctypes.CFUNCTYPE
            symbol = f"warptop_{name}"
            setattr(loaded, symbol, convention(result, *arguments)((symbol, loaded)))
    except (OSError, AttributeError) as cause:
        cure = "Install the package again, or set WARPTOP_LIBRARY to the library's path"
        raise Error(f"cannot load libwarptop: {cause}. {cure}") from None
    return loaded


def error_message() -> str:
    message: bytes = library().warptop_error_message()
    return message.decode(errors="replace")


def check(code: int) -> None:
    if code:
        kinds = {USAGE: ValueError, NO_GPU: NoGpuError, BUSY: NoGpuError}
        raise kinds.get(code, Error)(error_message())


def encode(text: str | bytes | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} has a NUL in it")
    return encoded


@contextmanager
def owned(free: str) -> Iterator[c_void_p]:
    """A place for a handle, which the named function frees afterwards."""
    handle = c_void_p()
    try:
        yield handle
    finally:
        getattr(library(), f"warptop_{free}")(handle)


def snapshot_json(snapshot: c_void_p, table: int = TOP) -> bytes:
    text = c_char_p()
    check(library().warptop_snapshot_json(snapshot, table, byref(text)))
    return text.value or b""
