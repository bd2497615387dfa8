"""Sets rows of the `events` table against the truth, for quiet.py and for experiments."""

import csv
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import av
import numpy as np
import pyarrow.parquet as pq

CLIP_NAME = "%Y-%m-%d_%H-%M-%S"
NEAR_PX, NEAR_S = 12, 0.5
"""How far an event's box and peak may lie from a planted walker. The pixels are about one body's width."""


@dataclass(frozen=True)
class Tally:
    incidents: list[dict]
    """The truth, each with the `anomalies` and the `recurring` events that match it."""
    others: list[dict]
    """The anomalies that match no incident."""

    @property
    def found(self):
        return [incident for incident in self.incidents if incident["anomalies"]]

    @property
    def missed(self):
        return [incident for incident in self.incidents if not incident["anomalies"]]

    @property
    def found_once(self):
        return [incident for incident in self.incidents if len(incident["anomalies"]) == 1]

    @property
    def only_recurring(self):
        return [incident for incident in self.missed if incident["recurring"]]

    def by(self, key):
        """(found, all) for each value of `key`, such as "kind" or "camera"."""
        found, every = (Counter(incident[key] for incident in own) for own in (self.found, self.incidents))
        return {value: (found[value], every[value]) for value in sorted(every)}


def read_rows(out, table):
    folder = Path(out) / table
    return pq.read_table(folder).to_pylist() if any(folder.glob("*/*.parquet")) else []


def of_kind(events, kind):
    return [event for event in events if event["kind"] == kind]


def recurring_groups(events):
    return {(event["camera"], event["group_id"]) for event in of_kind(events, "recurring")}


def clip_start(file):
    """When a Forum clip begins, in seconds since 1970."""
    return datetime.strptime(Path(file).stem, CLIP_NAME).replace(tzinfo=UTC).timestamp()


def labelled_ranges(labels_csv, archive):
    """The truth for `tally_labelled`: the `camera`, `file`, `start_s` and `end_s` of each range."""
    ranges = []
    for row in csv.DictReader(Path(labels_csv).read_text().splitlines()):
        if row["first_frame"]:
            file = row["file"]
            with av.open(str(Path(archive) / file)) as container:
                fps = float(container.streams.video[0].average_rate)
            start_s, end_s = int(row["first_frame"]) / fps, (int(row["last_frame"]) + 1) / fps
            ranges.append({"camera": file.split("/")[0], "file": file, "start_s": start_s, "end_s": end_s})
    return ranges


def overlaps_range(event, labelled):
    return (
        event["file"] == labelled["file"]
        and event["start_s"] < labelled["end_s"]
        and labelled["start_s"] < event["start_s"] + event["duration_s"]
    )


def shows_planted(event, incident):
    """Time alone would credit an event about a real walker who passes meanwhile, so the box must fit too."""
    start = clip_start(event["file"]) + event["start_s"]
    if event["x0"] is None or start > incident["end"] or start + event["duration_s"] < incident["start"]:
        return False
    t, x, y = np.concatenate(incident["paths"]).T
    then = np.abs(t - clip_start(event["peak_file"]) - event["peak_s"]) <= NEAR_S
    gaps = np.hypot(x - x.clip(event["x0"], event["x1"]), y - y.clip(event["y0"], event["y1"]))
    return bool((gaps[then] <= NEAR_PX).any())


def tally(events, truth, matches):
    anomalies, recurring = of_kind(events, "anomaly"), of_kind(events, "recurring")
    incidents = [
        incident
        | {
            "anomalies": [event for event in anomalies if matches(event, incident)],
            "recurring": [event for event in recurring if matches(event, incident)],
        }
        for incident in truth
    ]
    matched = [event for incident in incidents for event in incident["anomalies"]]
    return Tally(incidents, [event for event in anomalies if event not in matched])


def tally_planted(events, truth):
    """`truth` is a planted day's NAME-truth.json, or [] for a plain day."""
    return tally(events, truth, shows_planted)


def tally_labelled(events, ranges):
    """`ranges` come from `labelled_ranges`, or are [] for footage with no incident."""
    return tally(events, ranges, overlaps_range)


def print_errors(result):
    for event in sorted(result.others, key=lambda event: (event["file"], event["start_s"])):
        print(f"False: {event['file']} at {event['start_s']:.1f} s, {event['score']:.2f}: {event['reason']}")
    for incident in result.incidents:
        what = f"{incident.get('kind', 'range')} in {incident['file']} at {incident['start_s']:.1f} s"
        if not incident["anomalies"]:
            print(f"Missed: {what}" + (", shown only as recurring" if incident["recurring"] else ""))
        elif len(incident["anomalies"]) > 1:
            print(f"Split: {what}, into {len(incident['anomalies'])} events")
