"""Keeps every object's box and scores, and sets them and the probed cubes beside the ground truth."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from camsift.benchmark.datasets.dataset import FRAME_SLACK
from camsift.labels.matching import Labelled
from camsift.metrics.advantage import advantage_curves, cube_kinds
from camsift.metrics.frame_metrics import Points
from camsift.metrics.outlines import Outlines
from camsift.metrics.scorecard import Detections, ScoredClip
from camsift.stages.evaluate import by_file, scored_clips
from camsift.stages.measure.jobs import ShardJob
from camsift.store.bundles import WEIGHTS, read_arrays, read_description
from camsift.store.layout import CameraStore
from camsift.store.ledger import Ledger
from camsift.store.location import Location
from camsift.store.tables import CORNERS, REGIONS, SCORES, read_table, write_table


@dataclass(frozen=True)
class RegionsJob(ShardJob):
    """Measures a shard and also writes `regions`, for the metrics that ask where an anomaly is."""

    def stage(self) -> Callable[[Self], None]:
        from camsift.stages.measure.rows import TimelineRows
        from camsift.stages.measure.shard import commit_measured, measure_job

        def measure_with_regions(job: ShardJob) -> None:
            measured = measure_job(job)
            write_table(
                job.camera.table("regions", job.output.key), measured.table(REGIONS, TimelineRows.regions)
            )
            commit_measured(job, measured)

        return measure_with_regions


def clips_with_objects(
    camera: CameraStore, ledger: Ledger, labels: Mapping[str, Labelled], outlines: Mapping[str, Outlines]
) -> Iterator[ScoredClip]:
    """A clip has detections if there is a mask for each of its frames."""
    folder = camera.folder("regions")
    regions = by_file(read_table(folder / name) for name in folder.names() if name.endswith(".parquet"))
    for clip in scored_clips(camera, ledger.values(), labels):
        row, own = ledger[clip.file], outlines.get(clip.file)
        clip = replace(clip, size=(row.width or 1, row.height or 1))
        if own and abs(len(own.frames) - len(clip.truth)) <= FRAME_SLACK:
            table = regions.get(clip.file, REGIONS.empty_table())
            boxes = own.fitted(np.column_stack([table[corner].to_numpy() for corner in CORNERS]), clip.size)
            scores = {name: table[column].to_numpy() for name, column in SCORES.items()}
            clip = replace(clip, detections=Detections(table["frame"].to_numpy(), boxes, scores, own))
        yield clip


def normality_advantage(bundle: Location, clips: Mapping[str, ScoredClip]) -> dict[str, dict[str, Points]]:
    """Figures 2 and 4 of the LBR-SPR paper, from the cubes whose losses were noted during training."""
    probe = read_description(bundle)["history"].get("lbr_spr", {}).get("probe")
    if not probe:
        return {}
    arrays = read_arrays(bundle / WEIGHTS)
    return advantage_curves(arrays["probe/step"], arrays["probe/losses"], cube_kinds(clips, probe))
