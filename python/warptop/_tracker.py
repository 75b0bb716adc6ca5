"""The GPU use of a process and its descendants, sampled by a native thread that needs no GIL."""

from __future__ import annotations

import atexit
import errno
import fcntl
import functools
import operator
import os
import stat
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from ctypes import byref, c_char_p, c_double, c_void_p
from typing import IO, Any, TypeVar, cast, overload

from ._errors import warn_once
from ._library import FAILURE, check, encode, error_message, library, owned
from ._summary import Summary, read_summary

Function = TypeVar("Function", bound=Callable[..., Any])

KEYS = ("gpu/sm_percent", "gpu/memory_bytes", "gpu/memory_peak_bytes", "gpu/device_util_percent")
_ALL_KEYS = (*KEYS, "gpu/memory_run_peak_bytes", "gpu/device_memory_total_bytes")
_C_KEYS = (c_char_p * len(_ALL_KEYS))(*map(str.encode, _ALL_KEYS))
_Values = c_double * (3 * len(_ALL_KEYS))  # warptop_values, each with its number in the middle


class _Run:
    """Owns a warptop_tracker, which is freed only when no thread can be using it any more."""

    def __init__(self, pid: int, interval: float, recording_fd: int) -> None:
        self._as_parameter_ = handle = c_void_p()
        self.phases: dict[str, None] = {}  # an ordered set
        self.close_file: Callable[[], None] = lambda: None
        check(library().warptop_tracker_start(pid, interval, recording_fd, byref(handle)))
        weakref.finalize(self, library().warptop_tracker_free, handle).atexit = False
        _runs.add(self)


_runs: weakref.WeakSet[_Run] = weakref.WeakSet()
_recording: set[_Run] = set()  # these go on until they are stopped, though nobody keeps them


@atexit.register
def _finish_recordings() -> None:
    for run in list(_runs):
        library().warptop_tracker_stop(run)
        run.close_file()


def _lock(file: IO[bytes]) -> None:
    """As the program does. A file system that has no locks is written without one."""
    try:
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise FileExistsError(errno.EEXIST, "another recorder is writing it", file.name) from None
    except OSError:
        pass


def _release(descriptor: int, original: os.stat_result, owner: int) -> None:
    """Closing is not enough, since a data loader's forked workers have copies of the descriptor.

    The program may have closed it already, and have a file of its own under that number.
    """
    with suppress(OSError), ExitStack() as closing:
        if os.path.samestat(os.fstat(descriptor), original):
            closing.callback(os.close, descriptor)
            if os.getpid() == owner:
                fcntl.flock(descriptor, fcntl.LOCK_UN)


def _mention(code: int) -> None:
    if code:
        warn_once(error_message())


