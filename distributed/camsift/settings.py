"""TOML to validated, frozen parameters."""

import tomllib
from collections.abc import Mapping
from datetime import time
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, create_model, model_validator

from camsift.archive.config import ArchiveConfig
from camsift.config import Config
from camsift.detectors.registry import DETECTORS
from camsift.errors import UsageError
from camsift.judging.config import EventsConfig
from camsift.synthesis.config import SynthesisConfig
from camsift.vision.config import VisionConfig

DEFAULT_FILE = "camsift.toml"
PRESETS = Path(__file__).parent / "presets"


class NodeGroup(Config):
    """Nodes of one kind that an autoscaler can add."""

    count: int = Field(ge=1, le=10_000)
    cpus: float = Field(gt=0)
    gpus: float = Field(0.0, ge=0)


class RunConfig(Config):
    archive: str | None = None
    out: str | None = None
    labels: str | None = None
    tracking_uri: str | None = None
    experiment: str = Field("camsift", min_length=1)
    address: str | None = None
    deadline: str | time | None = None
    shard_s: float = Field(300.0, ge=10)
    stall_s: float = Field(120.0, ge=1)
    train_workers: int = Field(1, ge=1)
    train_gpus: float | None = Field(None, ge=0, le=1)
    task_gpus: float = Field(0.0, ge=0, le=1)
    node_groups: tuple[NodeGroup, ...] = ()

    @model_validator(mode="after")
    def _ranks_have_whole_gpus(self) -> Self:
        if self.train_workers > 1 and self.train_gpus not in (None, 0, 1):
            raise ValueError("with train_workers over 1, train_gpus must be 0 or 1")
        return self


class SampleConfig(Config):
    stretches: int = Field(60, ge=1, le=10_000)
    stretch_s: float = Field(20.0, ge=2)
    cubes: int = Field(12_000, ge=100)
    snapshots: int = Field(1_200, ge=10)


if TYPE_CHECKING:

    class DetectorSettings(Config):
        def __getattr__(self, detector: str) -> Any: ...

else:
    # A table for each detector that has settings.
    _tables = {own.name: (own.settings, own.settings()) for own in DETECTORS if own.settings}
    DetectorSettings = create_model("DetectorSettings", __base__=Config, **_tables)


class CameraSettings(DetectorSettings):
    """What each camera may set for itself."""

    seed: int = Field(0, ge=0, lt=2**31)
    retrain_after_days: float = Field(30.0, gt=0)
    vision: VisionConfig = VisionConfig()
    sample: SampleConfig = SampleConfig()
    synthesis: SynthesisConfig = SynthesisConfig()
    events: EventsConfig = EventsConfig()

    @model_validator(mode="after")
    def _cubes_fit_network(self) -> Self:
        if (self.lbr_spr.network == "published") != (self.vision.cubes == "box"):
            raise ValueError('lbr_spr.network = "published" and vision.cubes = "box" go together')
        return self


class Settings(CameraSettings):
    preset: Literal["default", "paper"] = "default"
    run: RunConfig = RunConfig()
    archive: ArchiveConfig = ArchiveConfig()
    cameras: dict[str, CameraSettings] = Field(default_factory=dict)
    """Complete settings for the cameras that have overrides."""

    def of(self, camera: str) -> CameraSettings:
        shared = {name: getattr(self, name) for name in CameraSettings.model_fields}
        return self.cameras.get(camera) or CameraSettings(**shared)


def load_settings(path: str | Path | None = None, overrides: Mapping[str, Any] | None = None) -> Settings:
    """The preset, under the file, under `overrides`. With no path, `camsift.toml` is read if it is here."""
    if path is None and Path(DEFAULT_FILE).is_file():
        path = DEFAULT_FILE
    values = _merged(_read(Path(path)) if path else {}, overrides or {})
    if values.get("preset") == "paper":
        values = _merged(_read(PRESETS / "paper.toml"), values)
    cameras = values.pop("cameras", {})
    where = f"{path}: " if path else ""
    _validated(values, where)
    if isinstance(cameras, dict):
        shared = {name: value for name, value in values.items() if name in CameraSettings.model_fields}
        cameras = {
            name: _merged(shared, own) if isinstance(own, dict) else own for name, own in cameras.items()
        }
    return _validated(values | {"cameras": cameras}, where)


def _read(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"The settings file {path} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise UsageError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    run = values.get("run")
    for name in ("archive", "out", "labels") if isinstance(run, dict) else ():
        text = values["run"].get(name)
        if isinstance(text, str) and "://" not in text:
            values["run"][name] = str(path.resolve().parent / Path(text).expanduser())
    return values


def _merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(under)
    for name, value in over.items():
        below = merged.get(name)
        merged[name] = _merged(below, value) if isinstance(below, dict) and isinstance(value, dict) else value
    return merged


def _validated(values: dict[str, Any], where: str) -> Settings:
    try:
        return Settings(**values)
    except ValidationError as error:
        problems = [_explain(item["loc"], item["type"], item["msg"]) for item in error.errors()]
        raise UsageError(where + " ".join(problems[:5])) from None


def _explain(location: tuple[int | str, ...], kind: str, message: str) -> str:
    parts = [str(part) for part in location]
    key = ".".join(parts)
    if kind == "model_type":
        return f"{key} is a table of settings, such as [{key}], not a value."
    if kind != "extra_forbidden":
        return f"{key}: {message.removeprefix('Value error, ').rstrip('.')}.".removeprefix(": ")
    prefix = ".".join(parts[:2]) + "." if parts[0] == "cameras" else ""
    known = _keys(CameraSettings if prefix else Settings)
    typed = key.removeprefix(prefix).lower()
    if prefix and typed in _keys(Settings):
        return f"{key}: {typed} cannot be set for one camera."
    misplaced = [name for name in known if name.split(".")[-1] == parts[-1].lower()]
    close = misplaced or get_close_matches(typed, known, n=1, cutoff=0.5)
    return f"{key} is not a setting." + (f" Did you mean {prefix}{close[0]}?" if close else "")


def _keys(model: type[BaseModel]) -> list[str]:
    keys = []
    for name, field in model.model_fields.items():
        keys.append(name)
        if isinstance(field.default, BaseModel):
            keys += [f"{name}.{inner}" for inner in _keys(type(field.default))]
    return keys
