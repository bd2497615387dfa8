"""Matches labels to the footage, and says which of a file's frames are anomalous."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from difflib import get_close_matches
from typing import Protocol

import numpy as np

from camsift.labels.rows import Label, Span, label_error, read_labels

__all__ = ["FileLabels", "Label", "Labelled", "match_labels", "read_labels"]

File = tuple[str, str, datetime | None]
"""A recording's camera, path and start."""

_TOLERANCE_S = 1e-3
_LONGEST_FILE_S = 48 * 3600


class Labelled(Protocol):
    """A file's truth, from a labels file or from a data set's own ground truth."""

    def truth(self, frame: np.ndarray, offset_s: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class _Range:
    line: int
    span: Span
    """In frames, or in seconds from the file's start."""
    reaches_other_files: bool = False


@dataclass(frozen=True)
class FileLabels:
    file: str
    ranges: list[_Range] = field(default_factory=list)

    def truth(self, frame: np.ndarray, offset_s: np.ndarray) -> np.ndarray:
        """Whether each frame is anomalous, given the number and time of every frame of the file."""
        anomalous = np.zeros(len(frame), bool)
        if not len(frame):
            return anomalous
        # The last frame stays on show for about as long as the others.
        end_s = (
            offset_s.max() + (np.median(np.diff(np.sort(offset_s))) if len(frame) > 1 else 0) + _TOLERANCE_S
        )
        for labelled in self.ranges:
            span = labelled.span
            if span.unit == "frame":
                anomalous |= (frame >= span.first) & (frame <= span.last)
                if span.first > frame.max():
                    raise label_error(
                        labelled.line,
                        f"the range starts at frame {span.first:.0f}, but the last of {self.file} is "
                        f"{frame.max()}. Frames count from 0 in each file.",
                    )
            else:
                anomalous |= (offset_s >= span.first - _TOLERANCE_S) & (offset_s <= span.last + _TOLERANCE_S)
                if not labelled.reaches_other_files:
                    _refuse_past_end(labelled.line, span, self.file, float(end_s))
        return anomalous


def match_labels(
    labels: Sequence[Label], files: Sequence[File], durations_s: Mapping[str, float] | None = None
) -> dict[str, FileLabels]:
    """The labels of each file that has any. The other files are unlabelled, not normal.

    With `durations_s`, for all files or some, a time that falls on no footage is refused here already.
    """
    footage = _Footage(files, durations_s or {})
    matched: dict[str, FileLabels] = {}
    normal: dict[str, int] = {}
    for label in labels:
        candidates = [footage.named_file(label)] if label.file else footage.of_camera(label)
        spans = footage.spans(label, candidates)
        for file, span in spans.items():
            ranges = matched.setdefault(file, FileLabels(file)).ranges
            if span:
                ranges.append(_Range(label.line, span, len(spans) > 1))
            elif label.file:
                normal[file] = label.line
    for file, line in normal.items():
        if ranges := matched[file].ranges:
            raise label_error(line, f"{file} is marked normal, but line {ranges[0].line} has a range in it.")
    return matched


def _refuse_past_end(line: int, span: Span, file: str, end_s: float) -> None:
    if span.first > end_s:
        raise label_error(
            line, f"the range starts {span.first:g} s into {file}, which ends at {end_s:.1f} s. Correct it."
        )


def _parts(path: str) -> tuple[str, ...]:
    path = unicodedata.normalize("NFC", path).replace("\\", "/")
    return tuple(part for part in path.split("/") if part not in ("", "."))


def _suggestion(text: str, known: Iterable[str]) -> str:
    names = list(known)
    close = get_close_matches(text, names[:20_000], n=1)
    return f"Did you mean {close[0]}?" if close else f"It has, for example, {names[0]}." if names else ""


class _Footage:
    def __init__(self, files: Sequence[File], durations_s: Mapping[str, float]) -> None:
        self._durations_s = durations_s
        self._by_name: dict[str, list[File]] = defaultdict(list)
        self._by_camera: dict[str, list[File]] = defaultdict(list)
        for entry in files:
            self._by_name[_parts(entry[1])[-1].casefold()].append(entry)
            self._by_camera[entry[0]].append(entry)

    def of_camera(self, label: Label) -> list[File]:
        if label.camera is None:
            if len(self._by_camera) != 1:
                raise label_error(label.line, "it names no camera or file. Add a camera column.")
            return next(iter(self._by_camera.values()))
        return self._by_camera[self._camera(label.camera, label.line)]

    def _camera(self, text: str, line: int) -> str:
        name = unicodedata.normalize("NFC", text)
        alike = (
            [name] if name in self._by_camera else [c for c in self._by_camera if c.lower() == name.lower()]
        )
        if len(alike) != 1:
            raise label_error(
                line, f"the archive has no camera {text!r}. {_suggestion(name, self._by_camera)}"
            )
        return alike[0]

    def named_file(self, label: Label) -> File:
        """The file with that path, or else the only one whose path ends in the same way."""
        wanted = _parts(label.file or "") or ("",)
        found = self._by_name.get(wanted[-1].casefold(), [])
        if label.camera:
            camera = self._camera(label.camera, label.line)
            found = [entry for entry in found if entry[0] == camera]
        found = [entry for entry in found if _parts(entry[1]) == wanted] or [
            entry for entry in found if _same_ending(wanted, entry)
        ]
        if len(found) > 1:
            raise label_error(
                label.line,
                f"{label.file} could be {found[0][1]} or {found[1][1]}. Give its path in the archive.",
            )
        if not found:
            paths = (entry[1] for entries in self._by_camera.values() for entry in entries)
            raise label_error(
                label.line, f"the archive has no file {label.file!r}. {_suggestion('/'.join(wanted), paths)}"
            )
        return found[0]

    def spans(self, label: Label, files: list[File]) -> dict[str, Span | None]:
        """The label's range in each file that it covers."""
        span = label.span
        if span and span.unit == "epoch":
            return self._by_clock(label.line, span, files)
        if span and span.unit == "second":
            _refuse_past_end(label.line, span, files[0][1], self._durations_s.get(files[0][1], math.inf))
        return {file: span for _, file, _ in files}

    def _by_clock(self, line: int, span: Span, files: list[File]) -> dict[str, Span | None]:
        dated = sorted((start.timestamp(), file) for _, file, start in files if start)
        if not dated:
            raise label_error(
                line, f"when {files[0][1]} starts is not known. Give seconds or frames instead."
            )
        covered: dict[str, Span | None] = {}
        latest_before = max((start for start, _ in dated if start <= span.first), default=-math.inf)
        for start, file in dated:
            # A file of unknown length lasts until the next begins.
            length_s = self._durations_s.get(file, _LONGEST_FILE_S if start >= latest_before else 0)
            if (start < span.last or start == span.first) and span.first < start + length_s:
                covered[file] = Span("second", span.first - start, span.last - start)
        if not covered:
            start, file = min(dated, key=lambda entry: abs(entry[0] - span.first))
            raise label_error(
                line,
                f"there is no footage at {_in_utc(span.first)}. The nearest, {file}, starts at "
                f"{_in_utc(start)}. Check the date and --timezone.",
            )
        return covered


def _same_ending(wanted: tuple[str, ...], entry: File) -> bool:
    camera, file, _ = entry
    # A bare name says too little: another camera's folder may hold the same.
    path = _parts(file if "/" in file else f"{camera}/{file}")
    return all(a.casefold() == b.casefold() for a, b in zip(reversed(wanted), reversed(path), strict=False))


def _in_utc(epoch_s: float) -> str:
    return f"{datetime.fromtimestamp(epoch_s, UTC):%Y-%m-%d %H:%M:%S} UTC"
