"""Enters an operator's marks: they are kept, shown in the nights' reports, and counted for MLflow."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress

import pyarrow.compute as pc

from camsift.errors import UsageError
from camsift.labels.marks import Mark, Tally
from camsift.stages.publish.folder import ReportFolder
from camsift.stages.publish.scope import night_of
from camsift.store.layout import Store
from camsift.store.runs import files_of, read_run, run_ids
from camsift.store.tables import read_table


def enter_marks(store: Store, given: Mapping[str, Mark | None]) -> dict[str, Mark | None]:
    """Returns those of them that are on events which the store has."""
    report_folder = ReportFolder(store)
    marks = {**report_folder.marks(), **given}
    places = dict(_places(store, list(marks)))
    known = {event: mark for event, mark in given.items() if event in places}
    if given and not known:
        raise UsageError(
            f"Marks: none is on an event in {store.root}. Were they exported from another report?"
        )

    nights: dict[tuple[str, str], str] = {}
    wanted = set(places.values())
    for run_id in run_ids(store):
        brought = ((camera, file) for camera, files in files_of(store, run_id).items() for file in files)
        nights |= dict.fromkeys(wanted.intersection(brought), run_id)
    grouped: dict[str, dict[str, list[Mark | None]]] = defaultdict(lambda: defaultdict(list))
    for event, place in places.items():
        if place in nights:
            grouped[nights[place]][place[0]].append(marks[event])
    tallies = {night: {name: Tally.of(own) for name, own in by.items()} for night, by in grouped.items()}
    kept = {event: mark for event, mark in marks.items() if mark}
    report_folder.write_marks(kept, report_folder.tallies() | tallies)

    for run_id in {nights[places[event]] for event in known if places[event] in nights}:
        if report := report_folder.read(night_of(store, read_run(store, run_id)).night_id):
            for shown in report.events:
                shown.mark = kept.get(shown.id)
            report_folder.keep(report)
    return known


def _places(store: Store, events: list[str]) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each event's camera, and the file that it peaks in."""
    for name in store.cameras() if events else ():
        with suppress(FileNotFoundError):
            table = read_table(store.camera(name).table("events"), ["event_id", "peak_file"])
            for row in table.filter(pc.field("event_id").isin(events)).to_pylist():
                yield row["event_id"], (name, row["peak_file"])
