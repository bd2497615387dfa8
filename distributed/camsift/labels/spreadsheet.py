"""Reads a table from CSV text as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass

from camsift.errors import UsageError

_DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]
    """The known columns that are not empty."""


@dataclass(frozen=True)
class Table:
    rows: list[Row]
    delimiter: str


def read_table(
    text: str,
    title: str,
    columns: Mapping[str, str],
    is_header: Callable[[Collection[str]], bool],
    example: str,
) -> Table:
    """`columns` maps each accepted heading, in snake case, to its column. `title` begins error messages."""
    headers = []
    for delimiter in _DELIMITERS:
        for line, cells in _records(text, delimiter, title, strict=False):
            names = [columns.get(_snake_case(cell)) for cell in cells]
            if is_header(set(filter(None, names))):
                headers.append((-len(set(names) - {None}), line, delimiter, cells, names))
                break
    if not headers:
        raise UsageError(f"{title}: there is no header row, such as `{example}`.")
    _, header_line, delimiter, headings, names = min(headers, key=lambda header: header[:2])
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise UsageError(f"{title}, line {header_line}: two columns give {twice[0]}. Remove one.")

    rows = []
    for line, cells in _records(text, delimiter, title, strict=True):
        if line <= header_line or cells == headings:
            continue
        if unheaded := [cell for i, cell in enumerate(cells) if cell and not any(headings[i : i + 1])]:
            raise UsageError(
                f"{title}, line {line}: {unheaded[0]!r} is under no heading. "
                f"Add one, or put quotes around any value that holds {delimiter!r}."
            )
        if known := {name: cell for name, cell in zip(names, cells, strict=False) if name and cell}:
            rows.append(Row(line, known))
    return Table(rows, delimiter)


def _records(text: str, delimiter: str, title: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Rows with the line that each starts on, less empty ones and comments."""
    stream = io.StringIO(text.removeprefix("\ufeff"), newline="")
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            # An unclosed quote swallows the rows after it.
            if strict and reader.line_num > line and _has_open_quote(text, line):
                raise csv.Error("a quote is not closed")
            if any(cells) and not cells[0].startswith("# "):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise UsageError(f"{title}, line {line}: {error}. Save the file again as CSV.") from None


def _has_open_quote(text: str, line: int) -> bool:
    return "".join(text.splitlines()[line - 1 :]).count('"') % 2 == 1


def _snake_case(heading: str) -> str:
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", heading).lower()).strip("_")
