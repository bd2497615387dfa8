"""Numbers, durations and dates as people and spreadsheets write them.

Each parser raises ValueError with the fix when a value is wrong or could be read in two ways.
"""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser, tz

_SPACES = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
_PLAIN = {mark: re.compile(rf"\d+(?:[{mark}]\d*)?|[{mark}]\d+") for mark in ".,"}
_GROUPED = {
    mark: re.compile(rf"[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+(?:[{mark}]\d+)?") for mark, group in (".,", ",.")
}
_DURATION = re.compile(r"(\d+):([0-5]\d):([0-5]\d(?:[.,]\d+)?)")
_MOMENT = re.compile(
    r"(?P<date>.*?\d)(?:T|,?\s+(?:at\s+)?|_)(?P<hour>\d\d?)[:.](?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?\s*(?:(?P<half>[ap])\.?m\.?)?"
    r"\s*(?P<utc>Z|UTC|GMT)?(?:(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?)?",
    re.I,
)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?!\d)")


def _readings(text: str) -> dict[str, float]:
    """The number's value under each decimal mark that it can be read with."""
    text = _SPACES.sub("", text.removeprefix("+"))
    return {
        mark: float(text.replace(group, "").replace(mark, "."))
        for mark, group in (".,", ",.")
        if len(text) < 20 and (_PLAIN[mark].fullmatch(text) or _GROUPED[mark].fullmatch(text))
    }


def decimal_mark(values: Iterable[str]) -> str | None:
    """The mark that a file's values show it to use, if they agree."""
    marks = {next(iter(readings)) for readings in map(_readings, values) if len(readings) == 1}
    return marks.pop() if len(marks) == 1 else None


def parse_frame(text: str, mark: str | None) -> int:
    whole = {key: value for key, value in _readings(text).items() if value.is_integer()}
    if not whole:
        raise ValueError("is not a frame number: give a whole number, counted from 0")
    return int(_choose(whole, mark))


def parse_seconds(text: str, mark: str | None) -> float:
    if duration := _DURATION.fullmatch(text):
        return int(duration[1]) * 3600 + int(duration[2]) * 60 + float(duration[3].replace(",", "."))
    if short := re.fullmatch(r"(\d+):([0-5]\d)([.,]\d+)?", text):
        if short[3]:
            return int(short[1]) * 60 + float(short[2] + short[3].replace(",", "."))
        raise ValueError(f"could be minutes or hours: write 0:{text.zfill(5)} or {text}:00")
    if readings := _readings(re.sub(r"\s*(s|sec)$", "", text)):
        return _choose(readings, mark)
    raise ValueError("is not a time: give seconds, h:mm:ss, or a date and time such as 2024-01-31 18:30:05")


def _choose(readings: dict[str, float], mark: str | None) -> float:
    if len(values := set(readings.values())) == 1:
        return values.pop()
    if mark is None:
        low, high = sorted(values)
        raise ValueError(f"could be {low:g} or {high:g}: write {low:.4f} or {high:.0f}")
    return readings[mark]


def is_moment(text: str) -> bool:
    return bool(_MOMENT.fullmatch(text))


def day_comes_first(values: Iterable[str]) -> bool | None:
    """What a file's dates show of their order, if they agree."""
    pairs = [(int(found[1]), int(found[2])) for found in map(_YEAR_LAST.match, values) if found]
    orders = {first > 12 for first, second in pairs if max(first, second) > 12}
    return orders.pop() if len(orders) == 1 else None


def parse_moment(text: str, zone: ZoneInfo, day_first: bool | None) -> datetime:
    """A date and time of day, in UTC."""
    parts = _MOMENT.fullmatch(text)
    if parts is None:
        raise ValueError("is not a date and time: write it as 2024-01-31 18:30:05")
    if parts["second"] is None and not re.match(r"\d{4}-", text):
        raise ValueError(
            "has no seconds, which spreadsheets drop on saving: format it as yyyy-mm-dd hh:mm:ss"
        )
    day = _parse_date(parts["date"], day_first)
    hour = int(parts["hour"])
    if parts["half"] and hour <= 12:
        hour = hour % 12 + (12 if parts["half"].lower() == "p" else 0)
    try:
        microsecond = int((parts["fraction"] or "").ljust(6, "0")[:6])
        clock = time(hour, int(parts["minute"]), int(parts["second"] or 0), microsecond)
        moment = datetime.combine(day, clock, _stated_zone(parts) or zone)
    except ValueError:
        raise ValueError("is not a time of day: correct it") from None
    if not tz.datetime_exists(moment):
        raise ValueError(f"was skipped when the clocks changed in {zone.key}: correct it")
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise ValueError(
            f"came twice in {zone.key}: add its offset, {moment:%z} or {moment.replace(fold=1):%z}"
        )
    return moment.astimezone(UTC)


def _stated_zone(parts: re.Match[str]) -> tzinfo | None:
    if parts["sign"]:
        offset = timedelta(hours=int(parts["hours"]), minutes=int(parts["minutes"] or 0))
        return timezone(-offset if parts["sign"] == "-" else offset)
    return UTC if parts["utc"] else None


def _parse_date(text: str, day_first: bool | None) -> date:
    year = month = day = 0
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day = (int(part) for part in found.groups() if part)
    elif found := _YEAR_LAST.fullmatch(text):
        month, day, year = map(int, found.groups())
        if day_first is None and day != month:
            raise ValueError("could be day first or month first: write dates as 2024-01-31")
        year += 2000 if year < 100 else 0
        month, day = (day, month) if day_first else (month, day)
    try:
        if not found and re.search("[a-z]{3}", text, re.I):
            # Two defaults, which differ in every part, show whether the text gives them all.
            (named,) = {parser.parse(text, default=datetime(2000 + i, i, i), dayfirst=True) for i in (1, 3)}
            year, month, day = named.year, named.month, named.day
        return date(year if 1970 <= year < 2200 else 0, month, day)
    except ValueError, OverflowError:
        raise ValueError("has no valid date: write it as 2024-01-31") from None
