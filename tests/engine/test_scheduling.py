from types import SimpleNamespace

import pytest

from camsift.engine.capacity import Capacity
from camsift.engine.flows import Flows, Step
from camsift.engine.ray_data import Backlog
from camsift.engine.training_queue import TrainingQueue
from camsift.errors import CamsiftError, UsageError
from camsift.settings import RunConfig
from camsift.store.commits import Output
from camsift.store.location import Location

HEAD, CPUS, GPUS = {"CPU": 0}, {"CPU": 8}, {"CPU": 6, "GPU": 2}


@pytest.mark.parametrize(
    ("present", "possible", "settings", "expected"),
    [
        ([(CPUS, 2)], [], {}, (16, 16, None)),
        ([(CPUS, 2)], [], {"train_workers": 3}, (16, 5, None)),
        ([(CPUS, 1), (GPUS, 1)], [], {}, (14, 6, 0.25)),
        ([(CPUS, 1), (GPUS, 1)], [], {"train_gpus": 0}, (14, 14, None)),
        ([(GPUS, 2)], [], {"train_gpus": 0.4, "task_gpus": 1}, (4, 8, 0.4)),
        ([(GPUS, 2)], [], {"train_workers": 4}, (12, 1, 1)),
        ([(HEAD, 1)], [(CPUS, 10), (GPUS, 2)], {"train_workers": 2}, (92, 2, 1)),
        ([(CPUS, 1), ({"GPU": 1}, 1)], [], {}, (8, 8, None)),
    ],
)
def test_room_for_tasks_and_trainers(present, possible, settings, expected):
    capacity = Capacity.of(present, possible, config := RunConfig(**settings))
    assert (capacity.tasks, capacity.trainers, capacity.train_worker.get("GPU")) == expected
    capacity.refuse_if_short(config)


@pytest.mark.parametrize(
    ("nodes", "settings", "told"),
    [
        (HEAD, {}, "A task needs 1 CPU"),
        (CPUS, {"task_gpus": 0.5}, "1 CPU and 0.5 GPU"),
        (CPUS, {"train_workers": 9}, "needs 9 worker"),
        (CPUS, {"train_gpus": 1}, "1 CPU and 1 GPU each"),
        (GPUS, {"train_workers": 3}, "needs 3 worker"),
    ],
)
def test_what_can_never_fit_is_refused(nodes, settings, told):
    config = RunConfig(**settings)
    with pytest.raises(UsageError, match=told):
        Capacity.of([(nodes, 1)], [], config).refuse_if_short(config)


def flow(folder, name, log, *steps):
    for kind, count in steps:
        outputs = [Output(Location.parse(folder), f"{name}{kind[0]}{n}") for n in range(count)]
        try:
            yield Step(kind, [SimpleNamespace(output=output, describe=str) for output in outputs], kind)
        except CamsiftError as error:
            log.append(f"{name}: {error}")
            return
    log.append(name)


def test_a_flow_goes_on_while_another_waits_and_fails_only_once_its_step_has_ended(tmp_path):
    running, log = Flows(lambda *_: None), []
    Output(Location.parse(tmp_path), "bs0").commit({})
    first, second = running.start(flow(tmp_path, "a", log, ("training", 2), ("scoring", 1)))
    (learning,) = running.start(flow(tmp_path, "b", log, ("learning", 1), ("scoring", 2)))
    assert running.end(first, CamsiftError("lost")) == []
    (scoring,) = running.end(learning, None)
    assert (scoring.job.output.key, running.end(scoring, None), log) == ("bs1", [], ["b"])
    assert (running.end(second, None), log, running.open) == ([], ["b", "a: lost"], {})


def test_scoring_goes_round_the_cameras_and_takes_turns_with_learning(tmp_path):
    running, backlog = Flows(lambda *_: None), Backlog()
    for name, kind, count in [
        ("a", "scoring", 4),
        ("b", "learning", 2),
        ("c", "learning", 1),
        ("d", "scoring", 2),
    ]:
        for pending in running.start(flow(tmp_path, name, [], (kind, count))):
            backlog.add(pending)
    order = [backlog.take().job.output.key for _ in range(len(backlog))]
    assert order == ["as0", "bl0", "ds0", "bl1", "as1", "cl0", "ds1", "as2", "as3"]


def test_a_cameras_synthesis_goes_before_the_sampling_of_later_ones(tmp_path):
    running, backlog = Flows(lambda *_: None), Backlog()
    (sample,) = running.start(flow(tmp_path, "a", [], ("learning", 1), ("learning", 1)))
    for pending in running.start(flow(tmp_path, "b", [], ("learning", 3))) + running.end(sample, None):
        backlog.add(pending)
    assert backlog.take().job.output.key == "al0"


def test_a_restarted_trainer_gets_its_job_again_until_that_has_ended():
    queue = TrainingQueue()
    queue.exchange({0: (1, b"later"), 1: (0, b"fatal"), 2: (2, b"last")}, set())
    assert [queue.take("a") for _ in range(2)] == [b"fatal", b"fatal"]
    queue.finish("a", death := CamsiftError("died"))
    queue.finish("a", CamsiftError("Its other rank saw that too."))
    assert queue.take("a") == b"later"
    queue.finish("a", None)
    assert queue.exchange({}, {"a"}) == ([(1, death), (0, None)], 1, {"a"})
    assert queue.take("a") is None
    queue.abandon("never started", error := CamsiftError("no NCCL"))
    assert queue.exchange({}, set())[:2] == ([(2, error)], 0)
