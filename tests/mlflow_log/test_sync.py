import shutil
from unittest.mock import Mock
from xml.etree import ElementTree

from camsift.mlflow_log import night
from camsift.workflows.publish_run import publish_run
from camsift.workflows.rebuild_report import rebuild_report
from mlflow_log.logged import Logged
from report.stored import DAY_S, Stored, quiet
from s3 import SECRET_KEY

ODD = '<b>Café\'s</b> 50%: "yard"'


def test_nights_can_be_compared_and_each_camera_shows_its_own(stored, tmp_path):
    gate = stored.record("gate", 0)
    ids = [stored.event(gate, start_s, 1, score=9 - start_s) for start_s in range(5)]
    stored.event(stored.record(ODD, 0), 1)
    assert publish_run(stored.store, stored.run(), None, quiet).warnings == []
    later = stored.event(stored.record("gate", DAY_S), 1)
    publish_run(stored.store, stored.run(30, errors={ODD: "No [link](x) here."}), None, quiet)

    logged = Logged(stored.store)
    first, second = logged.runs()
    assert [run.data.metrics["anomalies_per_hour"] for run in (first, second)] == [1080, 360]
    assert [run.info.status for run in (first, second)] == ["FINISHED", "FAILED"]
    assert ids[0].encode() in logged.artifacts(first, tmp_path)["events.csv"]
    child = logged.runs("gate")[0]
    assert (child.data.tags["mlflow.parentRunId"], child.data.metrics["top_score"]) == (first.info.run_id, 9)
    files = logged.artifacts(child, tmp_path)
    assert [name[-3:] for name in sorted(files)] == [*["jpg", "mp4"] * 3, "jpg", "jpg", "svg"]
    best = (stored.report / "media").glob("*.mp4")
    assert files["events/01-anomaly-9.0.mp4"] in [path.read_bytes() for path in best]
    odd, failed = logged.runs(ODD)
    assert ODD in "".join(ElementTree.fromstring(logged.artifacts(odd, tmp_path)["timeline.svg"]).itertext())
    assert (failed.info.status, failed.data.tags["mlflow.note.content"]) == (
        "FAILED",
        r"No \[link\](x) here.",
    )

    def precision(marks):
        (tmp_path / "marks.csv").write_text(f"event_id,mark\n{marks}")
        rebuild_report(stored.store.root, None, None, str(tmp_path / "marks.csv"), None, None, quiet)
        return [run.data.metrics.get("precision") for run in (*logged.runs(), *logged.runs("gate"), odd)]

    assert precision(f"{ids[0]},real\n{ids[1]},false") == [0.5, None, 0.5, None, None]
    assert precision(f"{ids[1]},real\n{later},false") == [1, 0, 1, 0, None]
    assert "precision" not in logged.runs(ODD)[0].data.metrics


def test_results_on_s3_have_a_lasting_local_store(tmp_path, s3_bucket, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    stored = Stored(tmp_path, f"{s3_bucket}/out")
    stored.event(stored.record("gate", 0), 1)
    outcome = publish_run(stored.store, stored.run(), None, quiet)
    (database,) = (tmp_path / "data").glob("camsift/*/mlflow.db")
    assert (outcome.tracking, outcome.warnings) == (f"sqlite:///{database}", [])
    logged = Logged(stored.store)
    assert "events/01-anomaly-2.0.mp4" in logged.artifacts(logged.runs("gate")[0], tmp_path)
    assert SECRET_KEY.encode() not in database.read_bytes()


def test_a_sync_that_breaks_off_is_redone_without_copies_and_deleted_runs_stay_so(stored, monkeypatch):
    stored.record("gate", 0)
    with monkeypatch.context() as patch:
        patch.setattr(night, "events_csv", Mock(side_effect=ConnectionError("reset")))
        assert "The next run will log" in publish_run(stored.store, stored.run(), None, quiet).warnings[0]
    logged = Logged(stored.store)
    assert [run.info.status for run in logged.runs()] == ["RUNNING"]
    publish_run(stored.store, stored.run(6.1), None, quiet)
    assert [run.info.status for run in logged.runs() + logged.runs("gate")] == ["FINISHED"] * 4

    logged.client.delete_run(logged.runs()[1].info.run_id)
    shutil.rmtree(stored.report)
    publish_run(stored.store, stored.run(6.2), None, quiet)
    assert [run.info.run_name[9:13] for run in logged.runs()] == ["0200", "0212"]
