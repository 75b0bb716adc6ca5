"""The base of every object that is read from the library's JSON."""

from __future__ import annotations

from typing import Any, ClassVar


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value


class Record:
    """An object whose attributes are the keys of its JSON. What is unknown is None."""

    _lists: ClassVar[dict[str, type[Record]]] = {}  # the keys that hold other records
    _headline: ClassVar[tuple[str, ...]] = ()  # the keys in its repr

    def __init__(self, data: dict[str, Any]) -> None:
        """Takes over a dict such as to_dict gives."""
        self.__dict__ = self._typed(data) if self._lists else data

    def _typed(self, data: dict[str, Any]) -> dict[str, Any]:
        for key, kind in self._lists.items():
            if key in data:
                data[key] = [kind(item) for item in data[key]]
        return data

    def _contents(self) -> dict[str, Any]:
        return vars(self)

    def to_dict(self) -> dict[str, Any]:
        """A copy made of dicts, lists and plain values, as the warptop program prints it."""
        return {key: _plain(value) for key, value in self._contents().items()}

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other._contents() == self._contents()

    def __repr__(self) -> str:
        shown = (f"{key}={getattr(self, key)!r}" for key in self._headline or vars(self))
        return f"{type(self).__name__}({', '.join(shown)})"
