"""What a benchmark found. The printed table, the JSON, the CSV and MLflow are all made from it."""

import csv
import io
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from camsift.metrics.frame_metrics import Points
from camsift.metrics.scorecard import METRICS

JSON, CSV = "benchmark.json", "benchmark.csv"
COLUMNS = (METRICS[0], "micro_auroc_low", "micro_auroc_high", "micro_auroc_sd", *METRICS[1:])
Figures = dict[tuple[str, str | None], list[tuple[str, bytes]]]
"""Pictures with their paths, by data set and variant. Those that compare variants have none."""


class VariantResult(BaseModel):
    name: str
    changes: dict[str, Any]
    settings: dict[str, Any]
    """Those of the first seed."""
    error: str | None = None
    figures: dict[str, dict[str, float]] = {}
    """By detector, then metric: the summary over seeds."""
    seeds: dict[int, dict[str, dict[str, float]]] = {}
    folders: dict[int, str] = {}
    """Where each seed's tables and models are."""
    curves: dict[str, dict[str, Points]] = {}
    """By the metric that sums them up, then detector. Of the first seed."""
    advantage: dict[str, dict[str, dict[str, Points]]] = {}
    """By camera, then loss. Of the first seed."""


class DataSetResult(BaseModel):
    name: str
    folder: str
    clips: int = 0
    frames: int = 0
    anomalous_frames: int = 0
    variants: list[VariantResult] = []
    published: dict[str, float] = {}
    """Micro AUROC by method."""
    not_comparable: list[str] = []
    """Why the published figures are of other footage, if they are."""
    notes: list[str] = []

    @property
    def caveat(self) -> str:
        reasons = "; ".join(self.not_comparable)
        return reasons and f"Not comparable with the published figures: {reasons}."


class Benchmark(BaseModel):
    started: datetime
    finished: datetime
    mode: str
    preset: str
    data_sets: list[DataSetResult]

    @property
    def exit_status(self) -> int:
        return int(any(variant.error for data_set in self.data_sets for variant in data_set.variants))

    def files(self) -> list[tuple[str, bytes]]:
        return [(JSON, self.model_dump_json().encode()), (CSV, self._csv())]

    def _csv(self) -> bytes:
        """A row for each variant's detector, and for each published figure."""
        text = io.StringIO()
        writer = csv.DictWriter(
            text, ("data_set", "mode", "variant", "detector", "seeds", "comparable", *COLUMNS)
        )
        writer.writeheader()
        for data_set in self.data_sets:
            shared: dict[str, object] = {"data_set": data_set.name, "mode": self.mode}
            shared["comparable"] = not data_set.not_comparable if data_set.published else None
            for variant in data_set.variants:
                for detector, figures in variant.figures.items():
                    names = {"variant": variant.name, "detector": detector, "seeds": len(variant.seeds)}
                    writer.writerow(
                        shared | names | {name: round(value, 5) for name, value in figures.items()}
                    )
            for method, auroc in data_set.published.items():
                writer.writerow(shared | {"variant": "published", "detector": method, "micro_auroc": auroc})
        return text.getvalue().encode()
