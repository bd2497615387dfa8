"""Decodes numbered packets, leaving out whatever damage has smeared."""

import heapq
import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from statistics import median

import av

from camsift.archive.video.frame import MAX_PIXELS, Frame, Loss
from camsift.archive.video.idle import Idleness
from camsift.archive.video.packets import Packet

_MOST_IN_DECODER = 256
_DAMAGE = "damaged video data"
# These decoders mark the frames that they patched up. The others must be told to fail instead.
_MARK_DAMAGE = {"h264", "mpeg4", "mpeg2video", "mpeg1video"}
_MAX_SKIPPED_PACKETS = 2000
_NO_DATA: av.Packet = av.Packet()


@dataclass(frozen=True)
class DecodeShortcuts:
    """What may be left undone when pictures are only analysed, at a long side of `size_px`."""

    size_px: int
    idleness: Idleness | None


@dataclass(slots=True)
class _Group:
    """A keyframe and the packets that depend on it."""

    key_s: float
    before: _Group | None
    spoiled_from: float = math.inf

    def spoil(self, order: int) -> None:
        self.spoiled_from = min(self.spoiled_from, order)

    @property
    def is_spoiled(self) -> bool:
        return self.spoiled_from < math.inf

    def needs_missing_group(self, packet: Packet) -> bool:
        """Frames shown before their keyframe may refer to the group before."""
        return packet.offset_s < self.key_s and (not self.before or self.before.is_spoiled)

    def smears(self, packet: Packet) -> bool:
        return packet.order >= self.spoiled_from or (packet.shown and self.needs_missing_group(packet))


def _sizes(packets: Iterable[Packet]) -> list[int]:
    return [packet.data.size for packet in packets]


