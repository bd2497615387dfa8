"""Prints each command's summary."""

from datetime import datetime
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from rich import box, filesize
from rich.table import Table

from camsift.cli.progress import LOG_WIDTH, console
from camsift.detectors.registry import NAMES

if TYPE_CHECKING:
    from camsift.benchmark.run import Benchmarked
    from camsift.metrics.benchmark_results import DataSetResult
    from camsift.workflows.export_syntheses import Exported
    from camsift.workflows.inspect_archive import Survey
    from camsift.workflows.prune import Pruned
    from camsift.workflows.publish_run import Outcome
    from camsift.workflows.rebuild_report import Rebuilt

MOST_LINES = 10
METRIC_HEADINGS = {
    "micro_auroc": "Micro\nAUROC",
    "micro_auroc_low": "95% over\nclips",
    "micro_auroc_sd": "SD over\nseeds",
    "macro_auroc": "Macro\nAUROC",
    "eer": "EER",
    "average_precision": "AP",
    "pixel_auroc": "Pixel\nAUROC",
    "rbdc": "RBDC",
    "tbdc": "TBDC",
    "event_recall": "Event\nrecall",
    "false_alarms_per_hour": "False\nan hour",
}


def clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"


def print_outcome(outcome: Outcome) -> None:
    run, screen = outcome.run, console()
    table = _table("Analysed", "New", "Anomalies", "Recurring", "Other events", "Damaged files")
    has_labels = any(camera.metrics for camera in run.cameras)
    if has_labels:
        table.add_column(f"AUROC ({', '.join(NAMES)})")
    lines = []
    for camera in run.cameras:
        anomalies, recurring = (camera.events.get(kind, 0) for kind in ("anomaly", "recurring"))
        is_judged = camera.state in ("learned", "still") and camera.analysed_s
        cells = [camera.camera, clock(camera.analysed_s), clock(camera.new_s)]
        cells += ["failed" if camera.error else str(anomalies) if is_judged else "not judged"]
        cells += [
            str(recurring),
            str(sum(camera.events.values()) - anomalies - recurring),
            f"{camera.failed_files + camera.partial_files} of {camera.files}",
        ]
        if "auroc_fused" in camera.metrics:
            fused, *each = (camera.metrics.get(f"auroc_{name}") for name in ("fused", *NAMES))
            cells.append(f"{_percent(fused)} ({', '.join(map(_percent, each))})")
        table.add_row(*cells)
        if note := camera.error or camera.note:
            lines.append(f"{camera.camera}: {note}")
        lines += [f"{file}: {message}" for file, message in camera.problems.items()]
    screen.print(table, soft_wrap=False)
    for line in (*lines, *run.notes, *outcome.warnings):
        screen.print(line)
    screen.print(f"Times in file names were read in {run.timezone}.")
    screen.print(f"Report:  {outcome.report}\nResults: {outcome.out}\nMLflow:  {outcome.tracking}")
    if outcome.exit_status or outcome.warnings or any(camera.problems for camera in run.cameras):
        screen.print(f"Log:     {outcome.log}")


def print_survey(survey: Survey) -> None:
    screen, zone = console(), ZoneInfo(survey.timezone)

    def local(moment: datetime | None) -> str:
        return f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S}" if moment else "unknown"

    table, lines = _table("Files", "Size", "Picture", "From", "To", "Footage", "Gaps", "Suspect"), []
    for camera in survey.cameras:
        about = "~" if camera.opened + len(camera.suspects) < camera.files else ""
        table.add_row(
            camera.camera,
            f"{camera.files:,}",
            filesize.decimal(camera.bytes),
            " ".join(f"{width}x{height}" for width, height in camera.frame_sizes),
            local(camera.start),
            local(camera.end),
            about + clock(camera.duration_s) if camera.duration_s else "unknown",
            f"{len(camera.gaps):,}",
            f"{len(camera.suspects):,}",
        )
        gaps = sorted(camera.gaps, key=lambda gap: gap.start - gap.end)
        lines += _first(
            [f"{camera.camera}: no footage from {local(gap.start)} to {local(gap.end)}." for gap in gaps],
            camera.camera,
            "gap(s), none longer",
        )
        lines += _first(
            [f"{suspect.file}: {suspect.cause}" for suspect in camera.suspects],
            camera.camera,
            "suspect file(s)",
        )
        if camera.undated:
            lines.append(f"{camera.camera}: {camera.undated:,} file(s) have no known start.")
    screen.print(table, soft_wrap=False)
    for line in (*lines, *survey.notes, f"Times are in {survey.timezone}."):
        screen.print(line)


