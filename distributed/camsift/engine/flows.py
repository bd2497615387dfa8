"""A camera's work is a flow: a generator of steps, each of which must be committed before it goes on."""

import logging
from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Literal

from camsift.deadline import OutOfTimeError
from camsift.errors import CamsiftError
from camsift.progress import Progress
from camsift.stages.jobs import Job

Kind = Literal["learning", "training", "scoring"]
"""Training runs in Ray Train, and the others in Ray Data."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Step:
    title: str
    jobs: Sequence[Job]
    kind: Kind


type Flow[Result] = Generator[Step, None, Result]


@dataclass(eq=False)
class _Paused:
    flow: Flow[None]
    rank: int
    step: Step
    waiting: int
    error: CamsiftError | None = None


@dataclass(frozen=True, eq=False)
class PendingJob:
    job: Job
    number: int
    """Its place among the jobs of its step that were still to do."""
    paused: _Paused

    @property
    def step(self) -> Step:
        return self.paused.step

    @property
    def rank(self) -> int:
        """Its flow's place among those that were started."""
        return self.paused.rank


class Flows:
    """Hands out the jobs that are not committed yet, and moves each flow on as soon as its own have ended.

    The first error among a step's jobs is raised in its flow.
    """

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._done, self._total = Counter[str](), Counter[str]()
        self._ranks: dict[Flow[None], int] = {}
        self.open: dict[PendingJob, None] = {}

    def start(self, flow: Flow[None], error: CamsiftError | None = None) -> list[PendingJob]:
        while True:
            try:
                step = flow.throw(error) if error else next(flow)
            except StopIteration:
                return []
            if due := _due(step.jobs):
                break
            error = None
        paused = _Paused(flow, self._ranks.setdefault(flow, len(self._ranks)), step, len(due))
        pending_jobs = [PendingJob(job, number, paused) for number, job in enumerate(due)]
        self.open |= dict.fromkeys(pending_jobs)
        self._total[step.title] += len(due)
        self._tell(step.title)
        return pending_jobs

    def end(self, pending: PendingJob, error: CamsiftError | None) -> list[PendingJob]:
        """Returns the jobs that this one's end has made ready."""
        del self.open[pending]
        if error and not isinstance(error, OutOfTimeError):
            logger.error(
                "%s failed for %s: %s\n%s", pending.step.title, pending.job.describe(), error, error.trace
            )
        paused = pending.paused
        paused.waiting -= 1
        paused.error = paused.error or error
        self._done[paused.step.title] += not error
        self._tell(paused.step.title)
        return [] if paused.waiting else self.start(paused.flow, paused.error)

    def _tell(self, title: str) -> None:
        self._progress(title, self._done[title], self._total[title])


def _due(jobs: Sequence[Job]) -> list[Job]:
    listings = {folder: set(folder.names()) for folder in {job.output.folder for job in jobs}}
    return [job for job in jobs if job.output.part("json").name not in listings[job.output.folder]]
