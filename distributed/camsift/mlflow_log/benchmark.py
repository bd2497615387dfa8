"""Writes a benchmark to MLflow: a run for the job, and a child for each data set and variant."""

import re

from camsift.metrics.benchmark_results import Benchmark, DataSetResult, Figures, VariantResult
from camsift.mlflow_log.address import Address
from camsift.mlflow_log.figures import flat
from camsift.mlflow_log.writer import NOTE_TAG, PARENT_TAG, Points, Writer, as_text, connect, open_experiment


def log_benchmark(benchmark: Benchmark, figures: Figures, address: Address, experiment: str) -> None:
    client = connect(address)
    writer = Writer(
        client, open_experiment(client, experiment, address), benchmark.started, benchmark.finished, {}
    )
    parent = writer.begin(f"{benchmark.started:%Y%m%d-%H%M%S} {benchmark.mode}", {})
    shared, files = {"mode": benchmark.mode, "preset": benchmark.preset}, benchmark.files()
    for data_set in benchmark.data_sets:
        files += [(f"{_name(data_set.name)}/{file}", data) for file, data in figures[data_set.name, None]]
        for variant in data_set.variants:
            names = {"data_set": data_set.name, "variant": variant.name}
            child = writer.begin(f"{data_set.name} {variant.name}", {PARENT_TAG: parent} | names)
            writer.attach(child, figures[data_set.name, variant.name])
            parameters = dict(flat({k: v for k, v in variant.settings.items() if k != "cameras"}))
            parameters |= dict(flat(variant.settings["cameras"].get(data_set.name, {})))
            parameters |= shared | names | {"seeds": len(variant.folders), "footage": data_set.folder}
            notes = [variant.error, data_set.caveat, *data_set.notes]
            tags = {NOTE_TAG: "\n\n".join(as_text(note) for note in notes if note)[:5000]}
            writer.end(child, parameters, _points(data_set, variant), tags, bool(variant.error))
    writer.attach(parent, files)
    writer.end(parent, shared, [], {}, bool(benchmark.exit_status))


def _points(data_set: DataSetResult, variant: VariantResult) -> Points:
    """A seed's own figures have the seed for their step."""
    points = [
        (f"{metric}_{detector}", 0, value)
        for detector, figures in variant.figures.items()
        for metric, value in figures.items()
    ]
    points += [
        (f"by_seed/micro_auroc_{detector}", seed, figures["micro_auroc"])
        for seed, detectors in variant.seeds.items()
        for detector, figures in detectors.items()
    ]
    points += [(f"published/{_name(method)}", 0, auroc) for method, auroc in data_set.published.items()]
    return points + [
        (f"advantage/{_name(camera)}/{loss}_{line}", int(step), value)
        for camera, losses in variant.advantage.items()
        for loss, lines in losses.items()
        for line, own in lines.items()
        for step, value in own
    ]


def _name(text: str) -> str:
    """MLflow allows few characters in a metric's name."""
    return re.sub(r"[^\w-]+", "_", text)
