"""How a check ends, and the list of all that have."""

from __future__ import annotations

import traceback
from typing import Callable, NamedTuple

PASSED, FAILED, UNJUDGED = "passed", "failed", "could not be judged"


class Verdict(Exception):
    """Ends a check. The reason goes into the archive, so it must name nobody.

    The aside, such as a program's error message, is only shown on the screen.
    """

    outcome = ""

    def __init__(self, reason: str, aside: str = "") -> None:
        super().__init__(reason)
        self.reason, self.aside = reason, aside


class Failure(Verdict):
    outcome = FAILED


class Unjudged(Verdict):
    outcome = UNJUDGED


def expect(holds: bool, reason: str, aside: str = "") -> str:
    """The reason states what was seen, so it serves a pass and a failure alike."""
    if not holds:
        raise Failure(reason, aside)
    return reason


class Result(NamedTuple):
    stage: str
    check: str
    outcome: str
    reason: str

    def __str__(self) -> str:
        return f"{self.stage}: {self.check}: {self.outcome}: {self.reason}"


def verdict_of(error: Exception) -> Verdict:
    """Output that the checker did not foresee is a failure too, and the other checks go on."""
    if isinstance(error, Verdict):
        return error
    place = traceback.extract_tb(error.__traceback__)[-1]
    return Failure(f"the checker met a {type(error).__name__} in {place.name}", str(error))


class Results:
    def __init__(self) -> None:
        self.all: list[Result] = []

    def add(self, result: Result, aside: str = "") -> None:
        self.all.append(result)
        print(result, flush=True)
        for line in aside.strip().splitlines()[-6:]:
            print(f"    {line}", flush=True)

    def judge(self, stage: str, name: str, check: Callable[[], str]) -> None:
        """A check passes by returning its reason."""
        try:
            result, aside = Result(stage, name, PASSED, check()), ""
        except Exception as error:
            verdict = verdict_of(error)
            result, aside = Result(stage, name, verdict.outcome, verdict.reason), verdict.aside
        self.add(result, aside)

    def count(self, outcome: str) -> int:
        return sum(result.outcome == outcome for result in self.all)

    def tally(self) -> str:
        return ", ".join(f"{self.count(each)} {each}" for each in (PASSED, FAILED, UNJUDGED))
