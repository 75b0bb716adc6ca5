"""The %%warptop cell magic."""

from __future__ import annotations

import ast
import getopt
import shlex
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from IPython.core import magic
from IPython.core.error import UsageError
from IPython.display import DisplayHandle

from ._display import HTML, TEXT, draw
from ._summary import Summary, with_timeline
from ._tracker import Tracker

_REDRAW_PERIOD = 0.5  # seconds


def _parse(line: str) -> tuple[Tracker, str | None]:
    """The tracker, and the variable for its summary."""
    try:
        pairs, names = getopt.gnu_getopt(shlex.split(line), "d:o:", ["force", "why"])
        if len(names) > 1 or not all(name.isidentifier() for name in names):
            raise ValueError(f"{' '.join(names)!r} is not a name for a variable")
        options = dict(pairs)
        interval = float(options.get("-d", 0.5))
        tracker = Tracker(
            interval=interval,
            record=options.get("-o"),
            overwrite="--force" in options,
            why="--why" in options,
        )
        return tracker.start(), names[0] if names else None
    except FileExistsError as cause:
        raise UsageError(f"{cause.filename} exists; --force overwrites it") from None
    except (getopt.GetoptError, ValueError, OSError) as cause:
        raise UsageError(f"{cause}; see %%warptop?") from None


def _execute(shell: Any, cell: str) -> Any:
    """As %%time does, so that an error is this cell's error, and a last expression its result."""
    source = shell.transform_cell(cell)
    name = shell.compile.cache(source, shell.displayhook.prompt_count, raw_code=cell)
    tree = shell.transform_ast(shell.compile.ast_parse(source, name))
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    exec(shell.compile(tree, name, "exec"), shell.user_global_ns, shell.user_ns)
    if last is None:
        return None
    code = shell.compile(ast.Expression(last.value), name, "eval")
    return eval(code, shell.user_global_ns, shell.user_ns)


def _name_cells(shell: Any, summary: Summary) -> None:
    """As tracebacks do, since a cell's file is named after its hash. IPython 7 cannot."""
    name_of = getattr(shell.compile, "format_code_name", None)
    if name_of and (stacks := summary.stacks):
        for place in (*stacks.idle_places, *stacks.worker_places, *stacks.last_places):
            if cell := name_of(place.file):
                place.file = " ".join(cell)


@contextmanager
def _plotted(tracker: Tracker, output: DisplayHandle) -> Iterator[None]:
    done = threading.Event()

    def forms() -> dict[str, str]:
        timeline = with_timeline(tracker.summary())["timeline"]
        page = {"title": "Measuring GPU use...", "timeline": timeline}
        return {"text/plain": draw(page, TEXT), "text/html": draw(page, HTML)}

    def redraw() -> None:
        while not done.wait(_REDRAW_PERIOD):
            output.update(forms(), raw=True)

    output.display(forms(), raw=True)
    painter = threading.Thread(target=redraw, name="warptop-plot", daemon=True)
    painter.start()
    try:
        yield
    finally:
        done.set()
        painter.join()


def register(shell: Any) -> None:
    def warptop(line: str, cell: str) -> Any:
        """Measures the GPU use of a cell, and of the processes that the kernel has started.

            %%warptop [NAME] [-d SECONDS] [-o FILE] [--force] [--why]

        NAME is a variable for the summary, -d the time between samples, and -o a file to record to,
        which only --force overwrites. --why shows where the time went while the GPU was idle.
        """
        tracker, name = _parse(line)
        output = DisplayHandle()
        is_live = hasattr(shell, "kernel")  # a terminal cannot redraw
        try:
            with _plotted(tracker, output) if is_live else nullcontext():
                return _execute(shell, cell)
        finally:
            tracker.stop()
            summary = tracker.summary()
            _name_cells(shell, summary)
            (output.update if is_live else output.display)(summary)
            if name:
                shell.user_ns[name] = summary

    obey_semicolon = getattr(magic, "output_can_be_silenced", None)  # IPython 7 lacks it
    shell.register_magic_function(obey_semicolon(warptop) if obey_semicolon else warptop, "cell")
