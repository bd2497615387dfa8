"""Each camera's history: a summary of each day's tracks and views, which outlasts pruning."""

import io
import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass

import numpy as np

from camsift.judging.history import History
from camsift.judging.scene import Showing
from camsift.store.layout import CameraStore

READERS = 8


@dataclass(frozen=True)
class DaySummary:
    history: History
    showings: list[Showing]
    shards: frozenset[str]
    """Those that it was made from."""


def summarised_days(camera: CameraStore) -> list[str]:
    return [name.removesuffix(".npz") for name in camera.folder("history").names() if name.endswith(".npz")]


def write_summary(camera: CameraStore, day: str, summary: DaySummary) -> None:
    arrays = {f"counts/{name}": count for name, count in summary.history.counts.items()}
    arrays |= {f"precedents/{cue}": own for cue, own in summary.history.precedents.items()}
    record = json.dumps({"showings": list(map(astuple, summary.showings)), "shards": sorted(summary.shards)})
    buffer = io.BytesIO()
    np.savez_compressed(buffer, record=np.array(record.encode()), **arrays)  # type: ignore[arg-type]
    (camera.folder("history") / f"{day}.npz").write(buffer.getvalue())


def read_summaries(camera: CameraStore, days: Iterable[str]) -> dict[str, DaySummary]:
    days = list(days)
    with ThreadPoolExecutor(READERS) as pool:  # On S3 each is a request.
        files = list(pool.map(lambda day: (camera.folder("history") / f"{day}.npz").read(), days))
    return {day: _parsed(data) for day, data in zip(days, files, strict=True)}


def _parsed(data: bytes) -> DaySummary:
    arrays, history = dict(np.load(io.BytesIO(data))), History()
    record = json.loads(arrays.pop("record").item())
    for path, array in arrays.items():
        part, _, name = path.partition("/")
        getattr(history, part)[name] = array
    return DaySummary(history, [Showing(*own) for own in record["showings"]], frozenset(record["shards"]))
