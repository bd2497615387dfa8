"""Links parts into whole objects for a camera that may have several views."""

import numpy as np

from camsift.judging.conditions import Views
from camsift.judging.movers import Movers
from camsift.vision.config import VisionConfig
from camsift.vision.linking import BOX, NO_TRACK, Linked, UsualSize, link


def link_in_views(
    movers: Movers,
    view: np.ndarray,
    views: Views,
    sizes: list[UsualSize],
    size: tuple[int, int],
    vision: VisionConfig,
) -> Linked:
    """Links the parts of each of the camera's aims by themselves."""
    parts, time_s = movers.objects, movers.time_s
    if vision.objects != "foreground":
        return _as_given(parts, time_s)
    track, boxes = np.full(len(parts), NO_TRACK), [np.zeros(0, BOX)]
    first = 0
    for aim in np.unique(views.aims[view]):
        chosen = views.aims[view] == aim
        linked = link(parts[chosen], time_s[chosen], sizes[np.bincount(view[chosen]).argmax()], size)
        track[chosen] = np.where(linked.track == NO_TRACK, NO_TRACK, linked.track + first)
        boxes.append(linked.boxes.copy())
        boxes[-1]["track"] += first
        first += linked.count
    return Linked(track, np.concatenate(boxes))


def _as_given(parts: np.ndarray, time_s: np.ndarray) -> Linked:
    """A pretrained detector's boxes, and whole frames, are whole objects already."""
    track, boxes = np.unique(parts["track"], return_inverse=True)[1], np.zeros(len(parts), BOX)
    boxes["track"], boxes["time_s"] = track, time_s
    for corner in ("x0", "y0", "x1", "y1"):
        boxes[corner] = parts[corner]
    return Linked(track, boxes[np.argsort(track, kind="stable")])
