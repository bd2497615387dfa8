"""Checks that every node sees the same archive and results as the driver."""

import socket
import uuid
from dataclasses import dataclass

from camsift.errors import UsageError, describe, last_line
from camsift.store.location import Location

NAMES_COMPARED = 20
PATIENCE_S = 120
REMEDY = "Give an s3:// address that every node has keys for, or mount it at the same path on all of them."


@dataclass(frozen=True)
class SharedStorage:
    out: Location
    token: Location
    """A file that only this run has written, so that another folder of the same name will not pass."""
    archive: Location
    landmarks: tuple[Location, ...]

    @classmethod
    def marked(cls, archive: Location, out: Location) -> SharedStorage:
        token = out / f".shared-{uuid.uuid4().hex}"
        token.write(b"")
        landmarks = tuple(archive / name for name in archive.names()[-NAMES_COMPARED:])
        return cls(out, token, archive, (archive,) if archive.fs.isfile(archive.url) else landmarks)

    def confirm_mounts(self) -> None:
        """Cheap enough for every task, since a node may join at any time."""
        self._confirm(with_remote=False)

    def confirm_everywhere(self) -> None:
        import ray
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        probe = ray.remote(num_cpus=0, max_retries=0)(_confirm_here)
        probes = {
            probe.options(scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], False)).remote(
                self
            ): node["NodeManagerHostname"]
            for node in ray.nodes()
            if node["Alive"] and node["Resources"].get("CPU")
        }
        # A node that is lost or slow is no reason to refuse. Its tasks will ask again.
        answers = ray.wait(list(probes), num_returns=len(probes), timeout=PATIENCE_S)[0] if probes else []
        for answer in answers:
            try:
                problem = ray.get(answer)
            except (ray.exceptions.RayTaskError, ray.exceptions.RuntimeEnvSetupError) as error:
                problem = (
                    f"Node {probes[answer]} cannot run camsift ({last_line(error)}). "
                    "Install it there, or submit with --runtime-env cluster/runtime-env.yaml."
                )
            except ray.exceptions.RayError:
                continue
            if problem:
                raise UsageError(problem)

    def _confirm(self, with_remote: bool) -> None:
        for what, root, marks in (
            ("--out", self.out, [self.token]),
            ("the archive", self.archive, self.landmarks),
        ):
            if (with_remote or not root.is_remote) and not any(mark.exists() for mark in marks):
                raise UsageError(f"Node {socket.gethostname()} does not see {what} {root}. {REMEDY}")


def _confirm_here(shared_storage: SharedStorage) -> str:
    try:
        shared_storage.out.reached()
        shared_storage.archive.reached()
        shared_storage._confirm(with_remote=True)
    except UsageError as error:
        return str(error)
    except Exception as error:
        return f"Node {socket.gethostname()} cannot reach the storage ({describe(error)}). {REMEDY}"
    return ""
