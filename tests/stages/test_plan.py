import math
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from camsift.archive.recording import Recording
from camsift.settings import CameraSettings, SampleConfig
from camsift.stages.learn.choose_sample import choose_sample
from camsift.stages.measure.plan import LEAD_IN_S, shards_of

START = datetime(2025, 6, 14, tzinfo=UTC)
SHARD_S = 300


@st.composite
def cameras(draw):
    """Recordings in discovery's order, and the lengths of those that can be split."""
    recordings, durations_s, at_s = [], {}, 0
    lengths_s, gaps_s = st.sampled_from([4, 10, 60, 449, 451, 3600]), st.sampled_from([0, 0, 0, 7, 10_000])
    for length_s, gap_s, is_seekable in draw(
        st.lists(st.tuples(lengths_s, gaps_s, st.booleans()), min_size=1)
    ):
        file = f"{len(recordings)}.mp4"
        recordings.append(Recording("gate", file, 1000 * length_s, "1", START + timedelta(seconds=at_s)))
        at_s += length_s + gap_s
        if is_seekable:
            durations_s[file] = length_s
    undated = [Recording("gate", f"clip{number}.mp4", 1000, "1") for number in range(draw(st.integers(0, 3)))]
    return recordings + undated, durations_s


@given(cameras(), st.randoms())
def test_every_moment_of_what_is_due_is_owned_once_and_nothing_else_is(camera, random):
    everything, durations_s = camera
    due = [recording for recording in everything if random.random() < 0.7]
    owned = {}
    for shard in shards_of(due, everything, durations_s, SHARD_S):
        positions = [everything.index(recording) for recording, _ in shard.spans]
        assert all(later - earlier in (0, 1) for earlier, later in pairwise(positions))
        for recording, span in shard.owned:
            owned.setdefault(recording, []).append(span)
    assert list(owned) == due
    for recording, spans in owned.items():
        assert (spans[0].start_s, spans[-1].end_s) == (0, math.inf)
        assert all(earlier.end_s == later.start_s for earlier, later in pairwise(spans))
        assert all(
            min(s.end_s, durations_s.get(recording.file, 0)) - s.start_s <= 1.5 * SHARD_S for s in spans
        )


@given(cameras(), st.data())
def test_shards_stay_put_as_the_archive_grows(camera, data):
    everything, durations_s = camera
    earlier = everything[: data.draw(st.integers(1, len(everything)))]
    before, after = (
        [shard.owned for shard in shards_of(files, files, durations_s, SHARD_S)]
        for files in (earlier, everything)
    )
    assert after[: len(before) - 1] == before[:-1]


def test_a_shard_of_short_files_warms_up_on_those_before_it():
    files = [Recording("gate", f"{n}.mp4", 1, "1", START + timedelta(seconds=10 * n)) for n in range(90)]
    _, middle, _ = shards_of(files, files, {}, SHARD_S)
    first = 30 - int(LEAD_IN_S / 10)
    assert [recording for recording, _ in middle.spans] == files[first:61]
    assert [recording for recording, _ in middle.owned] == files[30:60]


@given(cameras(), st.integers(1, 100))
def test_the_sample_has_its_set_size_however_large_the_archive(camera, stretches):
    recordings, _ = camera
    picks = choose_sample(recordings, CameraSettings(sample=SampleConfig(stretches=stretches)))
    assert sum(picks.values()) == stretches
    assert list(picks) == [recording for recording in recordings if recording in picks]


def test_favoured_files_get_half_of_the_sample():
    recordings = [Recording("gate", f"{number}.mp4", 1000, "1") for number in range(1000)]
    picks = choose_sample(recordings, CameraSettings(sample=SampleConfig(stretches=60)), {"998.mp4"})
    assert picks[recordings[998]] == 30
