"""Removes a camera's old results, and the cubes, models and work that nothing uses."""

from collections.abc import Collection
from datetime import datetime, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from camsift.settings import CameraSettings
from camsift.stages.learn.jobs import TrainingPlan
from camsift.stages.publish.folder import ReportFolder
from camsift.store.bundles import CURRENT, read_current, read_description
from camsift.store.commits import keep_only
from camsift.store.layout import CameraStore, Store
from camsift.store.ledger import Coverage, Ledger, delete_tables_if_empty, delete_unlisted_rows, revise
from camsift.store.pruned import read_pruned, write_pruned
from camsift.store.runs import id_prefix, unreported
from camsift.store.tables import read_events, write_table
from camsift.store.tracks import keep_tracks_of


def old_files(camera: CameraStore, ledger: Ledger, before: datetime, recent: Collection[str]) -> list[str]:
    """Those that ended by `before`. One with no known time is old unless it is `recent`ly scored."""
    scored_since = {*recent, *unreported(camera)}

    def is_old(row: Coverage) -> bool:
        if row.start_time is None:
            return row.file not in scored_since
        return row.start_time < before and row.start_time + timedelta(seconds=row.duration_s) <= before

    return [file for file, row in ledger.items() if is_old(row)]


def unused_models(camera: CameraStore, rows: Collection[Coverage]) -> list[str]:
    """Those that are not the camera's current one, and gave none of the `rows` their scores."""
    current = read_current(camera)
    used = {CURRENT, current and current.model, *(row.model for row in rows)}
    return [name for name in camera.folder("models").names() if name not in used]


def prune_results(camera: CameraStore, ledger: Ledger, files: Collection[str]) -> None:
    if files:
        write_pruned(camera, read_pruned(camera) | {file: ledger[file].identity for file in files})
    delete_results(camera, ledger, files)


def delete_results(camera: CameraStore, ledger: Ledger, files: Collection[str]) -> None:
    """Deletes those files' rows from every table, and finishes a killed deletion. The history stays."""
    delete_unlisted_rows(camera, ledger)
    if files:
        revise(camera, ledger, gone=files)
    keep_tracks_of(camera, ledger)
    events, kept = read_events(camera), pa.array(list(ledger), pa.string())
    current = events.filter(pc.field("file").isin(kept) & pc.field("peak_file").isin(kept))
    if len(current) < len(events):
        write_table(camera.table("events"), current)
    delete_tables_if_empty(camera, ledger)


def prune_learning(camera: CameraStore, models: Collection[str]) -> None:
    """What made the current model stays, so that a change of settings redoes only its own stages."""
    for model in models:
        (camera.folder("models") / model).remove()
    if (current := read_current(camera)) is None:
        return  # What is there belongs to a first model that is still to be finished.
    description = read_description(camera.folder("models") / current.model)
    plan = TrainingPlan(camera, CameraSettings(**description["settings"]), tuple(current.sample))
    for output in (plan.detectors, plan.segmenter, plan.classifiers):
        keep_only(output.folder, {output.key})
    for folder in (camera.work("sample"), camera.folder("cubes")):
        keep_only(folder, set(plan.sample))
    for folder in (camera.work("synthesis"), camera.folder("syntheses")):
        keep_only(folder, {output.key for output in plan.syntheses})


def prune_reports(store: Store, before: datetime) -> int:
    """Removes the reports of nights scored before then, but for the one on show. Returns how many."""
    report_folder = ReportFolder(store)
    shown, cutoff = report_folder.read(), id_prefix(before)
    nights = (report_folder.folder / "nights").names()
    old = {night for night in nights if night < cutoff} - {shown and shown.night}
    if old:
        report_folder.list_nights(
            {night: label for night, label in report_folder.nights().items() if night not in old}
        )
    for night in old:
        report_folder.folder_of(night).remove()
    reports = (report_folder.read(night) for night in [None, *set(nights) - old])
    keep_only(
        report_folder.media, {name.split(".")[0] for report in reports if report for name in report.media}
    )
    return len(old)
