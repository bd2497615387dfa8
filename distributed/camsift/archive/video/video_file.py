"""A video file as a source of frames: from its beginning or, through its index, from any keyframe."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from itertools import chain, pairwise

import av

from camsift.archive.config import ArchiveConfig
from camsift.archive.video.container import RAW_FORMATS, VideoBytes, creation_time, open_container
from camsift.archive.video.decoding import Decoder, DecodeShortcuts
from camsift.archive.video.demuxing import Demuxer
from camsift.archive.video.frame import Frame, Loss
from camsift.archive.video.packets import Clock, Numbering, Packet
from camsift.store.location import Location

_USUAL_FRAME_RATE = 25
_DURATION_SLACK_S = 1.0


class VideoFile:
    def __init__(
        self,
        location: Location,
        config: ArchiveConfig,
        shortcuts: DecodeShortcuts | None,
        resources: ExitStack,
    ) -> None:
        self._source = resources.enter_context(closing(VideoBytes(location)))
        self._container, self._track = open_container(self._source)
        resources.callback(lambda: self._container.close())
        self._haste = shortcuts
        self._numbering = Numbering()
        self._decoder: Decoder | None = None

        track, codec = self._track, self._track.codec_context
        self._format = self._container.format.name.split(",")[0]
        self._is_raw = self._format in RAW_FORMATS
        self._tick_s = float(track.time_base or 1)
        rate = (config.frame_rate or codec.framerate) if self._is_raw else track.guessed_rate
        self._step_s = 1 / float(rate or _USUAL_FRAME_RATE)
        # AVI has no presentation times and PS may omit them. FFmpeg infers them only for the older codecs.
        self._has_pts = not self._is_raw and not (
            self._format in ("avi", "mpeg") and codec.name in ("h264", "hevc")
        )
        self._times_show_order = self._has_pts or not codec.has_b_frames
        self._shown_dts, self._key_dts = self._read_index()

        self.seekable = bool(self._key_dts) and self._times_show_order
        index = track.index_entries
        self.is_cut_short = bool(self._key_dts) and index[-1].pos + index[-1].size > self._source.size
        self.start = creation_time(self._container)
        self.pixel_aspect = float(track.sample_aspect_ratio or 1)
        self.duration_s = self._stated_duration_s()

    def read_from(self, start_s: float) -> Iterator[Frame | Loss]:
        """Frames and losses in order, from `start_s` or a little earlier."""
        sought = self._seek(start_s) if self.seekable and self._decoder else None
        if self._decoder and not sought:
            self._container.close()
            self._container, self._track = open_container(self._source)
        demuxer = Demuxer(self._source, self._container, self._track)
        packets, first_index = sought or (demuxer.packets(), 0)
        indexed = bool(self._key_dts)
        clock = Clock(
            self._tick_s, self._step_s, use_pts=self._has_pts, use_dts=not self._is_raw, repair=not indexed
        )
        self._decoder = decoder = Decoder(
            self._track,
            self._haste,
            times_show_order=self._times_show_order,
            renumber=not indexed,
        )
        decoder.wanted_s = start_s
        yield from decoder.decode(self._numbering.number(packets, clock, first_index))
        end_s = decoder.end_s or 0.0
        if (stated_end_s := self._stated_end_s(end_s, demuxer)) > end_s:
            yield Loss(end_s, stated_end_s, "the file is cut short")

    def skip(self, position_s: float, start_s: float) -> bool:
        """Hurries the reading under way from `position_s` to `start_s`. False if seeking is quicker."""
        if self._decoder:
            self._decoder.wanted_s = start_s
        position, start = (bisect_right(self._key_dts, self._ticks(s)) for s in (position_s, start_s))
        return not self.seekable or start - position < 2

    def _ticks(self, offset_s: float) -> int:
        return round((offset_s + (self._numbering.origin_s or 0.0)) / self._tick_s)

    def _read_index(self) -> tuple[list[int], list[int]]:
        """The decoding times of all frames and of the keyframes, where the index lists every frame."""
        if self._format not in ("mov", "avi") or self._source.is_fragmented:
            return [], []
        entries = [
            (entry.timestamp, entry.is_keyframe)
            for entry in self._track.index_entries
            if not entry.is_discard
        ]
        times = [time for time, _ in entries]
        # Without its index, an AVI lists just the frames that were read on opening.
        partial = (
            self._format == "avi" and not 0 < self._track.frames <= (times or [0])[-1] + 1 + 1 / self._tick_s
        )
        if partial or any(later <= earlier for earlier, later in pairwise(times)):
            return [], []
        return times, [time for time, is_keyframe in entries if is_keyframe]

    def _seek(self, start_s: float) -> tuple[Iterator[Packet], int] | None:
        """The packets from the keyframe for `start_s`, and their first index. None for the file's first."""
        target = ticks = self._ticks(min(start_s, (self.duration_s or start_s) + _DURATION_SLACK_S))
        with suppress(av.FFmpegError):
            while ticks > self._key_dts[0]:
                self._container.seek(ticks, stream=self._track)
                packets = Demuxer(self._source, self._container, self._track).packets()
                first = next(packets, None)
                if first is None or (dts := first.data.dts) is None or dts <= self._key_dts[0]:
                    break
                shown = first.data.pts if self._has_pts and first.data.pts is not None else dts
                if first.data.is_keyframe and shown <= target:
                    return chain([first], packets), bisect_left(
                        self._shown_dts, dts
                    ) - self._numbering.undecodable
                ticks = min(ticks, dts) - 1
        return None

    def _stated_duration_s(self) -> float | None:
        if self._is_raw or self._source.is_fragmented:
            return None
        if self._format == "avi" and self._track.frames:
            return self._track.frames * self._tick_s
        duration_s = (self._track.duration or 0) * self._tick_s or (
            self._container.duration or 0
        ) / av.time_base
        return duration_s if duration_s > 0 else None

    def _stated_end_s(self, end_s: float, demuxer: Demuxer) -> float:
        """Where the header says that the video ends, if that is credible and clearly after `end_s`."""
        origin_s = self._numbering.origin_s or 0.0
        if self.duration_s is None or self._format not in ("mov", "avi", "matroska"):
            return end_s
        if self._format == "matroska":
            return (
                self.duration_s - origin_s
                if demuxer.reached_s < self.duration_s - _DURATION_SLACK_S
                else end_s
            )
        stated_s = self.duration_s + (self._track.start_time or 0) * self._tick_s - origin_s
        last_listed_s = (
            self._shown_dts[-1] * self._tick_s - origin_s if self._shown_dts else stated_s - _DURATION_SLACK_S
        )
        return stated_s if end_s <= last_listed_s + 1e-6 else end_s
