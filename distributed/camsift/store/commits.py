"""Keyed outputs. What a key names exists only once its commit, which is written last, does."""

import dataclasses
import hashlib
import json
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from camsift.store.location import Location


def key_of(*parts: object) -> str:
    """A digest of inputs' identities, parameters and a stage's version."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_plain).encode()).hexdigest()[:16]


def write_json(location: Location, value: object) -> None:
    location.write(json.dumps(value, default=_plain).encode())


def read_json(location: Location) -> Any:
    """None when there is no such file."""
    try:
        return json.loads(location.read())
    except FileNotFoundError:
        return None


@dataclass(frozen=True)
class Output:
    folder: Location
    key: str

    def part(self, name: str) -> Location:
        return self.folder / f"{self.key}.{name}"

    def commit(self, record: object) -> None:
        write_json(self.part("json"), record)

    def record(self) -> Any:
        return read_json(self.part("json"))

    def is_committed(self) -> bool:
        return self.part("json").exists()


def keep_only(folder: Location, keys: set[str]) -> None:
    """Delete the other keys' outputs, commits first, and drafts that a killed run left."""
    for name in sorted(folder.names(), key=lambda name: not name.endswith(".json")):
        if name.split(".")[0] not in keys:
            (folder / name).remove()


def _plain(value: Any) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    return value.isoformat()
