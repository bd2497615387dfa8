"""False alarms and recall, from pixels: `python benchmarks/quiet.py FOOTAGE DIR [--part NAME ...]`.

FOOTAGE is the shared `footage` folder, with `forum_replay.py` beside it. On the Forum's days the behaviour is
real and the pictures are drawn. What DIR already holds is neither drawn nor scored again.
"""

import argparse
import json
import runpy
import shutil
from collections import Counter
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import quiet_tally as tally
from camsift import api
from forum_incidents import FPS, plant

DAYS = ("2009-07-01", "2009-08-01")
PETS_FPS = 7
AUROC_TARGETS = {"ped2": 98.5, "ped1": 92.5}
JOINS_S = 10
"""More than the longest lull within a replayed clip: a clip this far from every incident is unchanged."""


def forum_archive(footage, folder, day, planted=False):
    """Draws a Forum day, unless that is done, and returns the archive."""
    archive = folder / "footage" / (f"forum-{day}-planted" if planted else f"forum-{day}")
    marker, clips = archive.with_suffix(".done"), archive / "forum"
    if marker.exists():
        return archive
    shutil.rmtree(archive, ignore_errors=True)
    script = runpy.run_path(str(footage.resolve().parent / "forum_replay.py"))
    start = datetime.fromisoformat(f"{day} 08:00").replace(tzinfo=UTC)
    people = pd.read_parquet(footage / f"forum/{day}.parquet")
    replay = partial(script["replay"], floor=footage / "forum/floor.png", start=start, folder=clips)
    if planted:
        rows, incidents = plant(people, seed=start.toordinal())
        draw_changes(replay, people, rows, start, forum_archive(footage, folder, day) / "forum", clips)
        truth = [in_archive(incident, start, script["SCALE"], clips) for incident in incidents]
        truth_file(archive).write_text(json.dumps(truth))
    else:
        replay(people)
    marker.touch()
    return archive


def draw_changes(replay, people, planted, start, plain, clips):
    """Draws the clips that the planted rows add or change, and links the plain day's other clips."""
    files = sorted(plain.glob("*.mp4"))
    first_frames = [(tally.clip_start(file) - start.timestamp()) * FPS for file in files]
    clip = np.searchsorted(first_frames, people.frame, "right") - 1
    near = np.add.outer(planted.frame.unique(), np.arange(-JOINS_S * FPS, JOINS_S * FPS + 1))
    changed = set(clip[people.frame.isin(np.unique(near))])
    redrawn = np.isin(clip, list(changed))
    # One generator deals clothes by person and then the sensor's noise, so the list of persons must not
    # change. Planted walkers borrow the numbers of some who are not redrawn; the rest go in a spare clip.
    unused, walkers = people.person[~redrawn].unique(), planted.person.unique()
    planted = planted.assign(
        person=planted.person.map(dict(zip(walkers, unused[: len(walkers)], strict=True)))
    )
    spare = people[~redrawn & ~people.person.isin(planted.person)].groupby("person").head(2)
    spare = spare.assign(frame=spare.groupby("person").cumcount() + timedelta(days=1).total_seconds() * FPS)
    replay(pd.concat([people[redrawn], planted, spare.astype({"frame": int})], ignore_index=True))
    if len(spare):
        max(clips.iterdir()).unlink()
    for index, file in enumerate(files):
        if index not in changed:
            (clips / file.name).hardlink_to(file)


def in_archive(incident, start, scale, clips):
    """An incident as events would give it: in seconds since 1970 and the clips' pixels, with its file."""
    zero = start.timestamp()
    begins, ends = zero + incident["start"] / FPS, zero + incident["end"] / FPS
    file = max(file for file in clips.iterdir() if tally.clip_start(file) <= begins)
    paths = [
        np.multiply(path, (1 / FPS, scale, scale)) + np.array((zero, 0, 0)) for path in incident["paths"]
    ]
    return {
        "kind": incident["kind"],
        "file": f"{clips.name}/{file.name}",
        "start_s": begins - tally.clip_start(file),
        "start": begins,
        "end": ends,
        "paths": [path.round(2).tolist() for path in paths],
    }


def truth_file(archive):
    return archive.with_name(f"{archive.name}-truth.json")


def score(archive, out, labels=None):
    """The events, and each camera's result."""
    run = api.score(archive, out, labels=labels, settings={"archive": {"timezone": "UTC"}}).run
    for camera in run.cameras:
        # Footage that was not read would pass for a quiet day.
        if camera.error or camera.failed_files or camera.left_files:
            raise SystemExit(f"{camera.camera} was not scored in full: {camera.error or camera.problems}")
        print(f"{camera.camera}: {camera.state}, {camera.files} files, {camera.analysed_s / 60:.1f} min")
    return tally.read_rows(out, "events"), run.cameras


