"""One interface to a path on local disk or S3."""

import os
import posixpath
import re
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import fsspec

from camsift.errors import UsageError

S3_BLOCK_BYTES = 2**20
QUICK_TRIES, PATIENT_TRIES = 4, 10
"""Waits between tries are random and double. They add up to some 3 s, or 4 minutes."""


def _s3(tries: int) -> Any:
    # The other modes share a quota of retries among requests, which an outage uses up at once.
    retries = {"mode": "legacy", "total_max_attempts": tries}
    # A cached listing would hide other workers' commits.
    return fsspec.filesystem("s3", use_listings_cache=False, config_kwargs={"retries": retries})


@dataclass(frozen=True)
class Location:
    url: str
    """An absolute local path, or `s3://bucket/key`. It is never read as a glob."""

    @classmethod
    def parse(cls, text: str | os.PathLike[str]) -> Location:
        text = os.fspath(text)
        if text.lower().startswith("s3://"):
            if re.match(r"[^/]*[:@]", text[5:]):
                raise UsageError(
                    "An s3:// address takes no keys or port: set AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY "
                    "and AWS_ENDPOINT_URL instead."
                )
            return cls("s3://" + text[5:].rstrip("/"))
        if "://" in text:
            raise UsageError(f"{text.split('://')[0]}:// is not supported: give a local path or s3://.")
        return cls(str(Path(text).expanduser().resolve()))

    def __truediv__(self, relative: str) -> Location:
        return Location(posixpath.join(self.url, relative))

    def __str__(self) -> str:
        return self.url

    @property
    def is_remote(self) -> bool:
        return self.url.startswith("s3://")

    @property
    def name(self) -> str:
        return posixpath.basename(self.url)

    @property
    def parent(self) -> Location:
        return Location(posixpath.dirname(self.url))

    @property
    def fs(self) -> Any:
        if not self.is_remote:
            return fsspec.filesystem("file")
        return _s3(PATIENT_TRIES)

    def reached(self) -> Location:
        """A wrong endpoint is told at once. From then on, an outage is waited out."""
        if self.is_remote:
            _s3(QUICK_TRIES).exists(self.url)
        return self

    def contains(self, other: Location) -> bool:
        return (other.url + "/").startswith(self.url.rstrip("/") + "/")

    def exists(self) -> bool:
        return bool(self.fs.exists(self.url))

    def names(self) -> list[str]:
        """What lies directly in this folder, sorted; nothing when there is no such folder."""
        try:
            return sorted(posixpath.basename(path) for path in self.fs.ls(self.url, detail=False))
        except FileNotFoundError:
            return []

    def open(self) -> IO[bytes]:
        """A seekable stream, which on S3 fetches only the blocks that are read."""
        if not self.is_remote:
            return open(self.url, "rb")
        # A look at the start and the index of a short clip must not fetch all of it.
        size = self.fs.size(self.url)
        block = min(max(size // 16 + 1, S3_BLOCK_BYTES // 32), S3_BLOCK_BYTES)
        stream: IO[bytes] = self.fs.open(self.url, "rb", block_size=block, cache_type="blockcache", size=size)
        return stream

    def read(self) -> bytes:
        return bytes(self.fs.cat_file(self.url))

    def write(self, data: bytes) -> None:
        """Readers see the old content or the new, never a part."""
        if self.is_remote:
            self.fs.pipe_file(self.url, data)
            return
        path = Path(self.url)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{uuid.uuid4().hex}.draft")
        try:
            with draft.open("wb") as stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def remove(self) -> None:
        """Delete this file, or this folder with all in it, if it is there."""
        with suppress(FileNotFoundError):
            if self.is_remote:
                for key in self.fs.find(self.url):
                    self.fs.rm_file(key)
            else:
                self.fs.rm(self.url, recursive=True)
