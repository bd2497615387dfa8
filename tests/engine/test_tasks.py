from dataclasses import dataclass, replace

from camsift.engine.tasks import DEATHS, MOST_ATTEMPTS, Task, run_task
from camsift.stages.jobs import Job
from camsift.store.commits import Output
from camsift.store.location import Location


@dataclass(frozen=True)
class Calling(Job):
    folder: object
    function: object = id
    is_careful: bool = False

    @property
    def output(self):
        return Output(Location.parse(self.folder), "key")

    def stage(self):
        return self.function

    def describe(self):
        return "a test"

    def after_crash(self):
        return replace(self, is_careful=True)


def test_a_task_that_keeps_killing_its_worker_is_given_up_for_tonight(tmp_path):
    job = Calling(tmp_path)
    for run_id, error in [("tonight", DEATHS), ("tomorrow", "None")]:
        for _ in range(MOST_ATTEMPTS):
            Task(job, "tonight").begin_attempt()
        assert str(run_task(Task(job, run_id))) == error
        assert list(tmp_path.iterdir()) == []


def test_only_an_attempt_after_a_death_is_careful(tmp_path):
    done = []
    task = Task(Calling(tmp_path, done.append), "tonight")
    run_task(task)
    task.begin_attempt()
    run_task(task)
    assert [job.is_careful for job in done] == [False, True]


def test_a_stages_error_comes_back_with_its_traceback_and_without_the_endpoints_password(tmp_path):
    def fetch(_):
        raise OSError("could not reach https://key:hunter2@s3.example/a")

    error = run_task(Task(Calling(tmp_path, fetch)))
    assert str(error) == "OSError: could not reach https://s3.example/a"
    assert "in fetch" in error.trace
    assert "hunter2" not in error.trace
