"""Draws a benchmark's curves, sweeps and reconstructions. Each is given with its path."""

from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import quote

from camsift.benchmark.evaluation import bundle_of, clips_of
from camsift.benchmark.trials import Trial
from camsift.benchmark.variants import Variant
from camsift.metrics.benchmark_results import DataSetResult, VariantResult
from camsift.metrics.frame_metrics import Points
from camsift.report import charts, pictures
from camsift.stages.learn.jobs import TrainingPlan

Files = Iterator[tuple[str, bytes]]
RATES = ("false positive rate", "true positive rate")
CURVES = {
    "micro_auroc": ("roc", "frame-level ROC", RATES),
    "average_precision": ("precision_recall", "precision and recall", ("recall", "precision")),
    "pixel_auroc": ("pixel_roc", "pixel-level ROC", RATES),
    "rbdc": ("rbdc", "RBDC", ("false regions per frame", "share of regions found")),
    "tbdc": ("tbdc", "TBDC", ("false regions per frame", "share of tracks found")),
}


def of_variant(data_set: str, variant: VariantResult) -> Files:
    title = f"{data_set}, {variant.name}"
    first_seed = next(iter(variant.seeds.values()), {})
    for metric, (file, what, axes) in CURVES.items():
        if lines := variant.curves.get(metric):
            named = {f"{name} {100 * first_seed[name][metric]:.1f}": line for name, line in lines.items()}
            yield f"{file}.svg", charts.curves(f"{title}: {what}", axes, named)
    if lines := variant.curves.get("event_recall"):
        lines = {name: _steps(line) for name, line in lines.items()}
        yield "events.svg", charts.plot(f"{title}: events", ("false alarms per hour", "event recall"), lines)
    for camera, losses in variant.advantage.items():
        folder, title = f"advantage/{file_name(camera)}", f"{camera}, {variant.name}"
        for loss, lines in losses.items():
            means = {kind: lines[kind] for kind in ("normal", "anomalous")}
            yield (
                f"{folder}/{loss}.svg",
                charts.plot(f"{title}: {loss}", ("training step", "mean loss"), means),
            )
        aurocs = {loss: lines["auroc"] for loss, lines in losses.items()}
        yield (
            f"{folder}/auroc.svg",
            charts.plot(f"{title}: cubes by loss", ("training step", "AUROC"), aurocs),
        )


def of_sweeps(result: DataSetResult, variants: Sequence[Variant]) -> Files:
    sweeps: dict[str, list[VariantResult]] = {}
    for variant, own in zip(variants, result.variants, strict=True):
        if variant.is_swept and own.figures:
            sweeps.setdefault(next(iter(variant.changes)), []).append(own)
    for key, swept in sweeps.items():
        lines: dict[str, Points] = {}
        for index, own in enumerate(swept):
            for detector, figures in own.figures.items():
                lines.setdefault(detector, []).append((index, 100 * figures["micro_auroc"]))
        values = [str(own.changes[key]) for own in swept]
        if len(values) > 1:
            yield (
                f"sweep-{key}.svg",
                charts.plot(f"{result.name}: {key}", (key, "micro AUROC"), lines, values),
            )


def of_refinement(trials: Mapping[str, Trial]) -> Files:
    """From each variant's first trial. It takes the variants both with and without SPR."""
    plain, refined = trials.get("no-spr"), trials["default"]
    if plain is None or plain.folder == refined.folder or plain.error or refined.error:
        return
    from camsift.benchmark.reconstructions import rebuilt_cubes  # PyTorch is slow to load

    clips = clips_of(refined)
    for without, camera in zip(plain.cameras, refined.cameras, strict=True):
        assert camera.current
        plan = TrainingPlan(
            refined.training[camera.store.name], camera.settings, tuple(camera.current.sample)
        )
        if not all(plan.camera.output("sample", key).is_committed() for key in plan.sample):
            continue  # The samples have been deleted to save space.
        if rows := rebuilt_cubes(plan, {"LBR": bundle_of(without), "LBR-SPR": bundle_of(camera)}, clips):
            sheet = pictures.cube_sheet(rows, ("Normal", "Anomalous"))
            yield f"reconstructions-{file_name(camera.store.name)}.jpg", pictures.jpeg(sheet)


def _steps(line: Points) -> Points:
    """Recall stays level between two thresholds. A slope would promise what no threshold gives."""
    levels = [0.0, *(y for _, y in line)]
    return [point for (x, y), before in zip(line, levels, strict=False) for point in ((x, before), (x, y))]


def file_name(name: str) -> str:
    return quote(name, safe="=")
