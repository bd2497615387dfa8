"""One camera's state during a run: its footage, ledger, model and error."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from camsift.archive.recording import Recording
from camsift.deadline import OutOfTimeError
from camsift.engine.flows import Flow, Kind, Step
from camsift.errors import UsageError, describe
from camsift.settings import CameraSettings
from camsift.stages.jobs import Job
from camsift.stages.measure.plan import is_new, is_outdated
from camsift.stages.source import Source
from camsift.store.bundles import Current, read_current
from camsift.store.layout import CameraStore
from camsift.store.ledger import Ledger, delete_unlisted_rows, read_ledger

logger = logging.getLogger(__name__)


@dataclass
class CameraRun:
    store: CameraStore
    settings: CameraSettings
    source: Source
    recordings: list[Recording]
    """Those that the run was pointed at."""
    everything: list[Recording]
    unreadable: list[tuple[Recording, str]] = field(default_factory=list)
    pruned: int = 0
    """How many files were left out of `recordings` because their results were pruned."""
    ledger: Ledger = field(default_factory=dict)
    current: Current | None = None
    error: str | None = None
    is_late: bool = False
    """The deadline came before its work was done."""
    scoring_s: float = 0.0
    confirm_lock: Callable[[], None] = lambda: None

    def load(self) -> None:
        """Call with the lock held: it finishes what a killed run left half done."""
        self.ledger, self.current = read_ledger(self.store), read_current(self.store)
        delete_unlisted_rows(self.store, self.ledger)

    def due(self) -> list[Recording]:
        return [
            r
            for r in self.recordings
            if is_new(r, self.ledger.get(r.file), self.source.archive)
            or is_outdated(self.ledger[r.file], self.current)
        ]

    def run(self, title: str, jobs: Sequence[Job], kind: Kind) -> Flow[None]:
        """Has the engine do these jobs, and resumes once they are committed."""
        started = time.monotonic()
        yield Step(title, jobs, kind)
        if jobs:
            elapsed_s = time.monotonic() - started
            logger.info(
                "Camera %s: %s, %d job(s), took %.1f s.", self.store.name, title, len(jobs), elapsed_s
            )
        self.confirm_lock()

    def guarding(self, flow: Flow[None]) -> Flow[None]:
        if not self.error:
            with self.guarded():
                yield from flow

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """One camera's failure is recorded, and holds up no other."""
        self.confirm_lock()
        try:
            yield
        except UsageError:
            raise
        except OutOfTimeError:
            logger.warning("Camera %s: the deadline came before its work was done.", self.store.name)
            self.is_late = True
        except Exception as error:
            # A job's error is in the log already, with its own traceback.
            logger.error(
                "Camera %s failed: %s",
                self.store.name,
                describe(error),
                exc_info=not getattr(error, "trace", ""),
            )
            self.error = self.error or describe(error)
