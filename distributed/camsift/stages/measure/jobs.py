"""The jobs that measure footage with a camera's model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from camsift.archive.recording import Recording
from camsift.stages.jobs import DecodingJob, identity, output_of
from camsift.stages.measure.plan import Shard
from camsift.store.commits import Output
from camsift.store.location import Location


@dataclass(frozen=True)
class ProbeJob(DecodingJob):
    recording: Recording

    @cached_property
    def output(self) -> Output:
        return output_of(
            self.camera, "scored", self.recording.file, identity(self.recording, self.source.archive)
        )

    def stage(self) -> Callable[[Self], None]:
        from camsift.stages.measure.probe import probe_duration

        return probe_duration

    def describe(self) -> str:
        return f"camera {self.camera.name}, length of {self.recording.file}"


@dataclass(frozen=True)
class ShardJob(DecodingJob):
    bundle: Location
    shard: Shard

    @cached_property
    def output(self) -> Output:
        owned = [(r.file, identity(r, self.source.archive), span) for r, span in self.shard.owned]
        return output_of(self.camera, "scored", self.bundle.name, owned)

    def stage(self) -> Callable[[Self], None]:
        from camsift.stages.measure.shard import measure_shard

        return measure_shard

    def describe(self) -> str:
        (first, span), (last, _) = self.shard.owned[0], self.shard.owned[-1]
        files = f"{first.file} from {span.start_s:g} s" if first == last else f"{first.file} to {last.file}"
        return f"camera {self.camera.name}, shard {self.output.key} ({files})"
