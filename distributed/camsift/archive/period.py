"""`--since` and `--until`: what they mean, and which recordings fall between them."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from camsift.archive.recording import Recording
from camsift.durations import parse_duration
from camsift.errors import UsageError

_LONGEST_USUAL_FILE = timedelta(minutes=65)


def parse_moment(
    text: str, timezone: str, *, is_until: bool = False, now: datetime | None = None, option: str = ""
) -> datetime:
    """A date, a date and time, or a time ago, in UTC. `--until` a date includes that day."""
    text = text.strip()
    try:
        if (ago_s := parse_duration(text)) is not None:
            return (now or datetime.now(UTC)) - timedelta(seconds=ago_s)
        moment = datetime.fromisoformat(text)
        if is_until and len(text) <= len("2024-01-31"):
            moment += timedelta(days=1)
        return moment.replace(tzinfo=moment.tzinfo or ZoneInfo(timezone)).astimezone(UTC)
    except ValueError, OverflowError:
        raise UsageError(
            f"{option or ('--until' if is_until else '--since')} {text!r} is not a time: "
            "give one such as 2024-01-31, '2024-01-31 18:30', 24h or 7d."
        ) from None


def falls_between(
    recording: Recording, since: datetime | None, until: datetime | None, zone: ZoneInfo
) -> bool:
    first, last = _known_span(recording, zone)
    return (until is None or first < until) and (since is None or first >= since or last > since)


def _known_span(recording: Recording, zone: ZoneInfo) -> tuple[datetime, datetime]:
    modified = datetime.fromtimestamp(recording.modified, UTC)
    if start := recording.start:
        closed_then = start < modified < start + _LONGEST_USUAL_FILE
        return start, recording.end or (modified if closed_then else start)
    if recording.day and not _midnight(recording.day, zone) <= modified < _midnight(recording.day, zone, 1):
        return _midnight(recording.day, zone), _midnight(recording.day, zone, 1)
    return modified, modified


def _midnight(day: date, zone: ZoneInfo, days_later: int = 0) -> datetime:
    return datetime.combine(day + timedelta(days=days_later), time(), zone)
