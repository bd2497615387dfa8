"""The files that a camera's run shows. Each is given with its path among the run's artifacts."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from camsift.report import charts
from camsift.report.contents import CameraReport, Event
from camsift.store.bundles import WEIGHTS, read_arrays
from camsift.store.location import Location
from camsift.store.runs import CameraResult

Files = Iterator[tuple[str, bytes]]
MOST_THUMBNAILS = 10
MOST_CLIPS = 3
CURVES = {
    "roc": ("roc.svg", "ROC", "auroc", ("false positive rate", "true positive rate")),
    "pr": ("precision_recall.svg", "precision and recall", "pr_area", ("recall", "precision")),
}
EMBEDDED = {"real": "ordinary objects", "anomaly": "syntheses", "suspect": "objects that others found odd"}


def of_night(camera: CameraReport, events: list[Event], media: Location) -> Files:
    """The report has made the thumbnails and clips already."""
    if camera.lane:
        yield "timeline.svg", charts.timeline(camera, events)
    copies = {"normal.jpg": camera.normal}
    for rank, event in enumerate(events[:MOST_THUMBNAILS], 1):
        name = f"events/{rank:02}-{event.kind}-{event.score:.1f}"
        copies[f"{name}.jpg"] = event.thumbnail
        copies[f"{name}.mp4"] = event.clip.name if event.clip and rank <= MOST_CLIPS else None
    for path, source in copies.items():
        with suppress(FileNotFoundError):
            if source:
                yield path, (media / source).read()


def of_evaluation(result: CameraResult) -> Files:
    for curve, (file, title, area, axes) in CURVES.items():
        lines = {
            f"{detector} {100 * result.metrics[f'{area}_{detector}']:.1f}": points
            for name, points in result.curves.items()
            if (detector := name.removeprefix(f"{curve}_")) != name
        }
        if lines:
            yield f"evaluation/{file}", charts.curves(f"{result.camera}: {title}, with areas", axes, lines)


def of_model(bundle: Location, description: Mapping[str, Any]) -> Files:
    from camsift.report import pictures  # Only a night with a new model needs OpenCV.

    arrays = read_arrays(bundle / WEIGHTS)
    if "shown/appearance" in arrays:
        yield "learned/reconstructions.jpg", pictures.jpeg(pictures.reconstructions(arrays))
    if "shown/motion_map" in arrays:
        yield "learned/motion_map.jpg", pictures.jpeg(pictures.motion_map(arrays, description["size"]))
    if syntheses := [arrays[name] for name in sorted(arrays) if name.startswith("shown/synthesis/")]:
        yield "learned/syntheses.jpg", pictures.jpeg(pictures.contact_sheet(syntheses))
    if "embedded/points" in arrays:
        groups = [
            EMBEDDED.get(kind, kind) for kind in description["history"]["bayes_cnn"]["embedded"]["kind"]
        ]
        title = "t-SNE of the Bayesian CNN's features"
        yield "learned/tsne.svg", charts.scatter(title, arrays["embedded/points"], groups)
