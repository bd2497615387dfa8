"""Charts as SVG, which costs a millisecond where a plotting library costs a second to load."""

from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from camsift.report.contents import SEEN, CameraReport, Event
from camsift.report.page import templates

Points = Sequence[tuple[float, float]]
Ticks = Sequence[tuple[float, str]]
SHARES = [(fifth / 5, f"{fifth / 5:g}") for fifth in range(6)]
UNSEEN = {"m": "no footage", "d": "damaged", "u": "not judged"}
COLOURS = {"score": "#2563eb", "event": "#fdba74", "no footage": "#cbd5e1", "damaged": "#fca5a5"} | {
    "not judged": "#ddd6fe",
    "alarm level": "#dc2626",
}
PALETTE = ("#2563eb", "#ea580c", "#16a34a", "#9333ea")


def timeline(camera: CameraReport, events: Sequence[Event]) -> bytes:
    lane = camera.lane
    assert lane
    span, bins = lane.end - lane.begin, len(lane.scores)
    top = 1.1 * max(*lane.scores, 1.5 * camera.alarm)
    bands: dict[str, list[tuple[float, float]]] = {}
    for state, group in groupby(enumerate(lane.states), lambda pair: pair[1]):
        if state != SEEN:
            indices = [index for index, _ in group]
            bands.setdefault(UNSEEN[state], []).append((indices[0] / bins, (indices[-1] + 1) / bins))
    for event in events:
        if event.kind == "anomaly":
            begin, end = np.clip((np.array([0, event.duration_s]) + event.at - lane.begin) / span, 0, 1)
            bands.setdefault("event", []).append((begin, end))
    lines = {
        "score": [((index + 0.5) / bins, score / top) for index, score in enumerate(lane.scores)],
        "alarm level": [(0.0, camera.alarm / top), (1.0, camera.alarm / top)],
    }
    step = float(np.ceil(top / 3)) / 2
    return _chart(
        f"{camera.name}: score over time",
        (960, 340),
        ("local time" if lane.is_timed else "its files, end to end", "score"),
        [((at - lane.begin) / span, label) for at, label in lane.ticks],
        [(value / top, f"{value:g}") for value in np.arange(0, top, step)],
        lines=lines,
        bands=bands,
    )


def curves(title: str, axes: tuple[str, str], lines: Mapping[str, Points]) -> bytes:
    """Both axes run from 0 to 1."""
    return _chart(title, (640, 560), axes, SHARES, SHARES, lines=lines)


def plot(
    title: str, axes: tuple[str, str], lines: Mapping[str, Points], x_labels: Sequence[str] = ()
) -> bytes:
    """The axes are fitted to the lines. With `x_labels`, x counts them from 0."""
    points = np.array([point for line in lines.values() for point in line], float)
    x_ticks: Ticks = list(enumerate(x_labels)) or _round_ticks(points[:, 0])
    y_ticks = _round_ticks(points[:, 1])
    low = np.array([x_ticks[0][0], y_ticks[0][0]])
    span = np.maximum([x_ticks[-1][0], y_ticks[-1][0]] - low, 1e-12)
    return _chart(
        title,
        (640, 480),
        axes,
        [((value - low[0]) / span[0], label) for value, label in x_ticks],
        [((value - low[1]) / span[1], label) for value, label in y_ticks],
        lines={name: ((np.array(line) - low) / span).tolist() for name, line in lines.items()},
    )


def _round_ticks(values: np.ndarray) -> Ticks:
    """The first and the last enclose the values."""
    rough = (np.ptp(values) or abs(values[0]) or 1) / 6
    step = next(step for step in 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10]) if step >= rough)
    first, last = int(np.floor(values.min() / step)), int(np.ceil(values.max() / step))
    return [(step * index, f"{step * index:g}") for index in range(first, max(last, first + 1) + 1)]


def scatter(title: str, points: np.ndarray, groups: Sequence[str]) -> bytes:
    scaled = 0.03 + 0.94 * (points - points.min(0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    dots = {group: scaled[np.array(groups) == group].tolist() for group in dict.fromkeys(groups)}
    return _chart(title, (640, 560), ("", ""), [], [], dots=dots)


def _chart(
    title: str,
    size: tuple[int, int],
    axes: tuple[str, str],
    x: Ticks,
    y: Ticks,
    **layers: Mapping[str, Points],
) -> bytes:
    """`layers` are `bands`, `lines` and `dots` by name, in shares of the axes."""
    names = [name for layer in layers.values() for name in layer]
    colours = {name: COLOURS.get(name, PALETTE[index % len(PALETTE)]) for index, name in enumerate(names)}
    values = {"bands": {}, "lines": {}, "dots": {}, **layers}
    chart = templates().get_template("chart.svg")
    return chart.render(
        values, title=title, size=size, axes=axes, x_ticks=x, y_ticks=y, colours=colours
    ).encode()
