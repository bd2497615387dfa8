"""`events.csv`: a report's events for a spreadsheet. With `mark` filled in, it is a marks file too."""

import csv
import io

from camsift.report.contents import Event

COLUMNS = (
    *("rank", "event_id", "mark", "camera", "kind", "local_time", "utc_offset", "duration_s", "score"),
    *("reason", "file", "start_s", "x0", "y0", "x1", "y1", "per_day"),
)
FORMULA_STARTS = tuple("=+-@")


def events_csv(events: list[Event]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    for rank, event in enumerate(events, 1):
        time = (f"{event.time:%Y-%m-%d %H:%M:%S}", f"UTC{event.time:%z}") if event.time else ("", "")
        writer.writerow(
            [
                *(rank, event.id, event.mark, _inert(event.camera), event.kind, *time),
                *(round(event.duration_s, 1), event.score, event.reason, _inert(event.file)),
                *(round(event.start_s, 2), *(event.box or [""] * 4), event.per_day),
            ]
        )
    # Without the byte order mark, Excel reads it in the local code page.
    return text.getvalue().encode("utf-8-sig")


def _inert(name: str) -> str:
    return f"'{name}" if name.lstrip().startswith(FORMULA_STARTS) else name
