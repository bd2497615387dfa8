"""Commits measured shards: their frames replace older rows, and `coverage` is written last."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from camsift.archive.config import ArchiveConfig
from camsift.archive.recording import Recording
from camsift.stages.decoding import DELETED
from camsift.stages.jobs import identity
from camsift.stages.measure.jobs import ShardJob
from camsift.store.bundles import Current
from camsift.store.commits import keep_only, key_of
from camsift.store.layout import CameraStore
from camsift.store.ledger import LEFT, Coverage, Ledger, revise
from camsift.store.runs import set_unreported, unreported
from camsift.store.tables import SHARD_TABLES

NOT_JUDGED = "Decoded but not judged: the camera has too little footage to learn from."
KEPT = "Its earlier results are kept."
MOST_LOSSES_TOLD = 5

logger = logging.getLogger(__name__)


def commit_shards(
    camera: CameraStore,
    ledger: Ledger,
    jobs: Sequence[ShardJob],
    config: ArchiveConfig,
    current: Current,
    is_late: bool = False,
) -> float:
    """Update `ledger` with every file whose shards all finished. Returns the workers' seconds on them.

    After a deadline, the finished beginning of a long file is entered too.
    """
    records = {job.output.key: job.output.record() for job in jobs}
    finished, unfinished = [], set[str]()
    for job in jobs:
        files = {recording.file for recording, _ in job.shard.owned}
        if records[job.output.key] is None:
            unfinished |= files
        elif not files & unfinished:
            finished.append(job)
    if not is_late:
        finished = [job for job in finished if not any(r.file in unfinished for r, _ in job.shard.owned)]
    parts: dict[Recording, list[dict[str, Any]]] = defaultdict(list)
    for job in finished:
        own = records[job.output.key]["parts"]
        # A file that is tried again may give other frames under the same job's key.
        shard = key_of(job.output.key, own)
        for table in SHARD_TABLES:
            camera.table(table, shard).write(job.output.part(f"{table}.parquet").read())
        for (recording, _), part in zip(job.shard.owned, own, strict=True):
            parts[recording].append(part | {"shard": shard})
    for recording, own in parts.items():
        if recording.file in unfinished:
            own[-1]["fault"] = (own[-1]["fault"] or {"cause": LEFT}) | {"is_transient": True}
    enter_in_coverage(
        camera, ledger, [_coverage(recording, own, config, current) for recording, own in parts.items()]
    )
    under_way = [job for job in jobs if any(r.file in unfinished for r, _ in job.shard.owned)]
    keep_only(camera.work("scored"), {job.output.key for job in under_way})
    return float(sum(records[job.output.key]["seconds"] for job in finished))


def enter_in_coverage(camera: CameraStore, ledger: Ledger, rows: Sequence[Coverage]) -> None:
    """Commits these rows. A transient fault never replaces a fuller, earlier reading."""
    entered, discarded = [], []
    for row in rows:
        if row.is_damaged:
            logger.warning("Camera %s, %s: %s", camera.name, row.file, row.message)
        earlier = ledger.get(row.file)
        if row.identity or earlier is None or earlier.frames <= row.frames:
            entered.append(row)
            continue
        discarded.append(row)
        if DELETED not in row.message:
            entered.append(replace(earlier, status="partial", message=f"{row.message} {KEPT}", identity=""))
    if rows:
        set_unreported(camera, sorted({*unreported(camera), *(row.file for row in entered)}))
        revise(camera, ledger, entered, discarded=discarded)


def failed_row(recording: Recording, cause: str, is_transient: bool, config: ArchiveConfig) -> Coverage:
    return Coverage(
        recording.file,
        "failed",
        message=cause,
        start_time=recording.start,
        time_in_name=recording.start is not None,
        identity="" if is_transient else identity(recording, config),
    )


def _coverage(
    recording: Recording, parts: list[dict[str, Any]], config: ArchiveConfig, current: Current
) -> Coverage:
    total = {
        name: sum(part[name] for part in parts) for name in ("frames", "seconds", "moved_s", "new_light_s")
    }
    faults = [part["fault"] for part in parts if part["fault"]]
    losses = [loss for part in parts for loss in part["losses"]]
    is_transient = any(fault["is_transient"] for fault in faults)
    problems = [
        f"Lost {_clock(loss['start_s'])} to {_clock(loss['end_s'])}: {loss['cause']}." for loss in losses
    ]
    if len(problems) > MOST_LOSSES_TOLD:
        problems[MOST_LOSSES_TOLD:] = [f"{len(problems) - MOST_LOSSES_TOLD} more stretches were lost."]
    problems += dict.fromkeys(fault["cause"] for fault in faults)
    if not total["frames"]:
        return failed_row(
            recording, " ".join(problems) or "None of its frames can be decoded.", is_transient, config
        )
    header = next(part["header"] for part in parts if part["header"])
    is_judged = current.state != "scarce"
    return Coverage(
        recording.file,
        "partial" if problems else "ok",
        analysed_s=round(total["seconds"], 6),
        message=" ".join(problems if is_judged else [*problems, NOT_JUDGED]),
        frames=total["frames"],
        duration_s=round(max(item["end_s"] for item in parts + losses), 6),
        start_time=header["start"] and datetime.fromisoformat(header["start"]),
        time_in_name=recording.start is not None,
        width=header["width"],
        height=header["height"],
        moved_s=total["moved_s"],
        new_light_s=total["new_light_s"],
        model=current.model if is_judged else None,
        identity="" if is_transient else identity(recording, config),
        settings=current.settings,
        shards=" ".join(part["shard"] for part in parts),
    )


def _clock(seconds: float) -> str:
    return f"{timedelta(seconds=int(seconds))}.{int(seconds % 1 * 10)}"
