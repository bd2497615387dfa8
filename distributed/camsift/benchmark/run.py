"""A benchmark: the order of its stages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from camsift.benchmark.evaluation import begin_result, judge
from camsift.benchmark.figures import file_name, of_refinement, of_sweeps, of_variant
from camsift.benchmark.footage import open_footage
from camsift.benchmark.trials import Trial, run_trials
from camsift.benchmark.variants import MODES, Variant
from camsift.engine.engine import Engine
from camsift.errors import UsageError
from camsift.metrics.benchmark_results import JSON, Benchmark, DataSetResult, Figures
from camsift.mlflow_log.address import tracking_address
from camsift.progress import Progress
from camsift.run_log import RunLog
from camsift.store.layout import Store
from camsift.store.location import Location
from camsift.store.lock import exclusive
from camsift.store.migrations import upgrade
from camsift.workflows.inputs import out_of, places_of, refuse_unmatched_settings
from camsift.workflows.publish_run import logging_to


@dataclass(frozen=True)
class Benchmarked:
    benchmark: Benchmark
    out: Location
    tracking: str
    warnings: list[str]
    log: Location

    @property
    def exit_status(self) -> int:
        return self.benchmark.exit_status


def benchmark(variants: Sequence[Variant], mode: str, progress: Progress) -> Benchmarked:
    if mode not in MODES:
        raise UsageError(f"--mode {mode} is not known. Choose {' or '.join(MODES)}.")
    with RunLog("benchmark", out_of(variants[0].seeds[0])) as log:
        return _compare(variants, mode, progress, log)


def _compare(variants: Sequence[Variant], mode: str, progress: Progress, log: RunLog) -> Benchmarked:
    settings = variants[0].seeds[0]
    footages, (_, out) = open_footage(settings, mode), places_of(settings)
    # A data set's figures are replaced whole, and the JSON is always written before them.
    if (out / "figures").exists() and not (out / JSON).exists():
        raise UsageError(f"--out {out} has a `figures` folder that is not camsift's. Choose another.")
    store, recordings = Store.create(out), [r for footage in footages for r in footage.archive.recordings]
    log.open()
    refuse_unmatched_settings(settings, replace(footages[0].archive, recordings=recordings), store)
    results = [begin_result(footage, mode, variants) for footage in footages]
    firsts: list[dict[str, Trial]] = [{} for _ in footages]
    with exclusive(out) as confirm_lock:
        upgrade(store)
        with Engine(settings.run, progress) as engine:
            for number, variant in enumerate(variants):
                progress("Variants", number, len(variants))
                by_seed = [[Trial.of(f, own, out, confirm_lock) for f in footages] for own in variant.seeds]
                for trials in by_seed:
                    run_trials(engine, trials, settings.run.shard_s)
                for result, first, *seeds in zip(results, firsts, *by_seed, strict=True):
                    judge(result, variant, seeds, mode)
                    first[variant.name] = seeds[0]
            progress("Variants", len(variants), len(variants))
        found = Benchmark(
            started=log.started,
            finished=datetime.now(UTC),
            mode=mode,
            preset=settings.preset,
            data_sets=results,
        )
        for name, data in found.files():
            (out / name).write(data)
        figures = _draw(results, variants, firsts, out / "figures")
        address = tracking_address(out, settings.run.tracking_uri)
        warnings: list[str] = []
        with logging_to(address, progress, warnings, "The same command will log it, without scoring again."):
            from camsift.mlflow_log.benchmark import log_benchmark  # MLflow is slow to load

            log_benchmark(found, figures, address, f"{settings.run.experiment}-benchmark")
    return Benchmarked(found, out, address.shown, warnings, log.location)


def _draw(
    results: Sequence[DataSetResult],
    variants: Sequence[Variant],
    firsts: Sequence[dict[str, Trial]],
    folder: Location,
) -> Figures:
    figures: Figures = {}
    for result, first in zip(results, firsts, strict=True):
        figures[result.name, None] = [*of_sweeps(result, variants), *of_refinement(first)]
        figures |= {(result.name, own.name): list(of_variant(result.name, own)) for own in result.variants}
        (folder / file_name(result.name)).remove()
    for names, files in figures.items():
        for file, data in files:
            (folder / "/".join(map(file_name, filter(None, names))) / file).write(data)
    return figures
