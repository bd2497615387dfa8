"""Gives each packet its frame's number and time without decoding, so skipping and damage shift nothing."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import av

_MAX_REORDER = 16
_MAX_PAUSE_S = 3600.0
"""A longer step forward is taken for a change of the clock."""
_MIN_STEP_S = 1e-3
_MAX_HELD_S = 1.0
"""How long a frame may stand beyond its stated duration before the rest is a pause."""


@dataclass(slots=True, eq=False)
class Packet:
    data: av.Packet
    follows_loss: bool
    """The container shows that bytes are missing before it."""
    damaged: bool = False
    """The container shows that bytes are missing in it."""
    order: int = 0
    """Its place in decoding order."""
    is_last: bool = False
    shown: bool = True
    is_idle: bool = False
    """It shows what the packet before it does, and need not be decoded."""
    index: int = -1
    offset_s: float = float("-inf")
    duration_s: float = 0.0


class Clock:
    """Turns timestamps, in decoding order, into seconds that run on across jumps and wraps."""

    def __init__(self, tick_s: float, step_s: float, *, use_pts: bool, use_dts: bool, repair: bool) -> None:
        self.step_s = step_s
        self._tick_s = tick_s
        self._use_pts, self._use_dts, self._repair = use_pts, use_dts, repair
        self._shift_s = 0.0
        self._last_decoded_s: float | None = None
        self._latest_s = -step_s
        self._started = False

    def stated_duration_s(self, data: av.Packet) -> float:
        return (
            data.duration * self._tick_s
            if self._use_dts and data.duration and data.duration > 0
            else self.step_s
        )

    def time_s(self, data: av.Packet) -> float:
        dts = data.dts if self._use_dts else None
        pts = data.pts if self._use_pts and data.pts is not None else dts
        if pts is None:
            time_s = self._latest_s + self.stated_duration_s(data)
        else:
            time_s = pts * self._tick_s + self._shift_s
            if self._repair and dts is not None:
                time_s += self._correction_s(time_s, dts * self._tick_s + self._shift_s)
        self._latest_s = max(self._latest_s, time_s) if self._started else time_s
        self._started = True
        return time_s

    def _correction_s(self, time_s: float, decoded_s: float) -> float:
        correction_s = 0.0
        if self._last_decoded_s is not None:
            step_s = decoded_s - self._last_decoded_s
            if not -self.step_s <= step_s <= _MAX_PAUSE_S:
                correction_s = self._latest_s + self.step_s - time_s
                self._shift_s += correction_s
            elif step_s <= 0:  # Jitter, which the following timestamps make up for.
                correction_s = _MIN_STEP_S - step_s
            elif step_s < _MAX_HELD_S:
                self.step_s += (step_s - self.step_s) / 2
        self._last_decoded_s = decoded_s + correction_s
        return correction_s


class Numbering:
    """Ranks packets by presentation time. The first frame that can be decoded is frame 0, at 0 s."""

    def __init__(self) -> None:
        self.origin_s: float | None = None
        self.undecodable = 0
        """Frames before frame 0, which need a keyframe that the file does not have."""

    def number(self, packets: Iterable[Packet], clock: Clock, first_index: int = 0) -> Iterator[Packet]:
        """The packets in decoding order, from the first keyframe. `first_index` is not 0 after a seek."""
        waiting: deque[Packet] = deque()
        previous = None
        for index, (time_s, packet) in enumerate(
            self._by_time(packets, clock, waiting, first_index), first_index
        ):
            if self.origin_s is None:
                self.origin_s = time_s
            packet.index, packet.offset_s = index, round(time_s - self.origin_s, 6)
            packet.duration_s = clock.stated_duration_s(packet.data)
            if previous:
                if packet.offset_s <= previous.offset_s:
                    packet.offset_s = previous.offset_s + _MIN_STEP_S
                longest_s = previous.duration_s + (0 if packet.follows_loss else _MAX_HELD_S)
                previous.duration_s = min(packet.offset_s - previous.offset_s, longest_s)
            previous = packet
            # The newest one waits for its duration; the last in the file waits to be known as that.
            while len(waiting) > 1 and (not waiting[0].shown or 0 <= waiting[0].index < index):
                yield waiting.popleft()
        if waiting:
            waiting[-1].is_last = True
        yield from waiting

    def _by_time(
        self, packets: Iterable[Packet], clock: Clock, waiting: deque[Packet], first_index: int
    ) -> Iterator[tuple[float, Packet]]:
        heap: list[tuple[float, int, Packet]] = []
        first_key_s, undecodable = None, 0
        for order, packet in enumerate(packets):
            time_s = clock.time_s(packet.data)
            if first_key_s is None and packet.data.is_keyframe:
                first_key_s, first_key_order = time_s, order
            leads = first_key_s is None or (time_s < first_key_s and order - first_key_order <= _MAX_REORDER)
            if leads and first_index == 0:
                undecodable += not packet.data.is_discard
                self.undecodable = undecodable
                continue
            packet.order, packet.shown = order, not packet.data.is_discard
            waiting.append(packet)
            if packet.shown:
                heapq.heappush(heap, (time_s, order, packet))
            if len(heap) > _MAX_REORDER:
                yield heapq.heappop(heap)[::2]
        yield from (item[::2] for item in sorted(heap))
