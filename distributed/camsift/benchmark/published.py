"""The figures that others have published, and whether ours may be set beside them."""

import tomllib
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

from camsift.benchmark.datasets.dataset import FRAME_SLACK


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text())


def published(data_set: str, mode: str, variants: Collection[str]) -> dict[str, float]:
    """Micro AUROC from 0 to 1, by method."""
    return {
        row["method"]: round(figure / 100, 3)
        for row in _table()["figures"]
        if (figure := row.get(mode, row.get("any", {})).get(_key(data_set)))
        and ("variant" not in row or row["variant"] in variants)
    }


def differences(
    data_set: str, testing_clips: int, testing_frames: int, training_clips: int | None
) -> list[str]:
    """How the footage differs from what the published figures are of. Partial mode has no training clips."""
    whole = _table()["sizes"].get(_key(data_set))
    if whole is None:
        return []
    found = []
    if testing_clips != whole["testing_clips"]:
        found.append(f"{testing_clips} test clips were scored, and the data set has {whole['testing_clips']}")
    elif abs(testing_frames - whole.get("testing_frames", testing_frames)) > FRAME_SLACK * testing_clips:
        found.append(
            f"{testing_frames:,} frames were scored, and the data set has {whole['testing_frames']:,}"
        )
    if training_clips not in (None, whole["training_clips"]):
        found.append(f"{training_clips} training clips were merged, and it has {whole['training_clips']}")
    return found


def _key(name: str) -> str:
    return name.lower().removeprefix("ucsd")
