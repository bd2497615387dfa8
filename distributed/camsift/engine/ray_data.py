"""Runs jobs on Ray Data, as one data set for each wave of them. A row is a task, never pixels."""

import heapq
import logging
import pickle
import threading
from collections.abc import Callable
from itertools import count
from typing import Any

from camsift.engine.flows import PendingJob
from camsift.engine.tasks import Task, load_in_worker, run_task
from camsift.errors import CamsiftError, last_line, with_trace

OnJobEnd = Callable[[PendingJob, CamsiftError | None], None]

logger = logging.getLogger(__name__)


class Backlog:
    """Learning and scoring take turns.

    Cameras are learned one after another, so that the first can be scored early. Scoring goes round the
    cameras a shard at a time, so that a deadline leaves each with the same coverage.
    """

    def __init__(self) -> None:
        self._learning: list[tuple[int, int, PendingJob]] = []
        self._scoring: list[tuple[int, int, PendingJob]] = []
        self._arrivals, self._turns = count(), count()

    def __len__(self) -> int:
        return len(self._learning) + len(self._scoring)

    def add(self, pending: PendingJob) -> None:
        is_scoring = pending.step.kind == "scoring"
        queue, rank = (self._scoring, pending.number) if is_scoring else (self._learning, pending.rank)
        heapq.heappush(queue, (rank, next(self._arrivals), pending))

    def take(self) -> PendingJob:
        is_learning = self._learning and (not self._scoring or next(self._turns) % 2)
        return heapq.heappop(self._learning if is_learning else self._scoring)[-1]


def configure() -> None:
    import ray.data

    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    # Waves are small already, and Ray Data would keep a share of the CPUs for each, even for one straggler.
    context.op_resource_reservation_enabled = False
    context.set_config("backpressure_policies.enabled", [])
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)


def start_wave(tasks: dict[PendingJob, Task], gpus: float, on_end: OnJobEnd) -> threading.Thread:
    # A daemon, or Ctrl-C would wait for the wave to end.
    thread = threading.Thread(target=_run, args=(tasks, gpus, on_end), daemon=True)
    thread.start()
    return thread


def _run(tasks: dict[PendingJob, Task], gpus: float, on_end: OnJobEnd, tries: int = 2) -> None:
    import ray.data

    left = dict(enumerate(tasks))
    items = [{"number": number, "task": pickle.dumps(tasks[pending])} for number, pending in left.items()]
    try:
        rows = ray.data.from_items(items, override_num_blocks=len(items))
        results: Any = rows.map(_task, num_cpus=1, num_gpus=gpus)
        for batch in results.iter_batches(batch_size=1, prefetch_batches=0, batch_format="pyarrow"):
            (row,) = batch.to_pylist()
            on_end(left.pop(row["number"]), pickle.loads(row["error"]))
    except Exception as error:
        if tries > 1 and left and ray.is_initialized():
            logger.warning("Ray Data failed, and its %d job(s) are sent again.", len(left), exc_info=error)
            _run({pending: tasks[pending] for pending in left.values()}, gpus, on_end, tries - 1)
            return
        for pending in left.values():
            on_end(pending, with_trace(error, last_line(error)))


def _task(row: dict[str, Any]) -> dict[str, Any]:
    return {"number": row["number"], "error": pickle.dumps(run_task(load_in_worker(row["task"])))}
