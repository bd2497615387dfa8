"""Makes the Bayesian CNN's data set from a part of the sample's snapshots."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import pyarrow as pa

from camsift.detectors.bayes_cnn.inputs import views_of
from camsift.learning.loop import with_weights
from camsift.stages.learn.choose_sample import is_named_normal
from camsift.stages.learn.jobs import SYNTHESIS_TASKS, SynthesisJob
from camsift.stages.learn.sample import Sample
from camsift.store.bundles import read_arrays, write_arrays
from camsift.store.tables import SYNTHESES, write_table
from camsift.synthesis.generation import CACHED_SNAPSHOTS, Synthesis, Synthesizer
from camsift.synthesis.ground import Ground
from camsift.synthesis.segmenter import Segmenter
from camsift.synthesis.snapshot import Snapshot
from camsift.vision.localization import localize
from camsift.vision.views import to_bgr

SHOWN = 6
SUSPECT = 0.6
SAME_SCENE_S = 20.0


@dataclass(frozen=True)
class Transformed:
    origin: dict[str, Any]
    snapshot: Snapshot
    objects: np.ndarray
    ordinary: np.ndarray
    syntheses: list[Synthesis]


def transform_snapshots(job: SynthesisJob, sample: Sample) -> Iterator[Transformed]:
    """This job's snapshots, with syntheses made from their ordinary objects."""
    ordinary = _ordinary(job, sample)
    settings, arrays = job.plan.settings, read_arrays(job.plan.segmenter.part("safetensors"))
    ground = Ground(arrays.pop("motion_map"), job.plan.segmenter.record()["growth"])
    segmenter = with_weights(Segmenter(settings.synthesis.segmenter), arrays)
    synthesizer = Synthesizer(ground, settings.synthesis, sample.movers.objects[ordinary])
    first, last = (sample.snapshot_count * part // SYNTHESIS_TASKS for part in (job.part, job.part + 1))
    random = np.random.default_rng([settings.seed, job.part])
    wanted = (
        settings.synthesis.count * (job.part + 1) // SYNTHESIS_TASKS
        - settings.synthesis.count * job.part // SYNTHESIS_TASKS
    )
    earlier: deque[Snapshot] = deque(maxlen=CACHED_SNAPSHOTS)
    for number, (origin, snapshot) in enumerate(sample.snapshots(range(first, last))):
        here = slice(
            *(np.searchsorted(sample.movers.time_s, snapshot.time_s + margin) for margin in (-1e-4, 1e-4))
        )
        objects, usable = sample.movers.objects[here], ordinary[here]
        # What a snapshot with no usable object leaves undone is made up by later ones.
        count = min(int(wanted / (last - first - number) + random.random()), wanted)
        syntheses: list[Synthesis] = []
        if count and usable.any():
            cached = [other for other in earlier if snapshot.time_s - other.time_s < SAME_SCENE_S]
            made = synthesizer.transform(
                snapshot, segmenter.segment(snapshot), objects[usable], cached, count, random
            )
            syntheses = list(made)
        wanted -= sum(synthesis.kind == "anomaly" for synthesis in syntheses)
        yield Transformed(origin, snapshot, objects, usable, syntheses)
        earlier.append(snapshot)


def synthesize(job: SynthesisJob) -> None:
    sample, settings = Sample.load(job.plan), job.plan.settings
    assert sample
    config, rows, shown = settings.bayes_cnn, [], list[np.ndarray]()

    def add(item: Transformed, kind: str, planes: np.ndarray, objects: np.ndarray) -> None:
        for image, where in zip(*views_of(planes, item.snapshot.background, objects, config), strict=True):
            encoded = cv2.imencode(".png", to_bgr(image))[1].tobytes()
            rows.append(
                item.origin | {"time_s": item.snapshot.time_s, "kind": kind, "image": encoded, "where": where}
            )

    for item in transform_snapshots(job, sample):
        if config.view == "frame":
            add(item, "real" if item.ordinary.all() else "suspect", item.snapshot.planes, item.objects)
        else:
            add(item, "real", item.snapshot.planes, item.objects[item.ordinary])
            add(item, "suspect", item.snapshot.planes, item.objects[~item.ordinary])
        for synthesis in item.syntheses:
            if len(pasted := _as_found(synthesis)):
                add(item, synthesis.kind, synthesis.planes, pasted)
                if synthesis.kind == "anomaly" and len(shown) < SHOWN and len(rows) > 40 * len(shown):
                    shown.append(_outlined(synthesis))
    write_table(job.camera.table("syntheses", job.output.key), pa.Table.from_pylist(rows, SYNTHESES))
    write_arrays(job.output.part("safetensors"), {str(number): image for number, image in enumerate(shown)})
    job.output.commit({"anomalies": sum(row["kind"] == "anomaly" for row in rows)})


def _ordinary(job: SynthesisJob, sample: Sample) -> np.ndarray:
    """The objects in sampled files that the user calls normal, or else those that the detectors do."""
    settings, movers = job.plan.settings, sample.movers
    is_named = np.array([is_named_normal(part.record["file"], settings) for part in sample.parts])
    if is_named.any():
        part = np.searchsorted([part.shift_s for part in sample.parts], movers.time_s, "right") - 1
        return is_named[part]
    if sample.state != "learned":
        return movers.travels
    oddness = read_arrays(job.plan.detectors.part("safetensors"))["sample/oddness"]
    judged = np.isfinite(oddness)
    if settings.bayes_cnn.view == "frame":
        _, frame = np.unique(movers.time_s, return_inverse=True)
        worst = np.full(frame.max() + 1, -np.inf)
        np.maximum.at(worst, frame, oddness)
        oddness = worst[frame]
    # Leaving out what is merely rare would teach the classifier that it never happens.
    return oddness <= max(np.quantile(oddness[judged], settings.synthesis.ordinary_share), SUSPECT)


def _as_found(synthesis: Synthesis) -> np.ndarray:
    """The pasted object as localization would report it, so that its window is cut as in scoring."""
    x, y, width, height = cv2.boundingRect(synthesis.pasted)
    x, y = x // 2 * 2, y // 2 * 2
    crop = synthesis.pasted[y : y + height + 2, x : x + width + 2]
    objects = localize(crop, np.zeros((*crop[::2, ::2].shape, 2), np.float32), 4)[0][:1]
    for name in ("x0", "x1", "x", "y0", "y1", "y"):
        objects[name] += x if name[0] == "x" else y
    objects["vx"] = synthesis.speed
    return objects


def _outlined(synthesis: Synthesis) -> np.ndarray:
    x, y, width, height = cv2.boundingRect(synthesis.pasted)
    return cv2.rectangle(
        to_bgr(synthesis.planes), (x - 6, y - 6), (x + width + 5, y + height + 5), (0, 200, 255)
    )
