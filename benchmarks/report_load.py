"""Times the report, MLflow and the page for a large site: `python benchmarks/report_load.py DIR`.

The tables are written directly. Every file of footage is a link to one rendered video.
"""

import argparse
import shutil
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
from playwright.sync_api import sync_playwright

from camsift.mlflow_log.address import tracking_address
from camsift.stages.publish.report import publish
from camsift.stages.publish.scope import night_of
from camsift.store.commits import key_of
from camsift.store.layout import CameraStore, Store
from camsift.store.ledger import Coverage, revise
from camsift.store.location import Location
from camsift.store.runs import CameraResult, Run, write_run
from camsift.store.tables import EVENTS, FRAMES, write_table
from camsift.workflows.publish_run import log_runs
from scenes.plaza import plaza
from scenes.video import write_video

WIDTH, HEIGHT, FPS, FILE_S, SHARD_FILES, EVENT_S = 640, 360, 10, 60, 5, 5
START = datetime(2025, 6, 14, 22, tzinfo=UTC)
BOX = {"x0": 300, "y0": 150, "x1": 330, "y1": 210}
NO_NETWORK = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]


def write_site(folder: Path, cameras: int, events: int, hours: float) -> tuple[Store, Run]:
    store, random = Store.create(Location.parse(folder / "out")), np.random.default_rng(0)
    video = folder / "archive" / "plaza.mp4"
    write_video(video, plaza(1, FILE_S, []).frames(WIDTH, HEIGHT, FPS), FPS)
    files, results = {}, []
    for number in range(cameras):
        name = f"camera-{number:03}"
        files[name] = [f"{name}/{index:05}.mp4" for index in range(round(hours * 3600 / FILE_S))]
        (video.parent / name).mkdir()
        for file in files[name]:
            (video.parent / file).symlink_to(video)
        write_camera(store.camera(name), files[name], events // cameras, random)
        results.append(CameraResult(camera=name, analysed_s=hours * 3600, new_s=hours * 3600))
    now = datetime.now(UTC)
    run = Run(
        id=f"{now:%Y%m%d-%H%M%S}",
        started=now,
        finished=now,
        archive=str(video.parent.resolve()),
        timezone="UTC",
        archive_settings={},
        experiment="camsift",
        notes=[],
        cameras=results,
    )
    write_run(store, run, files)
    return store, run


def write_camera(camera: CameraStore, files: list[str], events: int, random: np.random.Generator) -> None:
    per_file, count = FILE_S * FPS, len(files) * FILE_S * FPS
    score, rows, found = random.uniform(0, 0.5, count), [], []
    for first in random.choice(count // (EVENT_S * FPS), events, replace=False) * EVENT_S * FPS:
        score[first : first + EVENT_S * FPS] = peak = 1 + random.exponential()
        file, start_s = files[first // per_file], first % per_file / FPS
        found.append(
            {"event_id": key_of(file, start_s), "kind": "anomaly", "score": peak, **BOX}
            | {"file": file, "start_s": start_s, "peak_file": file, "peak_s": start_s + EVENT_S / 2}
            | {"start_time": START + timedelta(seconds=first / FPS), "duration_s": EVENT_S}
            | {"reason": "against the usual direction"}
        )
    write_table(camera.table("events"), pa.Table.from_pylist(found, EVENTS))
    index = np.arange(count)
    columns = {
        "file": pa.array(files).take(index // per_file),
        "offset_s": index % per_file / FPS,
        "score": score,
    }
    columns |= {corner: np.full(count, value) for corner, value in BOX.items()}
    frames = pa.table(
        [columns.get(field.name, pa.nulls(count, field.type)) for field in FRAMES], schema=FRAMES
    )
    for number, file in enumerate(files):
        shard = str(number // SHARD_FILES)
        if number % SHARD_FILES == 0:
            write_table(
                camera.table("frames", shard), frames.slice(number * per_file, SHARD_FILES * per_file)
            )
        timing = {
            "analysed_s": FILE_S,
            "duration_s": FILE_S,
            "start_time": START + timedelta(seconds=number * FILE_S),
        }
        rows.append(
            Coverage(file, "ok", time_in_name=True, width=WIDTH, height=HEIGHT, shards=shard, **timing)
        )
    revise(camera, {}, rows)


@contextmanager
def timed(title: str) -> Iterator[None]:
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    yield
    print(
        f"{title}: {time.perf_counter() - wall_s:.1f} s, {time.process_time() - cpu_s:.1f} s of CPU",
        flush=True,
    )


def opening_s(page: Path) -> float:
    """Until the first thumbnail is on show: the median of five, each with an empty cache."""
    seconds = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=NO_NETWORK)
        for _ in range(5):
            with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
                tab, started = context.new_page(), time.perf_counter()
                tab.goto(page.resolve().as_uri())
                tab.wait_for_function("document.querySelector('.card img').naturalWidth > 0")
                seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder to work in")
    parser.add_argument("--cameras", type=int, default=200)
    parser.add_argument("--events", type=int, default=5000)
    parser.add_argument("--hours", type=float, default=1.0, help="of footage from each camera")
    arguments = parser.parse_args()
    store, run = write_site(arguments.folder, arguments.cameras, arguments.events, arguments.hours)
    for title in ("Report", "Report again"):
        with timed(title):
            warnings = publish(store, night_of(store, run), lambda *_: None).warnings
    with timed("MLflow, in a new store"):
        address = tracking_address(store.root, f"sqlite:///{store.root}/mlflow.db")
        warnings += log_runs(store, address, lambda *_: None)
    if warnings:
        raise SystemExit("\n".join(warnings))
    report = arguments.folder / "out" / "report"
    for kind in ("jpg", "mp4"):
        sizes = [path.stat().st_size for path in (report / "media").glob(f"*.{kind}")]
        print(f"{len(sizes):,} {kind} files: {sum(sizes) / 1e6:.0f} MB")
    page = report / "index.html"
    print(f"The page, {page.stat().st_size / 1e6:.1f} MB, opens in {opening_s(page):.2f} s")


if __name__ == "__main__":
    main()
