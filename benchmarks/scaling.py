"""How time and memory grow: `python benchmarks/scaling.py CLIP DIR [PART ...]`."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from speed import NIGHT, camsift_s, learned, night_of
from speed_inputs import Encoding, record

CAMSIFT, HD = Path(sys.executable).with_name("camsift"), Encoding(720, "h264")


class Site:
    def __init__(self, clip, folder):
        self.clip, self.folder = clip, folder

    def night(self, case, minutes, cameras=1, encoding=HD, has_model=True):
        """A new archive, and results with a model for each camera."""
        home = self.folder / "scaling"
        shutil.rmtree(home, ignore_errors=True)
        stretches = night_of(self.clip, self.folder, encoding, case, minutes)
        if has_model:
            shutil.copytree(learned(self.clip, self.folder, HD), home / "out")
        for name in ["camera", *(f"camera{number}" for number in range(2, cameras + 1))]:
            record(stretches, home / "archive" / name, NIGHT, 600)
            if name != "camera":
                shutil.copytree(home / "out/models/camera=camera", home / f"out/models/camera={name}")
        return home / "archive", home / "out"


def footage(site):
    for minutes in (10, 100):
        archive, out = site.night("idle", minutes)
        print(f"{minutes} minutes, 90% idle: {camsift_s(archive, out):.1f} s, {_tables(out, minutes)}")


def cameras(site):
    for count in (3, 30):
        print(f"{count} cameras of 3 minutes, 90% idle: {camsift_s(*site.night('idle', 3, count)):.1f} s")


def cores(site):
    everything = os.sched_getaffinity(0)
    for count in (1, 2):
        archive, out = site.night("busy", 20)
        os.sched_setaffinity(0, sorted(everything)[:count])
        print(f"{count} core(s), 20 busy minutes: {camsift_s(archive, out):.1f} s, {_tables(out, 20)}")
        os.sched_setaffinity(0, everything)


def learning(site):
    first, later = (camsift_s(*site.night("busy", 20, has_model=has_model)) for has_model in (False, True))
    print(f"20 busy minutes: {first:.1f} s on a first night, and {later:.1f} s with a model")


def memory(site):
    archive, out = site.night("busy", 2, encoding=Encoding(2160, "h264"), has_model=False)
    driver = psutil.Popen([CAMSIFT, "score", archive, "--out", out], stdout=subprocess.DEVNULL)
    peaks = {}
    while driver.poll() is None:
        with suppress(psutil.Error):
            for process in (driver, *driver.children(recursive=True)):
                peaks[process.pid] = max(peaks.get(process.pid, 0), process.memory_info().rss / 1e9)
        time.sleep(0.2)
    assert driver.returncode == 0
    own = peaks.pop(driver.pid)
    print(f"A first night at 4K: the driver peaks at {own:.2f} GB, and a worker at {max(peaks.values()):.2f}")


def _tables(out, minutes):
    files = [path for table in ("frames", "events", "coverage") for path in (out / table).rglob("*.parquet")]
    return f"tables of {sum(path.stat().st_size for path in files) / 1e6 * 24 * 60 / minutes:.0f} MB a day"


if __name__ == "__main__":
    parts = {part.__name__: part for part in (footage, cameras, cores, learning, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=parts, metavar="|".join(parts))
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](Site(arguments.clip, arguments.folder))
