"""How many tasks and trainers a cluster has room for, counting the nodes that an autoscaler can add."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from camsift.errors import UsageError
from camsift.settings import RunConfig

Resources = Mapping[str, float]
Nodes = Sequence[tuple[Resources, int]]
"""Each kind of node, and how many there are of it."""
GPU_SHARE = 0.25


@dataclass(frozen=True)
class Capacity:
    tasks: int
    trainers: int
    train_worker: dict[str, float]
    """What each of a trainer's workers reserves."""

    @classmethod
    def of(cls, present: Nodes, possible: Nodes, config: RunConfig) -> Capacity:
        def room(each: Resources) -> int:
            return max(
                sum(count * _fitting(each, node) for node, count in nodes) for nodes in (present, possible)
            )

        gpus = config.train_gpus
        if gpus is None:
            has_gpus = room({"CPU": 1, "GPU": 1}) > 0
            gpus = has_gpus * (1.0 if config.train_workers > 1 else GPU_SHARE)
        worker = _cpu_with(gpus)
        return cls(room(_cpu_with(config.task_gpus)), room(worker) // config.train_workers, worker)

    def refuse_if_short(self, config: RunConfig) -> None:
        if not self.tasks:
            need = f"A task needs {_in_words(_cpu_with(config.task_gpus))} (run.task_gpus)"
        elif not self.trainers:
            need = (
                f"Training needs {config.train_workers} worker(s) with {_in_words(self.train_worker)} each "
                "(run.train_workers, run.train_gpus)"
            )
        else:
            return
        raise UsageError(
            f"{need}, and the cluster has no room for that. Ask for less, add nodes, or list those that an "
            "autoscaler can add in run.node_groups."
        )


def measure_cluster(config: RunConfig) -> Capacity:
    import ray

    present = [(node["Resources"], 1) for node in ray.nodes() if node["Alive"]]
    possible = [({"CPU": group.cpus, "GPU": group.gpus}, group.count) for group in config.node_groups]
    return Capacity.of(present, possible, config)


def _cpu_with(gpus: float) -> dict[str, float]:
    return {"CPU": 1.0} | ({"GPU": gpus} if gpus else {})


def _in_words(resources: Resources) -> str:
    return " and ".join(f"{amount:g} {name}" for name, amount in resources.items())


def _fitting(each: Resources, node: Resources) -> int:
    """A share of a GPU cannot be spread over two."""
    by_gpus = int(node.get("GPU", 0)) * int(1 / each["GPU"]) if "GPU" in each else sys.maxsize
    return min(int(node.get("CPU", 0)), by_gpus)
