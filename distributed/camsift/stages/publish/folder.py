"""The `report` folder: the latest page, each night's own, the media they share, and the operator's marks."""

from collections.abc import Mapping
from dataclasses import dataclass

from camsift.labels.marks import Mark, Tally
from camsift.report.contents import Report
from camsift.report.page import render, render_failure, render_nights, title_of
from camsift.report.spreadsheet import events_csv
from camsift.report.troubles import count
from camsift.store.commits import read_json, write_json
from camsift.store.layout import Store
from camsift.store.location import Location

CONTENTS = "report.json"
Tallies = dict[str, dict[str, Tally]]
"""By the run that brought the footage, then by camera."""


@dataclass(frozen=True)
class ReportFolder:
    store: Store

    @property
    def folder(self) -> Location:
        return self.store.root / "report"

    @property
    def page(self) -> Location:
        return self.folder / "index.html"

    @property
    def media(self) -> Location:
        return self.folder / "media"

    def folder_of(self, night: str | None) -> Location:
        return self.folder / "nights" / night if night else self.folder

    def read(self, night: str | None = None) -> Report | None:
        """A night's report, or else the one on show."""
        contents = read_json(self.folder_of(night) / CONTENTS)
        return contents and Report(**contents)

    def show(self, report: Report) -> None:
        self._write(self.folder, report, "")
        if not (self.folder / "nights.js").exists():
            self.list_nights(self.nights())

    def show_failure(self, cause: str) -> None:
        self.page.write(render_failure(cause, self.nights()))
        (self.folder / "events.csv").remove()

    def keep(self, report: Report) -> None:
        assert report.night
        self._write(self.folder_of(report.night), report, "../../")
        label = f"{title_of(report)} ({count(len(report.listed_events), 'event')})"
        self.list_nights(self.nights() | {report.night: label})

    def nights(self) -> dict[str, str]:
        """Those that are kept, each with a line that describes it."""
        return read_json(self.folder / "nights.json") or {}

    def list_nights(self, nights: Mapping[str, str]) -> None:
        (self.folder / "nights.js").write(render_nights(nights))
        write_json(self.folder / "nights.json", nights)

    def marks(self) -> dict[str, Mark]:
        return read_json(self.folder / "marks.json") or {}

    def tallies(self) -> Tallies:
        stored = read_json(self.folder / "tallies.json") or {}
        return {night: {name: Tally(**t) for name, t in cameras.items()} for night, cameras in stored.items()}

    def write_marks(self, marks: Mapping[str, Mark], tallies: Tallies) -> None:
        write_json(self.folder / "marks.json", marks)
        write_json(self.folder / "tallies.json", tallies)

    def _write(self, folder: Location, report: Report, root: str) -> None:
        (folder / "events.csv").write(events_csv(report.events))
        (folder / "index.html").write(render(report, root))
        (folder / CONTENTS).write(report.model_dump_json().encode())
