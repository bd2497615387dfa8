"""Drives the cameras' flows on Ray, which is started only once there is something to do."""

import logging
import math
import queue
import threading
import time
import uuid
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Self

from camsift.deadline import REPORT_S_PER_SHARD, OutOfTimeError
from camsift.engine import ray_data
from camsift.engine.capacity import Capacity, measure_cluster
from camsift.engine.embedded import connected
from camsift.engine.flows import Flow, Flows, PendingJob
from camsift.engine.shared_storage import SharedStorage
from camsift.engine.tasks import Task
from camsift.errors import CamsiftError
from camsift.progress import Progress
from camsift.settings import RunConfig
from camsift.store.layout import Store
from camsift.store.location import Location

if TYPE_CHECKING:
    from camsift.engine.trainers import Trainers

TICK_S = 0.1
MEASURE_EVERY_S = 5.0
WAVE, REFILL_AT = 4, 1.5
"""Tasks in flight for each CPU. More would save little, and a new trainer waits for them."""
SHUTDOWN_S, LATE_SHUTDOWN_S = 20.0, 2.0
ABSENCE_S = 600.0
LOST = f"The cluster has had no node for this work for {ABSENCE_S / 60:g} minutes."

logger = logging.getLogger(__name__)


class Engine:
    def __init__(
        self, config: RunConfig, progress: Progress, stop_at: float = math.inf, preload: Sequence[str] = ()
    ) -> None:
        """The modules in `preload` are imported while Ray starts, which is mostly waiting."""
        self._config, self._progress, self._stop_at, self._preload = config, progress, stop_at, preload
        self._run_id, self._held = uuid.uuid4().hex, ExitStack()
        self._backlog, self._in_flight = ray_data.Backlog(), set[PendingJob]()
        self._ended: queue.SimpleQueue[tuple[PendingJob, CamsiftError | None]] = queue.SimpleQueue()
        self._waves: list[threading.Thread] = []
        self._trainers: Trainers | None = None
        self._shared_storage: SharedStorage | None = None
        self._train_storage: Location | None = None
        self._capacity, self._measured_at = Capacity(0, 0, {}), -math.inf
        self._short_since: dict[str, float] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with self._held:
            if self._trainers:
                self._trainers.close()
            # A thread that is inside Ray as it shuts down can take the process with it.
            latest = time.monotonic() + (LATE_SHUTDOWN_S if time.time() > self._stop_at else SHUTDOWN_S)
            for thread in () if failure else self._waves:
                thread.join(max(0, latest - time.monotonic()))

    def drive(self, flows: Iterable[Flow[None]]) -> None:
        """Until all have ended. At the deadline, `OutOfTimeError` is raised in those that have not."""
        running = Flows(self._progress)
        ready = [pending for flow in flows for pending in running.start(flow)]
        while running.open and time.time() < self._stop_at and not self._has_long_been_without("tasks"):
            self._dispatch(ready)
            ready = self._collect(running)
        self._collect(running, wait_s=0)
        if running.open and self._trainers:
            self._trainers.close()
        while running.open:
            for pending in list(running.open):
                running.end(pending, OutOfTimeError() if time.time() >= self._stop_at else CamsiftError(LOST))

    def _collect(self, running: Flows, wait_s: float = TICK_S) -> list[PendingJob]:
        ready = []
        with suppress(queue.Empty):
            while True:
                pending, error = self._ended.get(timeout=wait_s)
                self._in_flight.discard(pending)
                if pending in running.open:
                    self._stop_at -= REPORT_S_PER_SHARD * (pending.step.kind == "scoring")
                    ready += running.end(pending, error)
                wait_s = 0
        return ready

    def _dispatch(self, ready: list[PendingJob]) -> None:
        if self._train_storage is None:
            self._connect()
        if time.monotonic() - self._measured_at > MEASURE_EVERY_S:
            self._measure()
        for pending in ready:
            if pending.step.kind == "training":
                self._open_trainers().add(pending, self._task_of(pending))
            else:
                self._backlog.add(pending)
        # One task is sent even to a cluster with no room, so that an autoscaler sees the need.
        cpus = max(self._capacity.tasks, 1)
        if self._trainers and self._has_long_been_without("trainers"):
            self._trainers.give_up(CamsiftError(LOST))
        elif self._trainers:
            tasks = len(self._backlog) + len(self._in_flight)
            self._trainers.rebalance(self._capacity, tasks_wait=tasks > max(cpus - self._trainers.cpus, 0))
        if self._trainers and self._trainers.cpus and self._capacity.trainers:
            # Queued tasks would take every CPU that comes free, and no trainer could start or restart.
            self._start_wave(cpus - self._trainers.cpus)
        elif len(self._in_flight) <= REFILL_AT * cpus:
            self._start_wave(WAVE * cpus)

    def _start_wave(self, most_in_flight: int) -> None:
        size = min(len(self._backlog), most_in_flight - len(self._in_flight))
        tasks = {pending: self._task_of(pending) for pending in (self._backlog.take() for _ in range(size))}
        if tasks:
            self._in_flight.update(tasks)
            wave = ray_data.start_wave(tasks, self._config.task_gpus, self._on_end)
            self._waves = [*filter(threading.Thread.is_alive, self._waves), wave]

    def _task_of(self, pending: PendingJob) -> Task:
        return Task(pending.job, self._run_id, self._stop_at, self._shared_storage)

    def _on_end(self, pending: PendingJob, error: CamsiftError | None) -> None:
        self._ended.put((pending, error))

    def _connect(self) -> None:
        assert self._config.archive
        assert self._config.out
        out = Location.parse(self._config.out)
        home = self._held.enter_context(connected(self._config.address, ["ray.data", *self._preload]))
        self._train_storage = Location(home) if home else Store(out).training_runs
        self._measure()
        logger.info("%s Ray has room for %s.", "An embedded" if home else "The cluster's", self._capacity)
        self._capacity.refuse_if_short(self._config)
        if not home:
            self._shared_storage = SharedStorage.marked(Location.parse(self._config.archive), out)
            self._held.callback(self._train_storage.remove)
            self._held.callback(self._shared_storage.token.remove)
            self._shared_storage.confirm_everywhere()
        ray_data.configure()

    def _measure(self) -> None:
        self._capacity, self._measured_at = measure_cluster(self._config), time.monotonic()
        room = {"tasks": self._capacity.tasks, "trainers": self._capacity.trainers}
        self._short_since = {
            work: self._short_since.get(work, self._measured_at) for work in room if not room[work]
        }

    def _has_long_been_without(self, work: str) -> bool:
        return self._measured_at - self._short_since.get(work, math.inf) > ABSENCE_S

    def _open_trainers(self) -> Trainers:
        if self._trainers is None:
            from camsift.engine.trainers import Trainers  # It imports Ray, which must first be configured.

            assert self._train_storage
            self._trainers = Trainers(self._config.train_workers, self._train_storage, self._on_end)
        return self._trainers
