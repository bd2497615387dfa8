"""Writes one stored run to MLflow: a run for the job, and a child for each camera."""

from collections import defaultdict
from dataclasses import dataclass

from mlflow import MlflowClient

from camsift.deadline import check_time
from camsift.mlflow_log import artifacts
from camsift.mlflow_log.figures import counts, flat, history_of, night_figures
from camsift.mlflow_log.registry import register
from camsift.mlflow_log.writer import NOTE_TAG, PARENT_TAG, Writer, as_text, at_start
from camsift.report.contents import CameraReport, Event
from camsift.report.spreadsheet import events_csv
from camsift.stages.publish.folder import ReportFolder
from camsift.stages.publish.scope import brings_footage, night_of
from camsift.store.bundles import read_description
from camsift.store.layout import Store
from camsift.store.runs import CameraResult, Run

RUN_TAG = "camsift.run"
DONE_TAG = "camsift.logged"


@dataclass(frozen=True)
class NightWriter:
    client: MlflowClient
    store: Store
    run: Run
    experiment: str
    """Its id."""

    def write(self) -> None:
        run, report_folder = self.run, ReportFolder(self.store)
        night = night_of(self.store, run).night_id if brings_footage(run) else run.id
        report = report_folder.read(night)
        parent = self._writer.begin(run.id, {})
        cameras = {camera.name: camera for camera in report.cameras} if report else {}
        events = defaultdict(list)
        for event in report.events if report else ():
            events[event.camera].append(event)
        for result in run.cameras:
            check_time()
            # A retry shares the night's report, and only the cameras that it made up for are its own.
            camera = cameras.get(result.camera) if night == run.id or result.new_s else None
            self._write_camera(parent, result, camera, events[result.camera])

        wall_s = (run.finished - run.started).total_seconds()
        figures = counts(run.cameras) | {"wall_s": wall_s}
        figures["failed_cameras"] = sum(bool(camera.error) for camera in run.cameras)
        figures["frames_per_s"] = figures["new_frames"] / max(wall_s, 1e-3)
        parameters = {"archive": run.archive, "out": self.store.root.url, "timezone": run.timezone}
        if report and night == run.id:
            figures |= night_figures(report.cameras, report.events)
            parameters["report"] = (report_folder.folder_of(night) / "index.html").url
            self._writer.attach(parent, [("events.csv", events_csv(report.events))])
        parameters |= flat({"archive": run.archive_settings})
        self._writer.end(parent, parameters, at_start(figures), {}, bool(run.exit_status))
        self.client.set_tag(parent, DONE_TAG, "true")

    def _write_camera(
        self, parent: str, result: CameraResult, camera: CameraReport | None, events: list[Event]
    ) -> None:
        own = {PARENT_TAG: parent, "camera": result.camera, "state": result.state or "none"}
        child = self._writer.begin(result.camera, own)
        figures, files = counts([result]) | result.metrics, list(artifacts.of_evaluation(result))
        if result.scoring_s:
            figures["frames_per_worker_s"] = result.new_frames / result.scoring_s
        if camera:
            figures |= night_figures([camera], events)
            files += artifacts.of_night(camera, events, ReportFolder(self.store).media)
        points, notes = at_start(figures), [as_text(result.error or result.note)]
        bundle = self.store.camera(result.camera).folder("models") / (result.model or "")
        if result.model and bundle.exists():
            home = register(self.client, child, result.camera, bundle)
            if home == child:
                description = read_description(bundle)
                points += history_of(description)
                files += artifacts.of_model(bundle, description)
            else:
                link = f"#/experiments/{self.experiment}/runs/{home}"
                notes.append(f"Its model's curves and pictures are in [the run that learned it]({link}).")
        self._writer.attach(child, files)
        tags = {NOTE_TAG: note} if (note := "\n\n".join(filter(None, notes))) else {}
        self._writer.end(
            child, dict(flat(result.settings)) | {"model": result.model}, points, tags, bool(result.error)
        )

    @property
    def _writer(self) -> Writer:
        return Writer(
            self.client, self.experiment, self.run.started, self.run.finished, {RUN_TAG: self.run.id}
        )
