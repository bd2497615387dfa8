"""Compares a camera's stored scores with labels. No other stage is given them."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from camsift.labels.matching import Labelled
from camsift.metrics import frame_metrics
from camsift.metrics.scorecard import ScoredClip
from camsift.store.bundles import WEIGHTS, read_arrays, read_description
from camsift.store.layout import CameraStore
from camsift.store.ledger import Coverage, read_shards
from camsift.store.location import Location
from camsift.store.runs import CameraResult
from camsift.store.tables import SCORES


def evaluate(
    camera: CameraStore, rows: list[Coverage], labels: Mapping[str, Labelled], result: CameraResult
) -> None:
    """Add metrics and curves to `result`, where the labelled frames are of both kinds."""
    clips = list(scored_clips(camera, (row for row in rows if row.model), labels))
    truths = {clip.file: clip.truth for clip in clips}
    truth = np.concatenate([np.zeros(0, bool), *truths.values()])
    if truth.all() or not truth.any():
        return
    for name in SCORES:
        score = np.concatenate([clip.scores[name] for clip in clips])
        if not np.isnan(score).any():
            result.metrics |= {
                f"{metric}_{name}": value for metric, value in frame_metrics.areas(truth, score).items()
            }
            result.curves |= {
                f"{curve}_{name}": points for curve, points in frame_metrics.curves(truth, score).items()
            }
    if result.model:
        result.metrics |= _a_distances(camera.folder("models") / result.model, truths)


def scored_clips(
    camera: CameraStore, rows: Iterable[Coverage], labels: Mapping[str, Labelled]
) -> Iterator[ScoredClip]:
    """The labelled files that could be decoded. A frame takes the scores of the nearest analysed one."""
    labelled = {row.file: row for row in rows if row.file in labels}
    columns = ["file", "frame", "offset_s", *SCORES.values()]
    for file, table in by_file(read_shards(camera, "frames", labelled.values(), columns)).items():
        row, analysed, offset_s = labelled[file], table["frame"].to_numpy(), table["offset_s"].to_numpy()
        frames = np.arange(
            max(row.frames, analysed[-1] + 1, round(row.duration_s * row.frames / (row.analysed_s or np.inf)))
        )
        times = np.interp(frames, [*analysed, len(frames)], [*offset_s, row.duration_s])
        nearest = frame_metrics.nearest(analysed, frames)
        scores = {name: table[column].to_numpy()[nearest] for name, column in SCORES.items()}
        yield ScoredClip(file, labels[file].truth(frames, times), times, analysed[nearest], scores)


def by_file(tables: Iterable[pa.Table]) -> dict[str, pa.Table]:
    """Each file's rows, in order of their frames."""
    pieces: dict[str, list[pa.Table]] = {}
    for table in tables:
        for file in pc.unique(table["file"]).to_pylist():
            pieces.setdefault(file, []).append(table.filter(pc.field("file") == file))
    return {file: pa.concat_tables(own).sort_by("frame") for file, own in pieces.items()}


def _a_distances(bundle: Location, truths: Mapping[str, np.ndarray]) -> dict[str, float]:
    """Section V of the synthesis paper: syntheses should lie nearer to real anomalies than to the normal."""
    embedded = read_description(bundle)["history"].get("bayes_cnn", {}).get("embedded")
    if not embedded:
        return {}
    features, kind = read_arrays(bundle / WEIGHTS)["embedded/features"], np.array(embedded["kind"])
    origins = zip(embedded["file"], embedded["frame"], strict=True)
    truth = np.array(
        [truths[file][frame : frame + 1].sum() if file in truths else -1 for file, frame in origins]
    )
    others = {"anomalous": (kind == "suspect") & (truth == 1), "normal": (kind == "real") & (truth == 0)}
    distances = {
        name: frame_metrics.proxy_a_distance(features[kind == "anomaly"], features[chosen])
        for name, chosen in others.items()
    }
    return {f"a_distance_to_{name}": value for name, value in distances.items() if value is not None}
