"""Runs one job in a worker, and counts the attempts at it."""

import gc
import math
import os
import pickle
from contextlib import suppress
from dataclasses import dataclass

from camsift.deadline import OutOfTimeError, check_time, stopping_at
from camsift.engine.embedded import restore_home
from camsift.engine.shared_storage import SharedStorage
from camsift.errors import CamsiftError, UsageError, with_trace
from camsift.stages.jobs import Job
from camsift.store.commits import read_json, write_json

MOST_ATTEMPTS = 4
DEATHS = f"A worker died {MOST_ATTEMPTS} times on one task, perhaps for lack of memory."


@dataclass(frozen=True)
class Task:
    """A job, and what a worker needs to know of the run."""

    job: Job
    run_id: str = ""
    stop_at: float = math.inf
    shared_storage: SharedStorage | None = None

    def begin_attempt(self) -> int:
        """Returns how many earlier attempts of this run never ended.

        Ray retries a task whose worker dies without end, and tells it nothing, so the count is in storage.
        """
        marker = self.job.output.part("attempts")
        earlier = read_json(marker)
        count: int = earlier["count"] if earlier and earlier["run"] == self.run_id else 0
        write_json(marker, {"run": self.run_id, "count": count + 1})
        return count

    def end_attempts(self) -> None:
        with suppress(OSError):  # A marker that stays is ignored by other runs.
            self.job.output.part("attempts").remove()


def run_task(task: Task) -> CamsiftError | None:
    try:
        return run_attempt(task)
    finally:
        task.end_attempts()


def run_attempt(task: Task, earlier: int | None = None) -> CamsiftError | None:
    """Runs on one thread, so that results repeat. `earlier` is given if the attempt is counted already."""
    import cv2
    from threadpoolctl import threadpool_limits

    try:
        with stopping_at(task.stop_at):
            check_time()
            if task.shared_storage:
                task.shared_storage.confirm_mounts()
            earlier = task.begin_attempt() if earlier is None else earlier
            if earlier >= MOST_ATTEMPTS:
                raise CamsiftError(DEATHS)
            job = task.job.after_crash() if earlier else task.job
            stage = job.stage()
            cv2.setNumThreads(1)
            with threadpool_limits(1):
                stage(job)
    except (OutOfTimeError, UsageError) as error:
        return error
    except Exception as error:
        return with_trace(error)
    return None


def load_in_worker(pickled: bytes) -> Task:
    """Prepares a Ray worker for the task, and imports its stage."""
    import ray

    restore_home()
    # Ray shows every GPU to a worker that has reserved none.
    if not ray.get_gpu_ids():
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    task: Task = pickle.loads(pickled)
    if type(task.job) not in _imported:
        _imported.add(type(task.job))
        # PyTorch brings a million objects that last, and collecting garbage among them takes seconds.
        gc.disable()
        with suppress(Exception):  # The attempt reports it.
            task.job.stage()
        gc.freeze()
        gc.enable()
    return task


_imported: set[type] = set()
