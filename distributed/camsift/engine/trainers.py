"""Keeps as many trainers at work as there are jobs and room for, and leaves room for tasks."""

import math
import pickle
import time
from itertools import count

import ray

from camsift.engine.capacity import Capacity
from camsift.engine.flows import PendingJob
from camsift.engine.ray_data import OnJobEnd
from camsift.engine.tasks import Task
from camsift.engine.trainer import Trainer, start_actor
from camsift.engine.training_queue import TrainingQueue
from camsift.errors import CamsiftError, last_line, with_trace
from camsift.store.location import Location

LEAST_RUN_S = 120.0
"""A trainer makes way for tasks only once it has been worth starting."""
REST_S = 60.0
"""While tasks keep the CPUs busy, jobs gather for this long after one has left."""


class Trainers:
    def __init__(self, workers: int, storage: Location, on_end: OnJobEnd) -> None:
        self._queue = start_actor(TrainingQueue)
        self._workers, self._storage, self._on_end = workers, storage, on_end
        self._numbers = count()
        self._pending: dict[int, PendingJob] = {}
        self._new: dict[int, tuple[int, bytes]] = {}
        self._left_at = -math.inf
        self.alive: list[Trainer] = []

    @property
    def cpus(self) -> int:
        return self._workers * len(self.alive)

    def add(self, pending: PendingJob, task: Task) -> None:
        """A camera's later steps go before other cameras' first, so that it can be scored soon."""
        number = next(self._numbers)
        self._pending[number], self._new[number] = pending, (pending.rank, pickle.dumps(task))

    def rebalance(self, capacity: Capacity, tasks_wait: bool) -> None:
        alive = [trainer for trainer in self.alive if trainer.poll()]
        if len(alive) < len(self.alive):
            self.alive, self._left_at = alive, time.monotonic()
        if not self._pending and not self.alive:
            return
        dismissed = {trainer.name for trainer in self.alive if trainer.is_dismissed}
        try:
            ended, waiting, working = ray.get(self._queue.exchange.remote(self._new, dismissed))
        except ray.exceptions.RayActorError as loss:
            self.give_up(with_trace(loss, f"Training failed: {last_line(loss)}"))
            return
        self._new = {}
        for number, error in ended:
            self._on_end(self._pending.pop(number), error)
        room = max(capacity.trainers, 1)
        if tasks_wait:
            room = min(room, max(1, capacity.tasks // 2 // self._workers))
        starting = [trainer for trainer in self.alive if trainer.name not in working]
        for trainer in starting[waiting:]:
            trainer.is_dismissed |= not trainer.has_room
        for trainer in self.alive[room:]:
            trainer.is_dismissed |= time.monotonic() - trainer.started_at > LEAST_RUN_S
        if tasks_wait and time.monotonic() - self._left_at < REST_S:
            return
        for _ in range(min(waiting - len(starting), room - len(self.alive))):
            self.alive.append(Trainer(self._queue, self._workers, capacity.train_worker, self._storage))

    def close(self) -> None:
        """Ends every trainer within seconds, whatever it is doing."""
        for trainer in self.alive:
            trainer.stop()
        self.alive = []
        ray.kill(self._queue)

    def give_up(self, error: CamsiftError) -> None:
        """Fails every job. Later ones start afresh."""
        if self._pending:
            self.close()
            for pending in self._pending.values():
                self._on_end(pending, error)
            self._queue, self._pending, self._new = start_actor(TrainingQueue), {}, {}
