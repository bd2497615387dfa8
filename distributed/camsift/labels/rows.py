"""Turns the rows of a labels file into labels."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Literal
from zoneinfo import ZoneInfo

from camsift.errors import UsageError
from camsift.labels import spellings
from camsift.labels.spreadsheet import Row, read_table

Unit = Literal["frame", "second", "epoch"]

_HEADINGS = {
    "file": "file filename file_name path file_path video clip",
    "camera": "camera camera_name cam",
    "date": "date day",
    "first_frame": "first_frame start_frame from_frame frame_start firstframe",
    "last_frame": "last_frame end_frame to_frame frame_end lastframe",
    "start": "start start_s start_sec start_seconds start_time start_time_s starttime starts begin from",
    "end": "end end_s end_sec end_seconds end_time end_time_s endtime ends stop to until",
}
_COLUMNS = {heading: column for column, headings in _HEADINGS.items() for heading in headings.split()}
_RANGES = (("first_frame", "last_frame"), ("start", "end"))


@dataclass(frozen=True)
class Span:
    """An anomalous range, with both ends included. Epoch is wall-clock time, in seconds since 1970."""

    unit: Unit
    first: float
    last: float


@dataclass(frozen=True)
class Label:
    line: int
    file: str | None
    camera: str | None
    span: Span | None
    """None marks the file as normal, or the camera as normal outside its other labels."""


def label_error(line: int, message: str) -> UsageError:
    return UsageError(f"Labels, line {line}: {message}")


def read_labels(text: str, timezone: str) -> list[Label]:
    """`timezone` is the zone of wall-clock times that state none."""
    table = read_table(
        text, "Labels", _COLUMNS, _is_header, "file,first_frame,last_frame` or `file,start,end"
    )
    if not table.rows:
        raise UsageError("Labels: there are no rows under the header.")
    values = [
        row.cells[column] for row in table.rows for pair in _RANGES for column in pair if column in row.cells
    ]
    mark = spellings.decimal_mark(values)
    dates = [row.cells.get("date", "") for row in table.rows]
    moment = partial(
        spellings.parse_moment, zone=ZoneInfo(timezone), day_first=spellings.day_comes_first(values + dates)
    )

    def seconds(text: str) -> float:
        # Where commas part the columns, a point is a decimal point.
        return spellings.parse_seconds(
            text, mark or ("." if table.delimiter == "," and "," not in text else None)
        )

    labels = []
    for row in table.rows:
        span = _span(row, partial(spellings.parse_frame, mark=mark), seconds, moment)
        label = Label(row.line, row.cells.get("file"), row.cells.get("camera"), span)
        if label.file is None and not (span.unit == "epoch" if span else label.camera):
            raise label_error(
                row.line, "it names no file, so its times must be written as 2024-01-31 18:30:05."
            )
        labels.append(label)
    return labels


def _is_header(columns: Collection[str]) -> bool:
    return any(first in columns and last in columns for first, last in _RANGES)


def _span(
    row: Row, frame: Callable[[str], int], seconds: Callable[[str], float], moment: Callable[[str], datetime]
) -> Span | None:
    """Frames are the most exact, so they win where a row has times too."""
    given = next((pair for pair in _RANGES if row.cells.keys() & pair), None)
    if given is None:
        return None
    for column in given:
        if column not in row.cells:
            raise label_error(row.line, f"{column} is empty. Give both ends, or neither for a normal file.")
    texts = [row.cells[column] for column in given]
    unit: Unit
    parse: Callable[[str], float]
    if given[0] == "first_frame":
        unit, parse = "frame", frame
    elif "date" in row.cells and all(":" in text for text in texts):
        texts = [text if spellings.is_moment(text) else f"{row.cells['date']} {text}" for text in texts]
        unit, parse = "epoch", lambda text: moment(text).timestamp()
    elif any(map(spellings.is_moment, texts)):
        unit, parse = "epoch", lambda text: moment(text).timestamp()
    else:
        unit, parse = "second", seconds
    ends = []
    for column, text in zip(given, texts, strict=True):
        try:
            ends.append(parse(text))
        except ValueError as error:
            raise label_error(row.line, f"{column} {text!r} {error}.") from None
    if ends[0] > ends[1]:
        raise label_error(row.line, f"the range ends ({texts[1]}) before it starts ({texts[0]}). Correct it.")
    return Span(unit, *ends)
