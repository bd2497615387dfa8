"""Times camsift beside bare decoding and DVR-Scan: `python benchmarks/speed.py CLIP DIR --dvr-scan PROGRAM`.

CLIP is 20 s or more of a busy scene. camsift is timed as a whole process, on a night when its model
exists. The peers' rates do not depend on length, so they are timed on the first `PEER_S` seconds,
less the time that they take to start.
"""

import argparse
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from os import sched_getaffinity
from pathlib import Path

import av
import s3fs

from speed_inputs import FPS, STRETCH_S, Encoding, record, stretch

BUSY_EVERY = {"busy": 1, "idle": 10}
NIGHT, PEER_S = datetime(2025, 6, 2, 12), 200
CORES = len(sched_getaffinity(0))


def seconds_of(*command):
    started = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return time.perf_counter() - started


def decode(video):
    with av.open(str(video)) as container:
        container.streams.video[0].codec_context.thread_count = 1
        return sum(1 for _ in container.decode(video=0))


def decoding_fps(video):
    with ProcessPoolExecutor(CORES) as pool:
        started = time.perf_counter()
        return sum(pool.map(decode, [video] * CORES)) / (time.perf_counter() - started)


def dvr_scan_fps(program, video, seconds, *options):
    start_s, whole_s = (
        seconds_of(program, "-i", video, "-so", "-dt", f"{s}s", *options) for s in (1, seconds)
    )
    return (seconds - 1) * FPS / (whole_s - start_s)


def camsift_s(archive, out):
    return seconds_of(Path(sys.executable).with_name("camsift"), "score", archive, "--out", out)


def learned(clip, folder, encoding):
    """Results with a model of the camera, from a minute of the busy scene."""
    home = folder / f"{encoding.lines}p-learned"
    if not (home / "out/report").exists():
        busy = stretch(clip, folder / "stretches", encoding, is_busy=True)
        record([busy] * 3, home / "archive/camera", NIGHT - timedelta(days=1), 600)
        camsift_s(home / "archive", home / "out")
    return home / "out"


def night_of(clip, folder, encoding, case, minutes):
    busy, idle = (stretch(clip, folder / "stretches", encoding, is_busy) for is_busy in (True, False))
    return [idle if (n + 5) % BUSY_EVERY[case] else busy for n in range(minutes * 60 // STRETCH_S)]


def measure(arguments, encoding, case):
    folder = arguments.folder / f"{encoding}-{case}"
    shutil.rmtree(folder, ignore_errors=True)
    night = night_of(arguments.clip, arguments.folder, encoding, case, arguments.minutes)
    model = learned(arguments.clip, arguments.folder, encoding)

    def camsift_fps(name, file_s):
        record(night, (archive := folder / name) / "camera", NIGHT, file_s)
        if name == "S3":
            archive = f"{arguments.bucket}/{folder.name}"
            s3fs.S3FileSystem().put(f"{folder / name}/", f"{archive}/", recursive=True)
        return (
            len(night) * STRETCH_S * FPS / camsift_s(archive, shutil.copytree(model, folder / f"{name}.out"))
        )

    record(night[: PEER_S // STRETCH_S], folder / "peers", NIGHT, PEER_S)
    (video,) = folder.glob("peers/*/*")
    tuned = "-fs", 2, "-df", round(encoding.lines * 16 / 9 / 480)
    figures = {
        "decoding": decoding_fps(video),
        "DVR-Scan": dvr_scan_fps(arguments.dvr_scan, video, PEER_S // 10),
        "tuned": dvr_scan_fps(arguments.dvr_scan, video, PEER_S, *tuned),
        "camsift": camsift_fps("long", 600),
    }
    if arguments.short_files:
        figures["10 s files"] = camsift_fps("short", 10)
    if arguments.bucket:
        figures["S3"] = camsift_fps("S3", 600)
    shutil.rmtree(folder)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dvr-scan", default="dvr-scan", help="from `pip install dvr-scan-headless`")
    parser.add_argument("--lines", type=int, nargs="+", default=[720, 1080])
    parser.add_argument("--codecs", nargs="+", default=["h264", "h265"])
    parser.add_argument("--cases", nargs="+", default=list(BUSY_EVERY))
    parser.add_argument("--constant-rate", action="store_true")
    parser.add_argument("--minutes", type=int, default=20)
    parser.add_argument("--short-files", action="store_true", help="also time the footage in 10 s files")
    parser.add_argument("--bucket", help="also time it from this s3:// prefix, to which it is uploaded")
    arguments = parser.parse_args()
    print(f"Frames a second on {CORES} cores")
    for lines in arguments.lines:
        for codec in arguments.codecs:
            for case in arguments.cases:
                encoding = Encoding(lines, codec, arguments.constant_rate)
                figures = measure(arguments, encoding, case).items()
                print(
                    f"{encoding} {case}:", ", ".join(f"{name} {fps:.0f}" for name, fps in figures), flush=True
                )


if __name__ == "__main__":
    main()
