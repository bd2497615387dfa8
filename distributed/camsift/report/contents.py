"""What a report says, as plain data. The page, `events.csv` and MLflow's pictures are all made from it."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from camsift.labels.marks import Mark

Box = tuple[int, int, int, int]
"""x0, y0, x1, y1 in source pixels."""
GapKind = Literal["unjudged", "missing", "damaged"]
SEEN = "."


class Clip(BaseModel):
    name: str
    track: list[tuple[float, int, int, int, int]]
    """Seconds into the clip, and the object's box then."""


class Event(BaseModel):
    id: str
    camera: str
    kind: str
    score: float
    reason: str
    file: str
    start_s: float
    duration_s: float
    time: datetime | None
    """In the report's zone."""
    at: float
    """Where it begins on its camera's lane."""
    box: Box | None
    size: tuple[int, int]
    thumbnail: str | None = None
    clip: Clip | None = None
    no_clip: str = ""
    """Why there is none."""
    mark: Mark | None = None
    per_day: float | None = None
    group: str | None = None
    """Shared by the recurring events that are alike."""


class Gap(BaseModel):
    kind: GapKind
    begin: float
    end: float


class Timeline(BaseModel):
    """A camera's timeline, in equal bins."""

    begin: float
    end: float
    is_timed: bool
    """Whether places on it are seconds since the epoch, rather than into its files laid end to end."""
    scores: list[float]
    """The highest in each bin."""
    states: str
    """For each bin, `SEEN` or the first letter of the kind of gap that touches it."""
    ticks: list[tuple[float, str]]
    judged_s: float
    unseen_s: dict[GapKind, float]
    longest_gaps: list[Gap]


class CameraReport(BaseModel):
    name: str
    error: str | None = None
    note: str = ""
    alarm: float = 1.0
    files: int = 0
    left_files: int = 0
    damaged_files: int = 0
    damage: dict[str, str] = {}
    """Some of those files, with what is wrong."""
    recorded_before: bool = False
    last_footage: datetime | None = None
    lane: Timeline | None = None
    normal: str | None = None
    """The picture of what it has learned."""

    @property
    def judged_s(self) -> float:
        return self.lane.judged_s if self.lane else 0.0

    @property
    def unseen_s(self) -> float:
        return sum(self.lane.unseen_s.values()) if self.lane else 0.0

    @property
    def is_silent(self) -> bool:
        return self.recorded_before and not (self.files or self.left_files or self.error)


class Report(BaseModel):
    night: str | None
    """The run that brought the footage. None for a range of time."""
    scored: datetime
    checked: datetime | None = None
    """When a later run last looked, and found no new footage."""
    expected_s: float = 0.0
    """How long a span of footage the night before gives reason to expect."""
    period: str = ""
    """The range that was asked for."""
    timezone: str
    archive: str
    notes: list[str]
    cameras: list[CameraReport]
    events: list[Event]
    """The highest ranked first."""

    @property
    def listed_events(self) -> list[Event]:
        """Those that an operator is asked to review. The recurring ones are folded away below them."""
        return [event for event in self.events if event.kind != "recurring"]

    @property
    def span(self) -> tuple[float, float] | None:
        """Of the footage whose times are known."""
        lanes = [camera.lane for camera in self.cameras if camera.lane and camera.lane.is_timed]
        return (min(lane.begin for lane in lanes), max(lane.end for lane in lanes)) if lanes else None

    @property
    def span_s(self) -> float:
        return self.span[1] - self.span[0] if self.span else 0.0

    @property
    def media(self) -> set[str]:
        names = [camera.normal for camera in self.cameras] + [event.thumbnail for event in self.events]
        return {name for name in names if name} | {event.clip.name for event in self.events if event.clip}
