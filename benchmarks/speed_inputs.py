"""Long recordings for timing, from one clip: a busy and an idle stretch are encoded once and repeated."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import chain, islice, repeat

import av
import cv2
import numpy as np

from scenes.nuisances import sensor_noise

FPS, KEYFRAME_S, STRETCH_S = 25, 2, 20
NOISE = 2.0
SETTLING = 2 * KEYFRAME_S * FPS
"""Frames that are encoded first and dropped. A camera's encoder does not start anew every stretch."""
SIZES = {720: (1280, 720), 1080: (1920, 1080), 2160: (3840, 2160)}
ENCODERS = {
    "h264": ("libx264", "x264-params", ""),
    "h265": ("libx265", "x265-params", ":log-level=none:open-gop=0"),
}


@dataclass(frozen=True)
class Encoding:
    lines: int
    codec: str
    constant_rate: bool = False

    def __str__(self):
        return f"{self.lines}p-{self.codec}" + "-cbr" * self.constant_rate


def stretch(clip, folder, encoding, is_busy):
    path = folder / f"{encoding}-{'busy' if is_busy else 'idle'}.mp4"
    if path.exists():
        return path
    size = SIZES[encoding.lines]

    def frames():
        with av.open(str(clip)) as container:
            for frame in islice(container.decode(video=0), STRETCH_S * FPS):
                yield frame.to_ndarray(width=size[0], height=size[1], format="bgr24")

    empty = np.median(list(islice(frames(), 0, None, 20)), axis=0).astype(np.uint8)
    pictures = chain(islice(frames(), SETTLING), frames())
    if not is_busy:
        pictures = repeat(empty, SETTLING + STRETCH_S * FPS)
    encoder, key, more = ENCODERS[encoding.codec]
    kbit = 4000 * size[0] * size[1] // (1920 * 1080)
    rate = f"vbv-maxrate={kbit}:vbv-bufsize={2 * kbit}:" + (
        f"bitrate={kbit}" if encoding.constant_rate else "crf=23"
    )
    options = {"preset": "veryfast", key: f"keyint={KEYFRAME_S * FPS}:scenecut=0:bframes=0:{rate}{more}"}
    folder.mkdir(parents=True, exist_ok=True)
    with av.open(str(draft := path.with_suffix(".draft")), "w", format="mp4") as container:
        stream = container.add_stream(encoder, FPS, options, width=size[0], height=size[1])
        for picture in sensor_noise(pictures, FPS, 0, NOISE):
            planes = cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))
        container.mux(stream.encode())
    return draft.rename(path)


def record(stretches, camera, start: datetime, file_s):
    """Strings the stretches' packets into a recorder's files of `file_s` each."""
    output, number = None, 0
    for source in stretches:
        with av.open(str(source)) as container:
            for packet in islice(
                filter(lambda packet: packet.size, container.demux(video=0)), SETTLING, None
            ):
                if number % (file_s * FPS) == 0:
                    if output:
                        output.close()
                    path = camera / f"{start + timedelta(seconds=number / FPS):%Y-%m-%d/%H-%M-%S}.mp4"
                    path.parent.mkdir(parents=True, exist_ok=True)
                    output = av.open(str(path), "w")
                    stream = output.add_stream_from_template(container.streams.video[0])
                packet.time_base, packet.duration, packet.stream = Fraction(1, FPS), 1, stream
                packet.pts = packet.dts = number % (file_s * FPS)
                output.mux(packet)
                number += 1
    output.close()
