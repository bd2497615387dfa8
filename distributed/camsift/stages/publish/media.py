"""Thumbnails, clips and pictures of the normal. Each is made once, and outlives its footage."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from camsift.archive.config import ArchiveConfig
from camsift.archive.recording import Recording
from camsift.deadline import OutOfTimeError, check_time, time_left_s
from camsift.errors import describe
from camsift.isolation import call_in_subprocess
from camsift.report.contents import CameraReport, Clip, Event
from camsift.stages.publish.clips import ClipPlan, ClipSegment
from camsift.store.bundles import WEIGHTS, read_arrays, read_description
from camsift.store.commits import Output, key_of
from camsift.store.layout import CameraStore, Store
from camsift.store.ledger import Coverage, read_frames
from camsift.store.location import Location
from camsift.store.tables import CORNERS

if TYPE_CHECKING:
    import numpy as np

VERSION = 1
WIDTH = 640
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
        output = Output(self.folder, key_of(VERSION, inputs))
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
        clip = Clip(
            name=output.part("mp4").name, track=list(_track(camera, [segment for _, segment in found]))
        )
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


def _track(
    camera: CameraStore, segments: Sequence[ClipSegment]
) -> Iterator[tuple[float, int, int, int, int]]:
    """Within the event only: in the padding, a frame's box is on whatever else was passing."""
    columns = ["file", "offset_s", *CORNERS]
    frames = pa.concat_tables(read_frames(camera, [segment.row for segment in segments], columns))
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
