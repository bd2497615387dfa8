"""What was not seen, in words. A failure must never look like a quiet night."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from camsift.report.contents import CameraReport, Event, Report
from camsift.report.times import length, moment

RERUN_WITHIN = timedelta(hours=2)
"""A run this soon after the last has no reason to find anything new."""
LEAST_UNJUDGED_S = 30.0
LEAST_SHARE, SLACK_S = 0.8, 3600.0
"""A night is short when it has less than this share of the expected span, and lacks more than this."""
HEADINGS = {
    "failed": "Failed",
    "silent": "No footage",
    "unjudged": "Not judged",
    "left": "Out of time",
    "fault": "Camera fault",
    "damaged": "Damaged files",
    "gaps": "Gaps",
    "partly": "Partly judged",
}
"""The gravest first."""
GRAVE = ("failed", "silent", "unjudged", "left", "fault")


@dataclass(frozen=True)
class Trouble:
    camera: str
    kind: str
    text: str

    @property
    def heading(self) -> str:
        return HEADINGS[self.kind]

    @property
    def level(self) -> str:
        return "grave" if self.kind in GRAVE else "caution"


def troubles_of(report: Report) -> list[Trouble]:
    """The gravest first."""
    faults = defaultdict(list)
    for event in report.events:
        if event.kind == "camera":
            faults[event.camera].append(event)
    found = [
        Trouble(camera.name, kind, text)
        for camera in report.cameras
        for kind, text in _troubles(camera, faults[camera.name])
    ]
    return sorted(found, key=lambda trouble: list(HEADINGS).index(trouble.kind))


def is_overdue(report: Report) -> bool:
    """Whether runs have gone on finding nothing for so long that the recorder may have stopped."""
    return bool(report.checked and report.checked - report.scored > RERUN_WITHIN)


def shortfall(report: Report) -> str:
    """A recorder that stops takes all its cameras with it, and so leaves no gap between them to show."""
    if any(camera.left_files for camera in report.cameras):
        return ""
    if report.span and report.span_s < min(LEAST_SHARE * report.expected_s, report.expected_s - SLACK_S):
        return (
            f"The footage spans only {length(report.span_s)}, where the night before suggests "
            f"{length(report.expected_s)}. Check the recorder."
        )
    return ""


def silence(report: Report) -> list[str]:
    """Lines for the terminal, if recording seems to have stopped."""
    if is_overdue(report):
        return [
            f"No camera has had new footage since the run of {moment(report.scored)}. Check the recorder."
        ]
    names = [camera.name for camera in report.cameras if camera.is_silent]
    silent = f"No new footage from {', '.join(names)}, which recorded before." if names else ""
    return [line for line in (shortfall(report), silent) if line]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def left_for_later(files: int) -> str:
    return f"The deadline left {count(files, 'file') if files else 'its new model'} for the next run."


def _troubles(camera: CameraReport, faults: list[Event]) -> Iterator[tuple[str, str]]:
    if camera.error:
        yield "failed", camera.error
    elif camera.left_files:
        yield "left", left_for_later(camera.left_files)
    elif not camera.files and not camera.recorded_before:
        yield "silent", "There is no footage from it for this report."
    elif not camera.files:
        last = f" Its last footage ends {moment(camera.last_footage)}." if camera.last_footage else ""
        yield "silent", f"It has recorded before, but gave nothing for this report.{last}"
    elif not camera.judged_s and not faults:
        yield "unjudged", camera.note or "None of its footage could be judged."
    if faults:
        longest = max(faults, key=lambda event: event.duration_s)
        others = f", and {count(len(faults) - 1, 'other fault')}" if faults[1:] else ""
        yield "fault", f"{longest.reason.capitalize()} ({length(longest.duration_s)}){others}."
    if camera.damaged_files:
        yield (
            "damaged",
            f"{camera.damaged_files:,} of {count(camera.files, 'file')} could not be read in full.",
        )
    unseen_s = camera.lane.unseen_s if camera.lane else {}
    if unseen_s.get("missing") and not camera.left_files:
        yield "gaps", f"No footage for {length(unseen_s['missing'])}."
    if camera.judged_s and not faults and unseen_s.get("unjudged", 0) >= LEAST_UNJUDGED_S:
        yield "partly", f"{length(unseen_s['unjudged'])} of footage could not be judged."