def print_exported(exported: Exported) -> None:
    screen, table = console(), _table("Images")
    for camera, images in exported.cameras.items():
        table.add_row(camera, f"{images:,}")
    screen.print(table, soft_wrap=False)
    for line in (*exported.notes, f"Data set: {exported.out}"):
        screen.print(line)
    if exported.exit_status:
        screen.print(f"Log:      {exported.log}")


def print_benchmarked(benchmarked: Benchmarked) -> None:
    screen, found = console(), benchmarked.benchmark
    screen.width = max(screen.width, LOG_WIDTH)  # Figures that are folded cannot be read.
    for data_set in found.data_sets:
        screen.print(
            f"\n{data_set.name}: {data_set.clips:,} clips, {data_set.frames:,} frames, "
            f"{data_set.anomalous_frames:,} anomalous. {found.mode.capitalize()} mode, "
            f"{found.preset} preset, {len(data_set.variants[0].folders)} seed(s)."
        )
        if any(variant.figures for variant in data_set.variants):
            screen.print(_metrics_table(data_set), soft_wrap=False)
        if data_set.published:
            table = _table("Micro AUROC", first="Published")
            for method, auroc in data_set.published.items():
                table.add_row(method, _percent(auroc))
            screen.print(table, soft_wrap=False)
        errors = [f"{variant.name} failed. {variant.error}" for variant in data_set.variants if variant.error]
        for line in filter(None, (data_set.caveat, *errors, *data_set.notes)):
            screen.print(line)
    for warning in benchmarked.warnings:
        screen.print(warning)
    screen.print(f"\nResults: {benchmarked.out}\nMLflow:  {benchmarked.tracking}")
    if benchmarked.exit_status or benchmarked.warnings:
        screen.print(f"Log:     {benchmarked.log}")


def _metrics_table(data_set: DataSetResult) -> Table:
    rows = [(v.name, detector, figures) for v in data_set.variants for detector, figures in v.figures.items()]
    shown = [metric for metric in METRIC_HEADINGS if any(metric in figures for *_, figures in rows)]
    table = _table("Detector", *map(METRIC_HEADINGS.__getitem__, shown), first="Variant")
    for column in table.columns[1:]:
        column.no_wrap = True
    for variant, detector, figures in rows:
        cells = {metric: _percent(figures.get(metric)) for metric in shown}
        if "micro_auroc_high" in figures:
            cells["micro_auroc_low"] += f"-{_percent(figures['micro_auroc_high'])}"
        if "false_alarms_per_hour" in figures:
            cells["false_alarms_per_hour"] = f"{figures['false_alarms_per_hour']:.1f}"
        table.add_row(
            variant.removeprefix("lbr_spr.") if detector == "fused" else "", detector, *cells.values()
        )
    return table


def print_rebuilt(rebuilt: Rebuilt) -> None:
    screen = console()
    for warning in rebuilt.warnings:
        screen.print(warning)
    if rebuilt.precision is not None:
        screen.print(f"Precision: {_percent(rebuilt.precision)}% of {rebuilt.reviewed:,} reviewed event(s).")
    screen.print(f"Report: {rebuilt.page}")


def print_pruned(pruned: Pruned, dry_run: bool) -> None:
    screen, table = console(), _table("Files' results", "Models")
    for camera, files in pruned.files.items():
        table.add_row(camera, f"{files:,}", f"{pruned.models[camera]:,}")
    screen.print(table, soft_wrap=False)
    done = "would be removed" if dry_run else "were removed"
    if pruned.before:
        screen.print(
            f"These {done}, with unused cubes and {pruned.runs:,} run(s) before {pruned.before:%F %R} UTC."
        )
    else:
        screen.print(f"These {done}, with unused cubes. Give --before to remove old results too.")


def _table(*headings: str, first: str = "Camera") -> Table:
    table = Table(first, *headings, box=box.SIMPLE_HEAD, collapse_padding=True)
    for column in table.columns:
        column.overflow = "fold"
    return table


def _first(lines: list[str], camera: str, what: str) -> list[str]:
    more = len(lines) - MOST_LINES
    return [*lines[:MOST_LINES], f"{camera}: {more:,} more {what}."] if more > 0 else lines


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"