class Decoder:
    def __init__(
        self,
        track: av.VideoStream,
        shortcuts: DecodeShortcuts | None,
        *,
        times_show_order: bool,
        renumber: bool,
    ) -> None:
        """`renumber` is for containers in which damage makes packets vanish uncounted."""
        self.wanted_s = 0.0
        """Groups that end before this time are not decoded."""
        self.end_s: float | None = None
        """How far frames and losses have been accounted for."""
        self._codec = track.codec_context
        if not self._codec.is_open:
            strict = {} if self._codec.name in _MARK_DAMAGE else {"err_detect": "explode"}
            # Scaling down this far smooths the blocks' edges as well as the filter would.
            is_shrunk = shortcuts and max(self._codec.width, self._codec.height) >= 3 * shortcuts.size_px
            rough = {"skip_loop_filter": "nokey"} if is_shrunk else {}
            self._codec.options = {"max_pixels": str(MAX_PIXELS), **strict, **rough}
            self._codec.thread_count = 1
        self._codec.flush_buffers()
        self._times_show_order, self._renumber = times_show_order, renumber
        self._last_fed: tuple[Packet, _Group] | None = None
        self._tickets = count()
        self._fed: dict[int, tuple[Packet, _Group]] = {}
        self._due: list[tuple[int, Packet, _Group]] = []
        """A heap of the slots, each a frame's number and time, that await a picture."""
        self._decoded: deque[tuple[Packet, av.VideoFrame | None, Packet, _Group]] = deque()
        """Slots in order, each with its picture if any, and the packet and group that it came from."""
        # Damage often shows a packet after it begins, and a packet that vanished misnumbers those around it.
        self._unnoticed = 3 if renumber and self._codec.has_b_frames else 1
        has_mp4_header = (self._codec.extradata or b"").startswith(b"\1")
        self._range_in_stream = self._codec.name == "h264" and not has_mp4_header
        self._settled = math.inf
        """The last packet, in decoding order, that damage yet to show cannot reach back to."""
        self._last_index = -1
        self._lost = False
        self._lost_in: _Group | None = None
        self._vanished = 0
        self._recent: deque[Packet] = deque(maxlen=15)
        can_skip = self._codec.name in ("h264", "hevc")
        self._idleness = shortcuts.idleness if shortcuts and can_skip else None
        self._latest: tuple[Packet, av.VideoFrame] | None = None

    def decode(self, packets: Iterable[Packet]) -> Iterator[Frame | Loss]:
        group, end_s, was_idle = None, 0.0, False
        for packet, follows_skip in self._with_idle_marked(self._needed(packets)):
            is_key = packet.data.is_keyframe
            is_seamless = is_key and packet.offset_s <= end_s + packet.duration_s / 2
            if group and packet.follows_loss and not is_seamless:
                group.spoil(packet.order - self._unnoticed)
                if is_key:
                    self._drain()
                    self._decoded.append((packet, None, packet, group))  # Stands for what vanished.
            if group is None or is_key:
                # H.265 counts pictures on through an open group's keyframe, and would miss the idle ones.
                if group and (follows_skip or group.is_spoiled or (was_idle and not packet.is_idle)):
                    self._drain()
                if group and group.before:
                    group.before.before = None  # Keeps the chain from growing with the file.
                group = _Group(packet.offset_s, None if follows_skip else group)
            if packet.damaged:
                group.spoil(packet.order)
            self._feed(packet, group)
            end_s, was_idle = max(end_s, packet.offset_s + packet.duration_s), packet.is_idle
            yield from self._release()
        self._drain()
        yield from self._release()
        if self._lost:
            yield Loss(self.end_s or 0.0, end_s, _DAMAGE)
        self.end_s = end_s

    def _needed(self, packets: Iterable[Packet]) -> Iterator[tuple[Packet, bool]]:
        held: list[Packet] = []
        skipped = False
        for packet in packets:
            if held and packet.data.is_keyframe and packet.offset_s <= self.wanted_s:
                held, skipped = [], True
            held.append(packet)
            if packet.offset_s >= self.wanted_s or packet.is_last or len(held) > _MAX_SKIPPED_PACKETS:
                for needed in held:
                    yield needed, skipped
                    skipped = False
                held = []

    def _with_idle_marked(self, packets: Iterator[tuple[Packet, bool]]) -> Iterator[tuple[Packet, bool]]:
        if not (idleness := self._idleness):
            yield from packets
            return
        upcoming = next(packets, None)

        def rest_of_group() -> tuple[list[Packet], bool]:
            nonlocal upcoming
            rest: list[Packet] = []
            while upcoming and not upcoming[0].data.is_keyframe and len(rest) < _MAX_SKIPPED_PACKETS:
                rest.append(upcoming[0])
                upcoming = next(packets, None)
            return rest, len(rest) < _MAX_SKIPPED_PACKETS and not any(
                p.damaged or p.follows_loss for p in rest
            )

        while upcoming:
            (packet, follows_skip), upcoming = upcoming, next(packets, None)
            size, is_key, ahead = packet.data.size, packet.data.is_keyframe, None
            is_seamless = self._latest and not (follows_skip or packet.follows_loss or packet.damaged)
            if is_key and is_seamless and idleness.may_skip_keyframe(size):
                rest, is_whole = ahead = rest_of_group()
                packet.is_idle = (
                    is_whole and not idleness.needed(_sizes(rest), packet.duration_s) and bool(rest)
                )
            yield packet, follows_skip
            # With frames out of order the packet is still in the decoder, and nothing is skipped.
            is_shown = self._latest and self._latest[0] is packet
            if self._latest and is_shown and is_key:
                idleness.see_keyframe(self._latest[1], size)
            elif self._latest and is_shown:
                idleness.see_packet(self._latest[1], size, packet.duration_s)
            may_be_idle = is_key and (is_shown or packet.is_idle) and idleness.may_be_idle
            if not may_be_idle and not ahead:
                continue
            rest, is_whole = ahead or rest_of_group()
            sizes = _sizes(rest)
            needed = len(rest)
            if may_be_idle and is_whole:
                needed = 0 if packet.is_idle else idleness.needed(sizes, packet.duration_s)
            idleness.see_rest(sizes, needed, (len(rest) + 1) * packet.duration_s)
            for number, each in enumerate(rest):
                each.is_idle = number >= needed
                yield each, False

    def _feed(self, packet: Packet, group: _Group) -> None:
        self._settled = packet.order - self._unnoticed
        if packet.shown and packet.index > self._last_index:
            heapq.heappush(self._due, (packet.index, packet, group))
        if group.smears(packet):
            if len(self._due) > _MAX_SKIPPED_PACKETS:
                self._drain()
            return
        if packet.is_idle and self._latest:
            packet.data = _NO_DATA
            self._place(self._latest[1], packet, group)
            return
        if self._range_in_stream and packet.data.is_keyframe:
            self._codec.color_range = (
                0  # Or the decoder keeps the last one stated, when the stream stops stating it.
            )
        self._last_fed = packet, group
        data, packet.data = packet.data, _NO_DATA
        # The timestamp serves as a ticket. Freeing PyAV's `opaque` swallows any exception in flight.
        data.pts = data.dts = next(self._tickets)
        self._fed[data.pts] = packet, group
        self._fed.pop(data.pts - _MOST_IN_DECODER, None)
        self._take(data)

    def _take(self, data: av.Packet | None) -> None:
        try:
            pictures = self._codec.decode(data)
        except av.FFmpegError:
            if self._last_fed:
                packet, group = self._last_fed
                group.spoil(packet.order - (0 if packet.is_last else self._unnoticed))
            return
        for picture in pictures:
            if picture.pts not in self._fed:
                continue
            packet, group = self._fed[picture.pts]
            # A file that stops in mid-frame is usual, and the patched frame is the end of it.
            if picture.is_corrupt and not (packet.is_last and not picture.key_frame):
                group.spoil(packet.order - self._unnoticed)
            self._latest = packet, picture
            self._place(picture, packet, group)

    def _place(self, picture: av.VideoFrame, packet: Packet, group: _Group) -> None:
        """Gives a picture its packet's number and time or, where those do not show the order, the next."""
        if packet.index <= self._last_index:
            self._times_show_order = False
        while self._due:
            self._last_index, slot, slot_group = heapq.heappop(self._due)
            if slot is packet or (not self._times_show_order and slot_group.key_s >= group.key_s):
                self._decoded.append((slot, picture, packet, group))
                return
            self._decoded.append((slot, None, slot, slot_group))

    def _drain(self) -> None:
        self._take(None)
        self._codec.flush_buffers()
        self._last_fed, self._settled = None, math.inf
        while self._due:
            self._last_index, slot, group = heapq.heappop(self._due)
            self._decoded.append((slot, None, slot, group))

    def _release(self) -> Iterator[Frame | Loss]:
        """Frames whose every reference has come out of the decoder, and so is known to be sound or not."""
        while self._decoded:
            slot, picture, packet, group = self._decoded[0]
            if packet.order > self._settled:
                return
            if self._times_show_order and any(due.order < packet.order for _, due, _ in self._due):
                return
            self._decoded.popleft()
            if self.end_s is None:
                self.end_s = slot.offset_s
            if group.smears(packet):
                if packet.order >= group.spoiled_from:
                    self._lost_in = group  # Its sound frames from here on are too scattered to use.
                self._lost |= group is self._lost_in or group.before is not None
            elif picture is not None and group is not self._lost_in:
                self._lost &= slot.offset_s > self.end_s + slot.duration_s / 4
                if self._lost:
                    yield Loss(self.end_s, slot.offset_s, _DAMAGE)
                    self._count_vanished(slot)
                self._recent.append(slot)
                frame = Frame(
                    slot.index + self._vanished, slot.offset_s, slot.duration_s, self._lost, picture
                )
                self._lost, self.end_s = False, frame.end_s
                yield frame

    def _count_vanished(self, resumed: Packet) -> None:
        if self._renumber and self._recent:
            last = self._recent[-1]
            steps = (resumed.offset_s - last.offset_s) / median(slot.duration_s for slot in self._recent)
            self._vanished += max(0, round(steps) - (resumed.index - last.index))
