"""Thumbnails, clips and pictures of the normal. Each is made once, and outlives its footage."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from camsift.archive.config import ArchiveConfig
from camsift.archive.recording import Recording
from camsift.deadline import OutOfTimeError, check_time, time_left_s
from camsift.errors import describe
from camsift.isolation import call_in_subprocess
from camsift.report.contents import CameraReport, Clip, Event
from camsift.stages.publish.clips import ClipPlan, ClipSegment, place_of
from camsift.store.bundles import WEIGHTS, read_arrays, read_description
from camsift.store.commits import Output, key_of
from camsift.store.layout import CameraStore, Store
from camsift.store.ledger import Coverage, read_shards
from camsift.store.location import Location
from camsift.store.tables import CORNERS
from camsift.store.tracks import read_track

VERSION = 1
WIDTH = 640
BOX_EVERY_S = 0.1
LONGEST_DECODE_S = 120.0
GONE = "The footage is no longer in the archive."

# The decoder and OpenCV are imported where they are used: a rerun finds everything made, and loads neither.

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class MediaMaker:
    store: Store
    archive: Location
    config: ArchiveConfig
    folder: Location
    failures: list[str] = field(default_factory=list)
    """What went wrong, other than footage having been deleted."""

    def add_thumbnail_and_clip(self, event: Event, cut: ClipPlan, with_clip: bool) -> None:
        """An event whose pictures cannot be made stays in the report, and says why."""
        try:
            event.thumbnail = self._thumbnail(event, cut)
            if with_clip:
                event.clip = self._clip(self.store.camera(event.camera), cut)
        except FileNotFoundError:
            event.no_clip = GONE
        except OutOfTimeError:
            event.no_clip = "The deadline came before its clip was made. `camsift report` makes it."
        except Exception as error:
            logger.exception(
                "No pictures for camera %s, %s at %.1f s.", event.camera, event.file, event.start_s
            )
            event.no_clip = f"The footage could not be read. {describe(error)}"
            self.failures.append(describe(error))

    def draw_normal(self, camera: CameraReport, model: str, row: Coverage | None) -> None:
        """Draws what the model holds normal over a frame of `row`."""
        picture = self.folder / f"{key_of(VERSION, camera.name, model)}.jpg"
        bundle = self.store.camera(camera.name).folder("models") / model
        try:
            if not picture.exists():
                if not bundle.exists():
                    return
                check_time()
                from camsift.report.pictures import jpeg, normal_picture

                view = None
                with suppress(Exception):  # The model has a small picture of its own to fall back on.
                    view = self._still(row, min(row.duration_s / 2, 5.0)) if row else None
                size = read_description(bundle)["size"]
                picture.write(jpeg(normal_picture(read_arrays(bundle / WEIGHTS), size, view)))
            camera.normal = picture.name
        except OutOfTimeError:
            return
        except Exception as error:
            logger.exception("No picture of what camera %s has learned.", camera.name)
            self.failures.append(describe(error))

    def _thumbnail(self, event: Event, cut: ClipPlan) -> str:
        key = key_of(VERSION, cut.peak.file, cut.peak.identity, cut.peak_s, event.box)
        picture = self.folder / f"{key}.jpg"
        if not picture.exists():
            from camsift.report.pictures import jpeg, thumbnail

            picture.write(jpeg(thumbnail(self._still(cut.peak, cut.peak_s), event.box, event.size)))
        return picture.name

    def _still(self, row: Coverage, offset_s: float) -> np.ndarray:
        from camsift.archive.video.clips import still

        return self._read(still, [row], self._recording(row), offset_s)

    def _clip(self, camera: CameraStore, cut: ClipPlan) -> Clip:
        inputs = [
            (p.row.file, p.row.identity, p.row.model, p.start_s, p.end_s, p.event_s) for p in cut.segments
        ]
        output = Output(self.folder, key_of(VERSION, inputs, *filter(None, [cut.track_id])))
        if record := output.record():
            return Clip(**record)
        from camsift.archive.video.clips import export_clip

        found = []
        for segment in cut.segments:
            with suppress(FileNotFoundError):
                found.append((self._recording(segment.row), segment))
        if not found:
            raise FileNotFoundError(cut.peak.file)
        spans = [(recording, segment.start_s, segment.end_s) for recording, segment in found]
        output.part("mp4").write(self._read(export_clip, [segment.row for _, segment in found], spans))
        segments = [segment for _, segment in found]
        boxes = _path_boxes(camera, cut, segments) if cut.track_id else _frame_boxes(camera, segments)
        clip = Clip(name=output.part("mp4").name, track=list(boxes))
        output.commit(clip)
        return clip

    def _read[Result](
        self, function: Callable[..., Result], rows: Sequence[Coverage], *what: object
    ) -> Result:
        """Only files that were scored without a fault are trusted with this process."""
        check_time()
        arguments = self.archive, *what, self.config, WIDTH
        if not any(row.is_damaged for row in rows):
            return function(*arguments)
        try:
            return call_in_subprocess(function, *arguments, timeout_s=min(LONGEST_DECODE_S, time_left_s()))
        finally:
            check_time()

    def _recording(self, row: Coverage) -> Recording:
        location = self.archive / row.file
        found = location.fs.info(location.url)
        return Recording("", row.file, found["size"], "", is_frame_folder=location.fs.isdir(location.url))


def _path_boxes(camera: CameraStore, cut: ClipPlan, segments: Sequence[ClipSegment]) -> Iterator[Any]:
    """The seconds into the clip and the box then, for as long as the clip shows the track."""
    track, elapsed_s = read_track(camera, cut.track_id or ""), 0.0
    if not track or track["file"] not in cut.ledger:
        return
    begin = place_of(cut.ledger[track["file"]]) + track["start_s"]
    path = np.array([list(point.values()) for point in track["path"]])
    for segment in segments:
        times_s = np.arange(0, segment.end_s - segment.start_s, BOX_EVERY_S)
        since_s = times_s + (place_of(segment.row) - begin + segment.start_s)
        boxes = np.column_stack([np.interp(since_s, path[:, 0], corner) for corner in path[:, 1:].T])
        for index in np.flatnonzero((since_s >= -BOX_EVERY_S / 2) & (since_s <= path[-1, 0])):
            yield round(elapsed_s + times_s[index], 2), *boxes[index].round().astype(int).tolist()
        elapsed_s += segment.end_s - segment.start_s


def _frame_boxes(
    camera: CameraStore, segments: Sequence[ClipSegment]
) -> Iterator[tuple[float, int, int, int, int]]:
    """For an event of format 1, which has no track. Outside it, a frame's box is on whatever was passing."""
    columns = ["file", "offset_s", *CORNERS]
    frames = pa.concat_tables(read_shards(camera, "frames", [segment.row for segment in segments], columns))
    elapsed_s, offset_s = 0.0, pc.field("offset_s")
    for segment in segments:
        first, last = (
            max(segment.start_s, segment.event_s[0] - 1e-3),
            min(segment.end_s, segment.event_s[1] - 1e-3),
        )
        own = frames.filter((pc.field("file") == segment.row.file) & (offset_s >= first) & (offset_s < last))
        for frame in own.drop_null().sort_by("offset_s").to_pylist():
            time_s = round(elapsed_s + frame["offset_s"] - segment.start_s, 2)
            yield time_s, frame["x0"], frame["y0"], frame["x1"], frame["y1"]
        elapsed_s += segment.end_s - segment.start_s
