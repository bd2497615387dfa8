"""Reads when each recording starts from its path, and from the sidecar where there is one."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import median
from zoneinfo import ZoneInfo

from camsift.archive.layouts.matching import Footage
from camsift.errors import UsageError
from camsift.store.location import Location

_SIDECAR_TIME = re.compile(rb"<(Start|Stop)Time>\s*([-\d]{10}T[\d:.]+)Z?\s*<")
_MAX_WRITING_S = 2 * 3600


def wall_time(fields: dict[str, str]) -> datetime | None:
    """The date and time as written, with its zone if any. Raises ValueError if there is no such time."""
    microsecond = int(fields.get("fraction", "").ljust(6, "0"))
    if "epoch" in fields:
        return datetime.fromtimestamp(int(fields["epoch"]), UTC).replace(microsecond=microsecond)
    if "year" not in fields:
        return None
    year = int(fields["year"]) + (2000 if len(fields["year"]) == 2 else 0)
    if not 1970 <= year < 2200:
        raise ValueError(f"no footage is from {year}")
    if "month" in fields:
        month, day = int(fields["month"]), int(fields["day"])
    else:  # Until the order is known, any order that makes a date will do.
        month, day = sorted([int(fields["first"]), int(fields["second"])])
    hour, minute, second = (int(fields.get(part, 0)) for part in ("hour", "minute", "sec"))
    if "meridiem" in fields and hour <= 12:
        hour = hour % 12 + (12 if fields["meridiem"].lower() == "pm" else 0)
    zone = datetime.strptime(fields["zone"].upper(), "%z").tzinfo if "zone" in fields else None
    return datetime(year, month, day, hour, minute, second, microsecond, zone)


def resolve_date_order(footage: Sequence[Footage], order: str | None) -> None:
    """Decides between day and month, by the setting or else by any date that reads only one way."""
    dated = [(int(i.fields["first"]), int(i.fields["second"]), i) for i in footage if "first" in i.fields]
    evidence = {
        "day-first" if first > 12 else "month-first": item.file
        for first, second, item in dated
        if max(first, second) > 12
    }
    if order is None and len(evidence) == 1:
        (order,) = evidence
    if against := [file for shown, file in evidence.items() if shown != order]:
        raise UsageError(
            f"The date in {against[0]} is not in the order of archive.date_order or of the other names. "
            "Correct the setting, or give each recorder's folder in a run of its own."
        )
    for first, second, item in dated:
        if order is None and first != second:
            raise UsageError(
                f"Cannot tell the day from the month in {item.file}: "
                'set archive.date_order to "day-first" or "month-first".'
            )
        day, month = (first, second) if order == "day-first" else (second, first)
        item.fields.update(day=str(day), month=str(month))


def set_times(footage: Sequence[Footage], root: Location, zone: ZoneInfo, notes: list[str]) -> None:
    """Sets each one's start and end in UTC. Their cameras must be known."""
    repeated = defaultdict(list)
    for item in footage:
        wall = wall_time(item.fields)
        if wall is None or not item.fields.keys() & {"hour", "epoch"}:
            continue
        if wall.tzinfo is None:
            wall = wall.replace(tzinfo=UTC if item.layout.clock == "utc" else zone)
        if item.fields.get("dst") == "" and _repeats_after(wall):
            wall = wall.replace(fold=1)
        item.start = wall.astimezone(UTC)
        if "dst" not in item.fields and (shift := _repeats_after(wall)):
            repeated[item.camera, wall.date(), shift].append(item)
    with ThreadPoolExecutor(16 if root.is_remote else 1) as pool:
        with_sidecar = [item for item in footage if item.layout.clock == "sidecar"]
        timed = set(pool.map(lambda item: _read_sidecar(item, root), with_sidecar))
    for (camera, day, shift), items in repeated.items():
        others = [item for item in footage if item.camera == camera and item.start]
        items = [item for item in items if item.file not in timed]
        if items and not _place_repeated_hour(items, others, shift):
            notes.append(
                f"Neither names nor modification times show which of {camera}'s files are from the hour that "
                f"repeats on {day}: all are kept, and placed in its first pass."
            )
    for item in footage:
        if item.start and "end" in item.fields:
            item.end = _named_end(item.start, item.fields, zone)


def _repeats_after(wall: datetime) -> timedelta:
    """How much later the clocks show this time again; zero when they do not."""
    return max(timedelta(0), wall.replace(fold=1).astimezone(UTC) - wall.astimezone(UTC))


def _place_repeated_hour(items: list[Footage], camera: list[Footage], shift: timedelta) -> bool:
    """Moves the files of the hour's second pass, by when they were written. False if that is no guide."""

    def start_s(item: Footage) -> float:
        return item.start.timestamp() if item.start else 0.0

    def lag_s(item: Footage) -> float:
        return item.entry.modified - start_s(item)

    shift_s = shift.total_seconds()
    if all(0 <= lag_s(item) < shift_s + _MAX_WRITING_S for item in items):
        doubtful = {item.file for item in items}
        certain = sorted((item for item in camera if item.file not in doubtful), key=start_s)
        middle = bisect(certain, start_s(items[0]), key=start_s)
        lags = [lag_s(item) for item in certain[max(0, middle - 5) : middle + 5]]
        usual_lag_s = median([lag for lag in lags if 0 <= lag < _MAX_WRITING_S] or [shift_s / 2])
        second_pass = [item for item in items if lag_s(item) >= usual_lag_s + shift_s / 2]
    else:  # A copy has new modification times, but often in the old order.
        written = sorted(items, key=lambda item: (item.entry.modified, start_s(item)))
        steps_back = [i + 1 for i, (a, b) in enumerate(pairwise(written)) if start_s(b) <= start_s(a)]
        if len(steps_back) != 1:
            return False
        second_pass = written[steps_back[0] :]
    for item in second_pass:
        item.start = item.start and item.start + shift
    return True


def _read_sidecar(item: Footage, root: Location) -> str | None:
    """Takes the times from an Axis XML sidecar, and returns the video's path if it had them."""
    with suppress(FileNotFoundError, ValueError):
        text = (root / (item.file.rpartition(".")[0] + ".xml")).read()
        times = {
            tag: datetime.fromisoformat(time.decode() + "Z") for tag, time in _SIDECAR_TIME.findall(text)
        }
        if b"Start" in times:
            item.start, item.end = times[b"Start"], times.get(b"Stop")
            return item.file
    return None


def _named_end(start: datetime, fields: dict[str, str], zone: ZoneInfo) -> datetime | None:
    local = start.astimezone(zone)
    digits = fields.get("end_date", f"{local:%Y%m%d}") + "T" + fields["end"].replace(".", "")
    try:
        wall = datetime.fromisoformat(digits).replace(tzinfo=zone)
    except ValueError:
        return None
    ends = [end.astimezone(UTC) for end in (wall, wall.replace(fold=1), wall + timedelta(days=1))]
    # Recorders name an open file's end as its start, or as zeros.
    latest = start + timedelta(days=2 if "end_date" in fields else 0.25)
    return next((end for end in ends if start < end < latest and end - start != timedelta(days=1)), None)
