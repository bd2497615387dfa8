"""Joins frames into events. A frame and an event have one shape, so joining can be done in any parts."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import groupby

from camsift.intervals import clusters
from camsift.judging.cues import Cue

CAMERA_FAULTS = ("covered", "blurred", "moved", "frozen")
HOLD = 0.65
"""An event lasts for as long as the score stays above this share of the alarm level."""
LIGHTING_SCORE = 0.1
CAMERA_SCORE = 1.0
SCENE_JOIN_S = 10.0

REASONS = {
    "lingering": "stays where the scene is usually empty",
    "activity": "movement where almost nothing moves",
    "light_change": "the light of the whole scene changed",
    "new_light": "light that the camera's model has not seen, so nothing was judged",
    "covered": "the camera is covered, or shows nothing",
    "blurred": "the picture is blurred",
    "moved": "the camera has been moved",
    "frozen": "the picture is frozen",
}


@dataclass(frozen=True)
class Episode:
    kind: str
    timeline: str
    """Empty where times are wall-clock. Otherwise the file, which is joined to no other."""
    begin: float
    end: float
    file: str
    start_s: float
    score: float
    peak_file: str
    peak_s: float
    cue: str
    measure: float | None
    box: tuple[int, int, int, int] | None

    def reason(self, cues: Mapping[str, Cue]) -> str:
        words = cues[self.cue].reason if self.cue in cues else REASONS[self.cue]
        return words.format(measure=math.nan if self.measure is None else self.measure)


def join(stretches: Iterable[Episode], gap_s: float) -> list[Episode]:
    """Those of one kind that overlap or nearly meet become one, which is described by its highest."""
    joined: list[Episode] = []
    ordered = sorted(stretches, key=lambda s: (s.kind, s.timeline, s.file))
    for (kind, _), own in groupby(ordered, lambda s: (s.kind, s.timeline)):
        for group in clusters(own, lambda s: (s.begin, s.end), gap_s if kind == "anomaly" else SCENE_JOIN_S):
            peak = max(group, key=lambda s: (s.box is not None, s.score, s.cue == "new_light"))
            first, end = group[0], max(s.end for s in group)
            joined.append(replace(peak, begin=first.begin, end=end, file=first.file, start_s=first.start_s))
    return joined


def events_of(stretches: Iterable[Episode], alarm: float, gap_s: float) -> list[Episode]:
    """The events among all of a camera's stretches, the highest first."""
    joined = join(stretches, gap_s)
    faults = [s for s in joined if s.kind == "camera"]

    def is_part_of_fault(stretch: Episode) -> bool:
        return any(
            fault.timeline == stretch.timeline
            and fault.begin - SCENE_JOIN_S < stretch.end
            and stretch.begin < fault.end + SCENE_JOIN_S
            for fault in faults
        )

    events = faults + [s for s in joined if s.kind == "lighting" and not is_part_of_fault(s)]
    # A copy of a file with no time in its name gives the very same anomalies.
    anomalies = {(s.begin, s.end, s.score, s.box): s for s in reversed(joined) if s.kind == "anomaly"}
    events += [s for s in anomalies.values() if s.score >= alarm]
    return sorted(events, key=lambda s: (-s.score, s.timeline, s.begin))
