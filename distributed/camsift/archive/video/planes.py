"""Scales a decoded picture of any pixel format to upright 8-bit planes."""

import av
import cv2
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange

_DIRECT_FORMATS = {"gray"} | {f"yuv{j}{chroma}p" for j in ("", "j") for chroma in (420, 422, 444, 440, 411)}
_FULL_LUMA, _FULL_CHROMA = (255 / 219, -16 * 255 / 219), (255 / 224, 128 - 128 * 255 / 224)
"""The gain and offset from video's range of levels to the full one."""


def quarter_turns(picture: av.VideoFrame) -> int:
    """Anticlockwise turns that stand the picture upright."""
    return round(picture.rotation / 90) % 4


def upright_planes(picture: av.VideoFrame, width: int, height: int) -> np.ndarray:
    turns = quarter_turns(picture)
    if turns % 2:
        width, height = height, width
    interlaced = picture.interlaced_frame
    picture, full_range = _as_planar_bytes(picture)
    sources = picture.planes
    planes = np.empty((3, height, width), np.uint8)
    planes[len(sources) :] = 128
    ranges = _FULL_LUMA, _FULL_CHROMA, _FULL_CHROMA
    for source, target, (gain, offset) in zip(sources, planes, ranges, strict=False):
        _scale(_pixels(source), target, interlaced)
        if not full_range:
            cv2.addWeighted(target, gain, target, 0, offset, dst=target)
    return np.ascontiguousarray(np.rot90(planes, turns, axes=(1, 2))) if turns else planes


def _as_planar_bytes(picture: av.VideoFrame) -> tuple[av.VideoFrame, bool]:
    """The picture in a format whose planes can be used as they are, and whether its range is full."""
    pixel_format = picture.format
    name = pixel_format.name
    if pixel_format.is_rgb or pixel_format.has_palette:
        return picture.reformat(
            format="yuvj444p", dst_colorspace="ITU601", dst_color_range="JPEG", threads=1
        ), True
    grey = name.startswith(("gray", "ya", "mono"))
    full_range = picture.color_range == ColorRange.JPEG or name.startswith("yuvj")
    if grey:
        full_range = picture.color_range != ColorRange.MPEG
    if name not in _DIRECT_FORMATS:
        levels = "JPEG" if full_range else "MPEG"
        picture = picture.reformat(
            format="gray" if grey else "yuv420p", src_color_range=levels, dst_color_range=levels, threads=1
        )
    return picture, full_range


def _pixels(plane: VideoPlane) -> np.ndarray:
    rows = np.frombuffer(plane, np.uint8).reshape(-1, abs(plane.line_size))
    return rows[: plane.height, : plane.width] if plane.line_size > 0 else rows[::-1, : plane.width]


def _scale(pixels: np.ndarray, target: np.ndarray, interlaced: bool) -> None:
    height, width = target.shape
    if interlaced and 2 <= len(pixels) < 2 * height:
        pixels = cv2.resize(pixels, (pixels.shape[1], len(pixels) // 2), interpolation=cv2.INTER_AREA)
    # OpenCV averages 2x2 blocks many times faster than other areas.
    rows, columns = pixels.shape
    while rows >= 2 * height and columns >= 2 * width and rows % 2 == columns % 2 == 0:
        rows, columns = rows // 2, columns // 2
        pixels = cv2.resize(pixels, (columns, rows), interpolation=cv2.INTER_AREA)
    # Under a halving, interpolation leaves out no pixel.
    shrinks = rows >= height and columns >= width and (rows >= 2 * height or columns >= 2 * width)
    cv2.resize(
        pixels, (width, height), dst=target, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    )
