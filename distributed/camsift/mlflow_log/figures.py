"""The numbers and settings that a run is compared by."""

from collections.abc import Iterator, Mapping
from typing import Any

from camsift.labels.marks import Tally
from camsift.report.contents import CameraReport, Event
from camsift.store.runs import CameraResult


def counts(results: list[CameraResult]) -> dict[str, float]:
    names = ("files", "analysed_s", "partial_files", "failed_files", "new_files", "new_s", "new_frames")
    counts = {name: sum(getattr(result, name) for result in results) for name in names}
    for kind in ("anomaly", "recurring", "lighting", "camera"):
        counts[f"{kind}_events"] = sum(result.events.get(kind, 0) for result in results)
        counts[f"new_{kind}_events"] = sum(result.new_events.get(kind, 0) for result in results)
    return counts


def history_of(description: Mapping[str, Any]) -> Iterator[tuple[str, int, float]]:
    for part, history in description["history"].items():
        for name, points in history.get("curves", {}).items():
            yield from ((f"{part}/{name}", step, value) for step, value in points)
        for number, figures in enumerate(history.get("rounds", [])):
            yield from (
                (f"{part}/round_{name}", number, value)
                for name, value in figures.items()
                if value is not None
            )
        yield from (
            (f"{part}/{name}", 0, history[name]) for name in ("chosen_round", "chance") if name in history
        )
    yield from ((f"sample/{name}", 0, value) for name, value in description["sample"].items())
    if description.get("evidence"):
        yield "bayes_cnn/trust", 0, description["evidence"]["trust"]


def flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        yield from flat(value, f"{prefix}{name}.") if isinstance(value, dict) else [(prefix + name, value)]


def night_figures(cameras: list[CameraReport], events: list[Event]) -> dict[str, float]:
    """Of the night's own footage, so that nights can be compared however the archive has grown."""
    judged_s = sum(camera.judged_s for camera in cameras)
    scores = [event.score for event in events if event.kind == "anomaly"]
    figures = {
        "judged_s": judged_s,
        "unseen_s": sum(camera.unseen_s for camera in cameras),
        "silent_cameras": sum(camera.is_silent for camera in cameras),
    }
    if judged_s:
        figures |= {"anomalies_per_hour": 3600 * len(scores) / judged_s, "top_score": max(scores, default=0)}
    return figures


def review_figures(tally: Tally) -> dict[str, float]:
    """MLflow cannot forget a metric, so a precision whose marks were taken back becomes NaN."""
    precision = float("nan") if tally.precision is None else tally.precision
    return {"precision": precision, "reviewed_events": tally.reviewed, "false_alarms": tally.false}
