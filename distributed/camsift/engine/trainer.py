"""The driver's handle on one Ray Train run, which it can end at any moment."""

import time
import uuid
from typing import Any

import ray

from camsift.engine.embedded import restore_home
from camsift.errors import last_line, with_trace
from camsift.store.location import Location


class Trainer:
    """`fit` runs in an actor, since killing that ends the controller and the workers that it owns."""

    def __init__(self, queue: Any, workers: int, each: dict[str, float], storage: Location) -> None:
        self.name, self.started_at, self.is_dismissed = uuid.uuid4().hex, time.monotonic(), False
        self._queue, self._arguments = queue, (queue, self.name, workers, each, storage)
        self._actor = start_actor(_Fitter)
        # An autoscaler sees this request as it would Ray Train's, which could not be taken back.
        self._request = ray.util.placement_group([each] * workers)
        self._fit: Any = None

    @property
    def has_room(self) -> bool:
        return self._fit is not None

    def poll(self) -> bool:
        """Starts the run once the cluster has room for it. Returns whether the trainer is still alive."""
        if not self.has_room:
            if self.is_dismissed:
                self.stop()
                return False
            if self._request.wait(0.05):
                ray.util.remove_placement_group(self._request)
                self._fit = self._actor.fit.remote(*self._arguments)
            return True
        if not ray.wait([self._fit], timeout=0)[0]:
            return True
        try:
            ray.get(self._fit)
        except ray.exceptions.RayError as error:
            self._queue.abandon.remote(self.name, with_trace(error, f"Training failed: {last_line(error)}"))
        self.stop()
        return False

    def stop(self) -> None:
        if not self.has_room:
            ray.util.remove_placement_group(self._request)
        ray.kill(self._actor)


class _Fitter:
    def __init__(self) -> None:
        restore_home()
        from camsift.engine.train_run import fit  # Ray Train is slow to load, and the driver need not.

        self._fit = fit

    def fit(self, *arguments: Any) -> None:
        self._fit(*arguments)


def start_actor(kind: type) -> Any:
    """Starts it on the driver's node, which no autoscaler takes away."""
    here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
    actor: Any = ray.remote(num_cpus=0, label_selector=here)(kind)
    return actor.remote()
