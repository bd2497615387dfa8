"""Finds a large file's length, so that the plan can split it."""

from camsift.archive.recording import Recording
from camsift.stages.decoding import Header, decode
from camsift.stages.measure.jobs import ProbeJob
from camsift.stages.source import Source
from camsift.stages.spans import Span


def probe_duration(job: ProbeJob) -> None:
    header = header_of(job.source, job.recording)
    job.output.commit({"duration_s": (header and header.seekable and header.duration_s) or 0})


def header_of(source: Source, recording: Recording) -> Header | None:
    """None when the file cannot be read."""
    headers = [item for item in decode(source, recording, Span(0, 0)) if isinstance(item, Header)]
    return headers[0] if headers else None