def listed(counts):
    return ", ".join(f"{name} {count}" for name, count in sorted(counts.items())) or "none"


def shares(result, key):
    return {name: f"{found} of {every}" for name, (found, every) in result.by(key).items()}


# Each part yields the table's rows: footage, result and target.


def forum(day, footage, folder, out):
    events, _ = score(forum_archive(footage, folder, day), out)
    result = tally.tally_planted(events, [])
    tally.print_errors(result)
    hours = np.ptp(pd.read_parquet(footage / f"forum/{day}.parquet").frame) / FPS / 3600
    recurring, groups = tally.of_kind(events, "recurring"), tally.recurring_groups(events)
    yield (
        f"Forum, {day} (drawn)",
        f"{len(result.others)} anomalies in {hours:.0f} h, or {len(result.others) * 24 / hours:.1f} in 24 h; "
        f"{len(recurring)} recurring, in {len(groups)} groups",
        "At most 3 anomalies; aim for 1",
    )


def planted_forum(day, footage, folder, out):
    archive = forum_archive(footage, folder, day, planted=True)
    result = tally.tally_planted(score(archive, out)[0], json.loads(truth_file(archive).read_text()))
    tally.print_errors(result)
    yield (
        f"Forum, {day}, planted (drawn)",
        f"{len(result.found)} of {len(result.incidents)} found ({listed(shares(result, 'kind'))}); "
        f"{len(result.found_once)} as one event; {len(result.only_recurring)} only recurring; "
        f"{len(result.others)} other anomalies",
        "18 found, each as one event",
    )


def ordinary(footage, folder, out):
    events, _ = score(footage / "ordinary", out)
    tally.print_errors(tally.tally_labelled(events, []))
    for kind, target in (("anomaly", "At most 2"), ("camera", "1, for the nudge")):
        counts = Counter(event["camera"] for event in tally.of_kind(events, kind))
        yield "`ordinary/`", f"{counts.total()} `{kind}` events ({listed(counts)})", target


def incidents(footage, folder, out):
    ranges = tally.labelled_ranges(footage / "incidents-labels.csv", footage / "incidents")
    result = tally.tally_labelled(score(footage / "incidents", out)[0], ranges)
    tally.print_errors(result)
    found = f"{listed(shares(result, 'camera'))}; {len(result.others)} other anomalies"
    yield "`incidents/`", found, "At least 5 of 6 stampedes, and the bag"


def pets2009(footage, folder, out):
    from identities import identity_scores

    score(footage / "pets2009", out)
    scores = identity_scores(tally.read_rows(out, "tracks"), footage / "pets2009/s2l1-people.csv", PETS_FPS)
    found = "IDF1 {idf1:.2f} (recall {recall:.2f}, precision {precision:.2f}), {tracks} tracks"
    yield "`pets2009/`", found.format(**scores), "IDF1 at least 0.65, with at most 50 tracks"


def benchmark(footage, folder, out):
    archive, labels = footage / "benchmark", footage / "benchmark-labels.csv"
    events, cameras = score(archive, out, labels)
    result = tally.tally_labelled(events, tally.labelled_ranges(labels, archive))
    tally.print_errors(result)
    found, others = shares(result, "camera"), Counter(event["camera"] for event in result.others)
    for camera in cameras:
        name, auroc = camera.camera, 100 * camera.metrics.get("auroc_fused", np.nan)
        yield (
            f"`benchmark/{name}`",
            f"AUROC {auroc:.2f}; {found[name]} ranges; {others[name]} other anomalies",
            f"AUROC at least {AUROC_TARGETS[name]}; 90% of ranges" if name in AUROC_TARGETS else "None",
        )


def kinds(footage, folder, out):
    from kinds import KINDS, RATES, measure

    found, each, false, events = measure(out)
    share = {kind: f"{sum(found[kind, fps] for fps in RATES) / (each * len(RATES)):.0%}" for kind in KINDS}
    yield "`kinds.py` (generated)", f"{listed(share)}; {false} of {events} events false", "90% of each kind"


PARTS = (
    {f"forum-{day}": partial(forum, day) for day in DAYS}
    | {f"forum-{day}-planted": partial(planted_forum, day) for day in DAYS}
    | {part.__name__: part for part in (ordinary, incidents, pets2009, benchmark, kinds)}
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", nargs="+", action="extend", choices=PARTS)
    arguments = parser.parse_args()
    rows = [("Footage", "Result", "Target"), ("---",) * 3]
    for name in arguments.part or PARTS:
        print(f"\n{name}", flush=True)
        rows += PARTS[name](arguments.footage, arguments.folder, arguments.folder / "out" / name)
    print("", *(f"| {' | '.join(row)} |" for row in rows), sep="\n")


if __name__ == "__main__":
    main()
