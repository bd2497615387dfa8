"""One Ray Train run. It is slow to start, so it takes job after job until the queue is empty."""

from typing import Any

import ray
import ray.train
from pyarrow.fs import FSSpecHandler, PyFileSystem
from ray.train.collective import broadcast_from_rank_zero
from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

from camsift.deadline import OutOfTimeError
from camsift.engine.ranks import RanksConfig, joined
from camsift.engine.tasks import MOST_ATTEMPTS, load_in_worker, run_attempt, run_task
from camsift.store.location import Location

RESTARTS = 12


def fit(queue: Any, name: str, workers: int, each: dict[str, float], storage: Location) -> None:
    DataParallelTrainer(
        _work_through,
        train_loop_config={"queue": queue, "name": name},
        backend_config=RanksConfig(),
        scaling_config=ray.train.ScalingConfig(
            num_workers=workers, use_gpu="GPU" in each, resources_per_worker=each
        ),
        run_config=ray.train.RunConfig(
            name=name,
            storage_path=storage.url.removeprefix("s3://"),
            storage_filesystem=PyFileSystem(FSSpecHandler(storage.fs)) if storage.is_remote else None,
            failure_config=ray.train.FailureConfig(max_failures=RESTARTS, controller_failure_limit=RESTARTS),  # type: ignore[call-arg]
        ),
    ).fit()


def _work_through(config: dict[str, Any]) -> None:
    queue, name, is_first = config["queue"], config["name"], ray.train.get_context().get_world_rank() == 0
    with joined() as world:
        while pickled := broadcast_from_rank_zero(ray.get(queue.take.remote(name)) if is_first else None):
            task = load_in_worker(pickled)
            if world == 1:
                ray.get(queue.finish.remote(name, run_task(task)))
                continue
            earlier = broadcast_from_rank_zero(task.begin_attempt() if is_first else None)
            error = run_attempt(task, earlier)
            # One rank's error may only mean that another was killed, so the job is tried again.
            is_final = isinstance(error, OutOfTimeError) or earlier + 1 >= MOST_ATTEMPTS
            if is_final if error else is_first:
                task.end_attempts()
                ray.get(queue.finish.remote(name, error))
            if error:
                raise error  # The other ranks are waiting on this one, and Ray Train restarts them all.
