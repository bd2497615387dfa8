"""An operator's marks on events. They say nothing of events or footage that nobody reviewed."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from camsift.errors import UsageError
from camsift.labels.spreadsheet import read_table

Mark = Literal["real", "false"]

_COLUMNS = {
    "event_id": "event_id",
    "eventid": "event_id",
    "id": "event_id",
    "mark": "mark",
    "verdict": "mark",
}
_WORDS: dict[Mark | None, tuple[str, ...]] = {
    "real": ("real", "true", "yes", "y", "1"),
    "false": ("false", "false alarm", "no", "n", "0"),
    None: ("unreviewed",),
}
_MEANINGS = {word: mark for mark, words in _WORDS.items() for word in words}


@dataclass(frozen=True)
class Tally:
    real: int = 0
    false: int = 0

    @classmethod
    def of(cls, marks: Iterable[Mark | None]) -> Tally:
        given = list(marks)
        return cls(given.count("real"), given.count("false"))

    def __add__(self, other: Tally) -> Tally:
        return Tally(self.real + other.real, self.false + other.false)

    @property
    def reviewed(self) -> int:
        return self.real + self.false

    @property
    def precision(self) -> float | None:
        return self.real / self.reviewed if self.reviewed else None


def read_marks(text: str) -> dict[str, Mark | None]:
    """By event id. None takes an earlier mark back; a row whose mark is empty says nothing."""
    table = read_table(text, "Marks", _COLUMNS, lambda columns: len(columns) == 2, "event_id,mark")
    marks: dict[str, Mark | None] = {}
    for row in table.rows:
        if "mark" not in row.cells:
            continue
        where, word = f"Marks, line {row.line}", " ".join(row.cells["mark"].lower().split())
        if "event_id" not in row.cells:
            raise UsageError(f"{where}: there is a mark but no event_id.")
        if word not in _MEANINGS:
            raise UsageError(
                f"{where}: {row.cells['mark']!r} is not a mark. Write real or false, or nothing."
            )
        event = row.cells["event_id"].lower()
        if marks.setdefault(event, _MEANINGS[word]) != _MEANINGS[word]:
            raise UsageError(f"{where}: event {event} is marked otherwise above. Keep one of the rows.")
    return marks
