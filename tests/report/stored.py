"""Writes a store's tables directly, over real videos whose frames show their numbers."""

from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

from camsift.stages.publish.report import publish
from camsift.stages.publish.scope import night_of
from camsift.store.commits import key_of
from camsift.store.layout import Store
from camsift.store.ledger import Coverage, read_ledger, revise
from camsift.store.location import Location
from camsift.store.runs import CameraResult, Run, write_run
from camsift.store.tables import CORNERS, EVENTS, FRAMES, write_table
from footage import numbered_image, write_video

FPS, FILE_S, WIDTH, HEIGHT = 10, 10, 160, 96
EVENING = datetime(2025, 6, 14, 20, tzinfo=UTC)
"""22:00 in Paris, which is the zone of every run."""
DAY_S = 86_400


def quiet(*_):
    pass


def box_at(offset_s):
    """The one object crosses the picture at 10 pixels a second."""
    x = round(10 * offset_s)
    return x, 40, x + 20, 70


@cache
def _video(first):
    with TemporaryDirectory() as folder:
        images = map(numbered_image, range(first, first + FPS * FILE_S))
        return write_video(Path(folder, "video.mp4"), images).read_bytes()


class Stored:
    def __init__(self, folder, out=None):
        self.archive = folder / "archive"
        self.store = Store.create(Location.parse(out or folder / "out"))
        self.report = Path(self.store.root.url, "report")
        self._new, self._events, self._cameras = {}, {}, {}

    def record(self, camera, at_s, *, timed=True, condition=None, judged=True, lost=None):
        """A file that starts so long after `EVENING`. Its frames' numbers go on from the file before."""
        file = f"{camera}/{at_s:06}.mp4"
        (self.archive / file).parent.mkdir(parents=True, exist_ok=True)
        (self.archive / file).write_bytes(_video(at_s % 20 * FPS))
        offsets = [s for s in np.arange(FPS * FILE_S) / FPS if not (lost and lost[0] <= s < lost[1])]
        frames = [
            {"file": file, "offset_s": s, "score": 0.2 if judged else None, "condition": condition}
            | dict(zip(CORNERS, box_at(s), strict=True))
            for s in offsets
        ]
        write_table(
            self.store.camera(camera).table("frames", key_of(file)), pa.Table.from_pylist(frames, FRAMES)
        )
        row = Coverage(
            file,
            "partial" if lost else "ok",
            analysed_s=len(offsets) / FPS,
            message="Lost some." if lost else "",
            duration_s=FILE_S,
            start_time=EVENING + timedelta(seconds=at_s) if timed else None,
            time_in_name=timed,
            width=WIDTH,
            height=HEIGHT,
            shards=key_of(file),
        )
        return self._enter(camera, row)

    def spoil(self, camera, at_s, message="It is empty."):
        start = EVENING + timedelta(seconds=at_s)
        row = Coverage(
            f"{camera}/{at_s:06}.mp4", "failed", message=message, start_time=start, time_in_name=True
        )
        return self._enter(camera, row)

    def event(
        self, file, start_s, duration_s=2.0, score=2.0, kind="anomaly", reason="against the usual direction"
    ):
        camera = file.rpartition("/")[0]
        store, peak_s = self.store.camera(camera), min(start_s + duration_s / 2, FILE_S - 0.5)
        start = read_ledger(store)[file].start_time
        row = {
            "event_id": key_of(file, kind, start_s),
            "kind": kind,
            "file": file,
            "start_s": start_s,
            "duration_s": duration_s,
            "start_time": start and start + timedelta(seconds=start_s),
            "score": score,
            "reason": reason,
            "peak_file": file,
            "peak_s": peak_s,
            "group_id": key_of(camera, reason) if kind == "recurring" else None,
            **dict(zip(CORNERS, box_at(peak_s) if kind in ("anomaly", "recurring") else (), strict=False)),
        }
        self._events.setdefault(camera, []).append(row)
        write_table(store.table("events"), pa.Table.from_pylist(self._events[camera], EVENTS))
        return row["event_id"]

    def run(self, hours=6.0, errors=None, **fields):
        """The record of a run, so long after `EVENING`, that scored what was added since the last one."""
        started, errors = EVENING + timedelta(hours=hours), errors or {}
        cameras = [
            CameraResult(
                camera=name,
                error=errors.get(name),
                files=len(self._new.get(name, ())),
                analysed_s=FILE_S,
                new_s=sum(row.analysed_s for row in self._new.get(name, ())),
            )
            for name in self._cameras | errors
        ]
        values = {
            "id": f"{started:%Y%m%d-%H%M%S}-000-abcd",
            "started": started,
            "finished": started + timedelta(minutes=1),
            "archive": str(self.archive),
            "timezone": "Europe/Paris",
            "archive_settings": {},
            "experiment": "camsift",
            "notes": [],
            "cameras": cameras,
        }
        run = Run(**values | fields)
        write_run(self.store, run, {name: [row.file for row in rows] for name, rows in self._new.items()})
        self._new = {}
        return run

    def publish(self, hours=6.0, errors=None):
        published = publish(self.store, night_of(self.store, self.run(hours, errors)), quiet)
        assert published.warnings == []
        return published.report

    def _enter(self, camera, row):
        store = self.store.camera(camera)
        revise(store, read_ledger(store), [row])
        self._new.setdefault(camera, []).append(row)
        self._cameras[camera] = None
        return row.file