class Tracker:
    """See `track`. Any thread may use it. Each start begins a new run, with new figures."""

    def __init__(
        self,
        *,
        pid: int | None = None,
        interval: float = 0.5,
        record: str | os.PathLike[str] | None = None,
        overwrite: bool = False,
        why: bool = False,
    ) -> None:
        if pid is not None and not 0 < operator.index(pid) < 2**31:
            raise ValueError(f"there is no process {pid}")
        if not 0.01 <= interval <= 86400:
            raise ValueError(f"an interval is from 0.01 to 86400 seconds, not {interval}")
        self._pid, self._interval, self._record = pid or 0, float(interval), record
        self._mode, self._overwrites = "ab" if overwrite else "xb", overwrite
        self._why = why
        self._run: _Run | None = None
        self._depth = 0
        self._process = os.getpid()
        self._turn = threading.RLock()

    def _own_turn(self) -> threading.RLock:
        if self._process != os.getpid():  # a fork's copy is not running, nor its file's writer
            self._process, self._turn, self._depth = os.getpid(), threading.RLock(), 0
            self._record = None if self._run else self._record
        return self._turn

    def _begin_run(self) -> _Run:
        if self._record is None:
            return _Run(self._pid, self._interval, -1)

        if self._pid:  # the file is touched only once the pid has proved good
            library().warptop_tracker_stop(_Run(self._pid, self._interval, -1))
        with open(self._record, self._mode) as file, ExitStack() as held:
            _lock(file)
            descriptor = os.dup(file.fileno())
            held.callback(_release, descriptor, os.fstat(descriptor), os.getpid())
            if self._overwrites and os.path.isfile(self._record):
                file.truncate(0)
            run = _Run(self._pid, self._interval, descriptor)
            run.close_file = held.pop_all().close
        _recording.add(run)
        self._record, self._mode = os.path.abspath(self._record), "ab"  # for later runs
        self._overwrites = False
        return run

    def _begin_later_run(self) -> _Run:
        """The arguments were good, so a file that has gone bad is no reason for training to end."""
        try:
            return self._begin_run()
        except OSError as cause:
            warn_once(f"the recording has stopped: {cause}")
            return _Run(self._pid, self._interval, -1)

    def start(self) -> Tracker:
        """For where `with` does not fit. Starts nest: the outermost and its `stop` count."""
        with self._own_turn():
            if not self._depth:
                self._run = self._begin_later_run() if self._run else self._begin_run()
                if self._why:
                    _mention(library().warptop_tracker_sample_stacks(self._run))
            self._depth += 1
        _mention(library().warptop_tracker_check(self._run))
        return self

    def stop(self) -> None:
        """Takes a last sample and finishes the recording. The figures stay."""
        with self._own_turn():
            self._depth -= 1
            if self._depth == 0:
                _recording.discard(self._current())
                code = library().warptop_tracker_stop(self._run)
                self._current().close_file()
                _mention(code)
            self._depth = max(self._depth, 0)

    def __enter__(self) -> Tracker:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __call__(self, function: Function) -> Function:
        """Tracks each call of a function, which gets this tracker as its attribute `usage`."""
        wrapper = functools.wraps(function)(_within(self, function))
        vars(wrapper)["usage"] = self
        return cast(Function, wrapper)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has not started, and does not record. So a decorated function can be pickled."""
        copy = functools.partial(Tracker, pid=self._pid or None, interval=self._interval)
        return functools.partial(copy, why=True) if self._why else copy, ()

    def _current(self) -> _Run:
        if self._run is None:
            raise RuntimeError("the tracker has not started: use it in 'with', or call start()")
        return self._run

    def _read(self, keys: tuple[str, ...]) -> dict[str, float]:
        """`keys` are the first so many of _ALL_KEYS."""
        values = _Values()
        _mention(library().warptop_tracker_read(self._current(), _C_KEYS, len(keys), values))
        return dict(zip(keys, values[1::3]))

    def metrics(self) -> dict[str, float]:
        """The figures since the previous call, NaN where unknown. It never waits for the driver.

        gpu/sm_percent           its SM use, as a mean by time and per GPU in use
        gpu/memory_bytes         the GPU memory that it holds now
        gpu/memory_peak_bytes    the most that it held
        gpu/device_util_percent  the mean utilisation of its GPUs, by anyone
        """
        return self._read(KEYS)

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """A named part of the run, for `summary().phases`. Phases may nest and recur."""
        run, encoded = self._current(), encode(name)
        code = library().warptop_tracker_begin_phase(run, encoded)
        if code == FAILURE:
            _mention(code)
        else:
            check(code)
            run.phases[name] = None
        try:
            yield
        finally:
            library().warptop_tracker_end_phase(run, encoded)  # stopping may have ended it

    def summary(self) -> Summary:
        """The run so far, or the whole of it once it has stopped."""
        run = self._current()
        summary = _summarize(run, None)
        summary.phases = {name: _summarize(run, encode(name)) for name in list(run.phases)}
        _mention(library().warptop_tracker_check(run))
        return summary


def _summarize(run: _Run, phase: bytes | None) -> Summary:
    with owned("summary_free") as summary:
        check(library().warptop_tracker_summarize(run, phase, byref(summary)))
        return read_summary(summary)


def _within(tracker: Tracker, function: Callable[..., Any]) -> Callable[..., Any]:
    """A coroutine or a generator is tracked while it runs, not just while it is made."""
    import inspect

    def call(*arguments: Any, **keywords: Any) -> Any:
        with tracker:
            return function(*arguments, **keywords)

    async def wait(*arguments: Any, **keywords: Any) -> Any:
        with tracker:
            return await function(*arguments, **keywords)

    def generate(*arguments: Any, **keywords: Any) -> Any:
        with tracker:
            return (yield from function(*arguments, **keywords))

    async def stream(*arguments: Any, **keywords: Any) -> Any:
        with tracker:
            inner = function(*arguments, **keywords)
            resume, given = inner.asend, None
            while True:
                try:
                    item = await resume(given)
                except StopAsyncIteration:
                    return
                try:
                    resume, given = inner.asend, (yield item)
                except BaseException as thrown:  # closing too, which the inner one must see
                    resume, given = inner.athrow, thrown

    if inspect.isasyncgenfunction(function):
        return stream
    if inspect.iscoroutinefunction(function):
        return wait
    return generate if inspect.isgeneratorfunction(function) else call


def figures_with_run_peak(tracker: Tracker) -> dict[str, float]:
    """For readers who see only the latest figures, and would so miss a peak of one window."""
    figures = tracker._read(_ALL_KEYS)
    figures["gpu/memory_peak_bytes"] = figures.pop("gpu/memory_run_peak_bytes")
    return figures


@overload
def track(function: Function, /) -> Function: ...
@overload
def track(
    *,
    pid: int | None = None,
    interval: float = 0.5,
    record: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    why: bool = False,
) -> Tracker: ...
def track(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Tracks this process, or `pid`, and its descendants: as a context manager, or a decorator.

    It samples at least every `interval` seconds. `record` names a file for `load` or `warptop
    replay`, which must not exist unless `overwrite` is given. `why` samples Python stacks too, for
    `summary().stacks`. Without a driver it warns once, and all figures are unknown.
    """
    if function is not None and not callable(function):
        raise TypeError(f"track takes keywords, such as track(pid=...), not {function!r}")
    return Tracker(**options) if function is None else Tracker(**options)(function)
