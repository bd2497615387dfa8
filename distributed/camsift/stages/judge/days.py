"""Sorts a camera's measured files into days, and puts them on one clock."""

import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from camsift.archive.numbering import natural_key
from camsift.store.commits import key_of
from camsift.store.layout import CameraStore
from camsift.store.ledger import Coverage, Ledger
from camsift.store.tracks import UNDATED

APART_S = 7 * 86_400
"""Recordings whose names give no time lie this far apart on the clock, so nothing joins across them."""
ACROSS_MIDNIGHT_S = 3600
"""How far into the neighbouring days a track is followed."""


@dataclass(frozen=True)
class Placed:
    row: Coverage
    begin: float
    """On the camera's clock: seconds since 1970 if its name gives the time, and else below 0."""
    elapsed_s: float
    """What its hours are counted by: since 1970 if its time is known, and else through the day's files."""

    @property
    def end(self) -> float:
        return self.begin + self.row.duration_s

    def time_at(self, offset_s: float) -> datetime | None:
        return self.row.start_time and self.row.start_time + timedelta(seconds=offset_s)


@dataclass(frozen=True)
class Day:
    """The files that begin on one local date, or all those whose time is unknown."""

    name: str
    files: list[Placed]
    neighbours: list[Placed]
    """Of the days before and after, since a track or a file may cross midnight."""

    @property
    def key(self) -> str:
        return key_of([(own.row.file, own.row.shards, own.begin) for own in (*self.files, *self.neighbours)])

    def footage(self) -> dict[str, float]:
        """How much history it is. Footage with no known time is counted off in hours and days."""
        hours = {
            hour
            for own in self.files
            for hour in range(
                int(own.elapsed_s // 3600), math.ceil((own.elapsed_s + own.row.duration_s) / 3600)
            )
        }
        seconds = sum(own.row.analysed_s for own in self.files)
        return {"days": max(1, round(len(hours) / 24)), "hours": len(hours), "seconds": seconds}


def days_of(camera: CameraStore, ledger: Ledger, zone: ZoneInfo) -> list[Day]:
    """The oldest first. Files that were measured under format 1 have no tracks, and are left out."""
    measured = {name.removesuffix(".parquet") for name in camera.folder("segments").names()}
    rows = [row for row in ledger.values() if row.shards and measured.issuperset(row.shards.split())]
    by_day: dict[str, list[Placed]] = defaultdict(list)
    undated_s, begin = 0.0, 0.0
    for row in sorted((row for row in rows if not row.time_in_name), key=lambda row: natural_key(row.file)):
        elapsed_s = row.start_time.timestamp() if row.start_time else undated_s
        undated_s += 0 if row.start_time else row.duration_s
        by_day[day_of(row, zone)].append(Placed(row, (begin := begin + APART_S) - 1e12, elapsed_s))
    for row in rows:
        if row.time_in_name and row.start_time:
            by_day[day_of(row, zone)].append(Placed(row, *[row.start_time.timestamp()] * 2))

    names = sorted(by_day)
    files = [sorted(by_day[name], key=lambda own: (own.begin, own.row.file)) for name in names]
    days = []
    for index, (name, own) in enumerate(zip(names, files, strict=True)):
        first, last = own[0].begin - ACROSS_MIDNIGHT_S, own[-1].end + ACROSS_MIDNIGHT_S
        others = (other for near in files[max(index - 1, 0) : index + 2] if near is not own for other in near)
        days.append(
            Day(name, own, [other for other in others if first < other.end and 0 < other.begin < last])
        )
    return days


def day_of(row: Coverage, zone: ZoneInfo) -> str:
    return f"{row.start_time.astimezone(zone):%Y-%m-%d}" if row.start_time else UNDATED
