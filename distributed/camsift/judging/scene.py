"""Makes events of what the whole picture showed: a fault, a change of light, or a view that is not usual."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, zip_longest

from camsift.judging.constants import SCENE_JOIN_S, USUAL_AFTER_S, USUAL_VISITS

REASONS = {
    "covered": "the camera is covered, or shows nothing",
    "blurred": "the picture is blurred",
    "moved": "the camera has been moved",
    "frozen": "the picture is frozen",
    "new_light": "light that is not usual for this camera",
    "light_change": "the light of the whole scene changed",
}
LIGHTING = ("new_light", "light_change")
SCORES = {"camera": 1.0, "lighting": 0.1}
ANY_USUAL = ""
"""Stands for a view that was shown often enough in one day to be usual by that alone."""


@dataclass(frozen=True)
class Showing:
    """A stretch of footage in one view and one condition."""

    begin: float
    end: float
    """In seconds, on a clock that recordings share only if their times are known."""
    seconds: float
    """Of footage, which is less than its length where the recorder paused."""
    file: str
    start_s: float
    view: str
    """`AIM.LIGHT`."""
    condition: str
    """Empty while objects were judged."""

    @property
    def kind(self) -> str:
        return "lighting" if self.condition in LIGHTING else "camera"


def compacted(showings: Sequence[Showing]) -> list[Showing]:
    """One day's showings, in order, as few as can be without changing its events."""
    visits = Counter(view for view, _ in groupby(own.view for own in showings if not own.condition))
    kept, before = [], None
    runs = [list(run) for _, run in groupby(showings, lambda own: bool(own.condition))]
    for run, following in zip_longest(runs, runs[1:]):
        views = {before, following[0].view if following else None}
        # The jolt between two views of a tour is no change of light.
        is_touring = sum(visits[view] >= USUAL_VISITS for view in views if view) == 2
        kept += [
            replace(own, view=ANY_USUAL) if own.condition or visits[own.view] >= USUAL_VISITS else own
            for own in run
            if not (is_touring and own.condition == "light_change")
        ]
        before = run[-1].view
    return _joined(kept)


def scene_events(showings: Sequence[Showing]) -> list[Showing]:
    """One for each fault or unusual view, for as long as it lasted. `showings` are a history's, in order."""
    events: list[Showing] = []
    sound_s = 0.0
    for own in _with_unusual_views(showings):
        if not own.condition:
            sound_s += own.seconds
            continue
        last = events[-1] if events else None
        is_near = last and (
            own.begin - last.end <= SCENE_JOIN_S
            or (not sound_s and own.condition == last.condition != "light_change")
        )
        if last and is_near:
            condition = min(
                last.condition, own.condition, key=lambda name: (name in LIGHTING, name == "light_change")
            )
            events[-1] = replace(
                last, end=max(own.end, last.end), seconds=last.seconds + own.seconds, condition=condition
            )
        else:
            events.append(own)
        sound_s = 0.0
    return events


def _with_unusual_views(showings: Sequence[Showing]) -> Iterator[Showing]:
    """A view is usual if it was the first, if the camera keeps coming back, or once it has stayed a day."""
    judged = [own.view for own in showings if not own.condition]
    visits = Counter(view for view, _ in groupby(judged))
    usual = {ANY_USUAL, *judged[:1], *(view for view in visits if visits[view] >= USUAL_VISITS)}
    visiting, since = None, 0.0
    for own in showings:
        if not own.condition and own.view != visiting:
            visiting, since = own.view, own.begin
        if own.condition or own.view in usual:
            yield own
            continue
        is_moved = not any(view.partition(".")[0] == own.view.partition(".")[0] for view in usual)
        end = min(own.end, since + USUAL_AFTER_S)
        if end > own.begin:
            yield replace(own, end=end, condition="moved" if is_moved else "new_light")
        if end < own.end:
            usual.add(own.view)


def _joined(showings: Iterable[Showing]) -> list[Showing]:
    joined = []
    for (_, condition), group in groupby(showings, lambda own: (own.view, own.condition)):
        run = list(group)
        # Changes of light in separate clips are separate, though no footage lies between them.
        for part in [[own] for own in run] if condition == "light_change" else [run]:
            joined.append(replace(part[0], end=part[-1].end, seconds=sum(own.seconds for own in part)))
    return joined
