"""The time by which work must stop. Long loops ask, so that they end between two commits."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from camsift.durations import parse_duration
from camsift.errors import CamsiftError, UsageError

REPORT_S, REPORT_S_PER_CAMERA, CLOSING_S = 30.0, 3.0, 8.0
REPORT_S_PER_SHARD = 0.1
"""Each is copied into `frames` and read twice, by the driver."""
_CLOCKS = ("%H:%M", "%H:%M:%S", "%I:%M%p", "%I%p")
_due = ContextVar("due", default=math.inf)


class OutOfTimeError(CamsiftError):
    def __init__(self, message: str = "The deadline came first.") -> None:
        super().__init__(message)


def parse_deadline(given: object, timezone: str, now: datetime) -> float:
    """The next such time of day, or that long from `now`, as a timestamp. Infinite for None."""
    if given is None:
        return math.inf
    text = str(given).lower().replace(" ", "")
    if (length_s := parse_duration(text)) is not None:
        return now.timestamp() + length_s
    for clock in _CLOCKS:
        with suppress(ValueError):
            zone, at = ZoneInfo(timezone), datetime.strptime(text, clock).time()
            days = (now.astimezone(zone).date() + timedelta(days=later) for later in (0, 1))
            moments = (datetime.combine(day, at, zone).timestamp() for day in days)
            return next(moment for moment in moments if moment > now.timestamp())
    raise UsageError(f"--deadline {given} is not a time: give one such as 06:00, or a length such as 5h.")


def stopping_times(deadline: float, cameras: int) -> tuple[float, float]:
    """For learning and scoring, and then for the report's pictures and MLflow."""
    left_s = max(deadline - time.time(), 0)
    reserve_s = min(REPORT_S + REPORT_S_PER_CAMERA * cameras, left_s / 3)
    return deadline - reserve_s, deadline - min(CLOSING_S + cameras / 10, reserve_s / 2)


@contextmanager
def stopping_at(timestamp: float) -> Iterator[None]:
    token = _due.set(timestamp)
    try:
        yield
    finally:
        _due.reset(token)


def time_left_s() -> float:
    return _due.get() - time.time()


def check_time() -> None:
    if time_left_s() <= 0:
        raise OutOfTimeError
