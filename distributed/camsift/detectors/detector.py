"""What a detector declares. The command reads this at start, so it must import nothing heavy."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from camsift.config import Config
from camsift.judging.cues import Cue

if TYPE_CHECKING:
    from camsift.detectors.model import DetectorModel


@dataclass(frozen=True)
class Detector:
    name: str
    """Also names its table of settings, its `score_NAME` column and its arrays in a bundle."""
    cues: Mapping[str, Cue]
    import_model: Callable[[], type[DetectorModel]]
    settings: type[Config] | None = None
    """Those with `enabled = false` turn the detector off."""
    scoring_settings: tuple[str, ...] = ()
    """The settings that can change without training again."""
    columns: tuple[str, ...] = ()
    """Measurements that `frames` keeps of its highest-scoring object, as `COLUMN_NAME`."""
    learns_from_syntheses: bool = False
    version: int = 1
    """Raise it when a change alters what the detector learns or measures."""

    def settings_in(self, camera_settings: Config) -> Any:
        return getattr(camera_settings, self.name) if self.settings else Config()

    def is_enabled(self, camera_settings: Config) -> bool:
        return getattr(self.settings_in(camera_settings), "enabled", True)
