"""Makes the `tracks` table of a judged day, and the events of its odd tracks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from camsift.detectors.registry import CUES
from camsift.judging.config import EventsConfig
from camsift.judging.constants import NEAR_SHARE, TRACK_CUES
from camsift.judging.events import OddTrack, incidents_of, rarity_in_words
from camsift.judging.judge import Verdicts
from camsift.judging.tracks import Tracks
from camsift.stages.judge.days import Day
from camsift.stages.judge.whole_tracks import DayOfTracks
from camsift.store.commits import key_of
from camsift.store.tables import CORNERS, POINT, TIME, TRACKS, table_of
from camsift.store.tracks import track_id

ALL_CUES = CUES | TRACK_CUES


def track_table(camera: str, day: Day, found: DayOfTracks, tracks: Tracks, verdicts: Verdicts) -> pa.Table:
    paths, names = tracks.paths, np.array([own.row.file for own in found.files], object)[found.first_file]
    origins = zip(
        names, found.start_s.round(2).tolist(), paths.boxes[paths.first].round().tolist(), strict=True
    )
    starts = [own.row.start_time.timestamp() if own.row.start_time else np.nan for own in found.files]
    start_us = np.rint((np.array(starts)[found.first_file] + found.start_s) * 1e6)
    points = [pa.array(values, pa.float32()) for values in (paths.time_s, *paths.boxes.T)]
    columns = {
        "track_id": [track_id(day.name, key_of(camera, *origin)) for origin in origins],
        "file": names,
        "start_s": found.start_s,
        "start_time": pa.array(start_us, from_pandas=True).cast(pa.int64()).cast(TIME),
        "duration_s": paths.duration_s.round(3),
        "path": pa.ListArray.from_arrays(
            np.append(paths.first, len(paths.time_s)).astype(np.int32),
            pa.StructArray.from_arrays(points, fields=list(POINT)),
        ),
        "score": verdicts.score,
        "cue": verdicts.cue,
        "per_day": verdicts.per_day,
    }
    return table_of(TRACKS, {cue: own["measure"] for cue, own in tracks.evidence.items()} | columns)


def event_rows(
    camera: str, found: DayOfTracks, ids: list[str], verdicts: Verdicts, extent: str, config: EventsConfig
) -> Iterator[dict[str, Any]]:
    paths, evidence = found.tracks.paths, verdicts.evidence
    odd = np.flatnonzero(verdicts.score >= config.alarm)
    moments_s = np.linspace(evidence["first_s"][odd], evidence["last_s"][odd], 8, axis=1)
    boxes = paths.boxes_at(odd.repeat(8), moments_s.ravel()).reshape(-1, 8, 4)
    peaks = dict(zip(odd.tolist(), paths.boxes_at(odd, evidence["peak_s"][odd]), strict=True))
    index_of, odd_tracks = {ids[index]: index for index in odd.tolist()}, []
    for index, own in zip(odd.tolist(), boxes, strict=True):
        begin, end = (found.begin[index] + float(evidence[name][index]) for name in ("first_s", "last_s"))
        area = (*own.min(0)[:2], *own.max(0)[2:])
        odd_tracks.append(
            OddTrack(
                ids[index],
                begin,
                end,
                str(verdicts.cue[index]),
                verdicts.score[index],
                verdicts.per_day[index],
                area,
            )
        )

    seen = set()
    for incident in incidents_of(odd_tracks, config):
        leader, first = incident.tracks[0], index_of[min(incident.tracks, key=lambda track: track.begin).id]
        lead = index_of[leader.id]
        file, start_s = found.file_at(first, float(evidence["first_s"][first]))
        peak_file, peak_s = found.file_at(lead, float(evidence["peak_s"][lead]))
        box = peaks[lead].round().astype(int).tolist()
        # A copy of a file with no time in its name gives the very same incidents.
        if (sameness := (round(start_s, 2), leader.score, *box)) in seen and not file.row.time_in_name:
            continue
        seen.add(sameness)
        region = (np.add(box[:2], box[2:]) / 2 / paths.picture[lead] // (2 * NEAR_SHARE)).tolist()
        yield {
            "event_id": key_of(camera, "anomaly", file.row.file, round(start_s, 1), leader.id),
            "kind": incident.kind,
            "file": file.row.file,
            "start_s": round(start_s, 3),
            "duration_s": round(max(incident.end - incident.begin, 0.1), 3),
            "start_time": file.time_at(round(start_s, 3)),
            "score": leader.score,
            **dict(zip(CORNERS, box, strict=True)),
            "reason": _reason(
                leader,
                len(incident.tracks),
                float(evidence["measure"][lead]),
                int(verdicts.precedents[lead]),
                extent,
            ),
            "cue": leader.cue,
            "peak_file": peak_file.row.file,
            "peak_s": round(peak_s, 3),
            "model": peak_file.row.model,
            "track_ids": [track.id for track in incident.tracks],
            "per_day": leader.per_day,
            "group_id": key_of(camera, leader.cue, region) if incident.kind == "recurring" else None,
        }


def _reason(track: OddTrack, count: int, measure: float, precedents: int, extent: str) -> str:
    # A detector that has since been removed leaves its cue in the stored segments.
    words = ALL_CUES[track.cue].reason.format(measure=measure) if track.cue in ALL_CUES else track.cue
    others = f", with {count - 1} more" if count > 1 else ""
    return f"{words}{others}; {rarity_in_words(track.per_day, precedents, extent)}"
