"""What `mlflow.pyfunc.load_model` gives for a camera's model."""

from typing import Any

import numpy as np
import pyarrow as pa

from camsift.archive.config import ArchiveConfig
from camsift.archive.discovery import discover
from camsift.errors import CamsiftError
from camsift.stages.measure.rows import TimelineRows
from camsift.stages.measure.shard import load_model, measure
from camsift.stages.source import Source
from camsift.stages.spans import Span
from camsift.stages.timeline import Reading
from camsift.store.location import Location
from camsift.store.tables import FRAMES


class VideoScorer:
    def __init__(self, bundle: Location) -> None:
        self._model = load_model(bundle)

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        """From a video's path, or a list or one-column frame of paths, to the rows of `frames` in pandas."""
        tables, config = [], ArchiveConfig()
        for path in np.ravel(list(model_input.values()) if isinstance(model_input, dict) else model_input):
            archive = discover(Location.parse(str(path)), config)
            readings = [Reading(recording, Span()) for recording in archive.recordings]
            # The caller's process is not ours to end when a decoder stalls or crashes.
            source = Source(archive.root, config, self._model.settings.vision, isolated=True)
            tables.append(measure(source, readings, self._model).table(FRAMES, TimelineRows.frames))
            for reading in readings:
                if reading.fault:
                    raise CamsiftError(f"{reading.recording.file}: {reading.fault.cause}")
        return pa.concat_tables(tables).to_pandas()


def _load_pyfunc(path: str) -> VideoScorer:
    return VideoScorer(Location.parse(path))
