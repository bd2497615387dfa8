"""Arguments and exit codes."""

import io
import signal
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from camsift import api
from camsift.benchmark.variants import ABLATIONS, SWEEPS
from camsift.cli import summaries
from camsift.cli.progress import progress_bars
from camsift.errors import CamsiftError, describe, without_credentials

STOPPED = 130

app = typer.Typer(
    help="Finds what was unusual in fixed cameras' recorded footage, with no labels.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Archive = Annotated[str | None, typer.Argument(help="A folder, file or s3:// prefix of recordings.")]
Out = Annotated[str | None, typer.Option(metavar="DIR", help="Where results go: a folder or s3:// prefix.")]
Config = Annotated[
    str | None, typer.Option(metavar="FILE", help="Settings. The default is ./camsift.toml, if there.")
]
Cameras = Annotated[
    list[str] | None, typer.Option("--camera", metavar="NAME", help="Only this camera. May be repeated.")
]
Since = Annotated[
    str | None, typer.Option(metavar="WHEN", help="From this date or time, or such as 24h ago.")
]
Until = Annotated[str | None, typer.Option(metavar="WHEN", help="Up to this time, or the end of this date.")]
Timezone = Annotated[
    str | None, typer.Option(metavar="ZONE", help="Of local times in names. The default is this machine's.")
]
Address = Annotated[
    str | None, typer.Option(help="A Ray cluster. The default is RAY_ADDRESS, or an embedded Ray.")
]
TrackingUri = Annotated[
    str | None, typer.Option(metavar="URI", help="An MLflow store. The default is mlflow.db in the results.")
]
Labels = Annotated[str | None, typer.Option(metavar="CSV", help="Anomalous ranges, for evaluation only.")]
Preset = Annotated[str | None, typer.Option(metavar="NAME", help="default, or paper.")]
Verbose = Annotated[bool, typer.Option("--verbose", help="Show the run's log as it is written.")]
Results = Annotated[str | None, typer.Argument(metavar="DIR", help="The --out of earlier runs.")]


@app.command()
def score(
    archive: Archive = None,
    out: Out = None,
    config: Config = None,
    labels: Labels = None,
    cameras: Cameras = None,
    since: Since = None,
    until: Until = None,
    timezone: Timezone = None,
    retrain: Annotated[
        bool, typer.Option("--retrain", help="Learn anew, and score the footage again.")
    ] = False,
    deadline: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="End, with the report written, by such as 06:00 or within 5h."),
    ] = None,
    preset: Preset = None,
    address: Address = None,
    tracking_uri: TrackingUri = None,
    verbose: Verbose = False,
) -> None:
    """Learn each camera's normal, score its new footage and rank what was unusual."""
    settings = _scoring_settings(preset, timezone, address, tracking_uri)
    with _resumable(), progress_bars(verbose) as progress:
        outcome = api.score(
            archive,
            out,
            config=config,
            settings=settings,
            labels=labels,
            cameras=cameras or (),
            since=since,
            until=until,
            retrain=retrain,
            deadline=deadline,
            progress=progress,
        )
    summaries.print_outcome(outcome)
    raise typer.Exit(outcome.exit_status)


@app.command()
def inspect(
    archive: Archive = None,
    config: Config = None,
    cameras: Cameras = None,
    since: Since = None,
    until: Until = None,
    timezone: Timezone = None,
) -> None:
    """Show the cameras, time spans, gaps and suspect files that a run would see."""
    settings = {"archive": _given(timezone=timezone)}
    summaries.print_survey(
        api.inspect(
            archive, config=config, settings=settings, cameras=cameras or (), since=since, until=until
        )
    )


@app.command()
def report(
    out: Results = None,
    config: Config = None,
    since: Since = None,
    until: Until = None,
    marks: Annotated[
        str | None, typer.Option(metavar="CSV", help="Verdicts on events, as saved from the report.")
    ] = None,
    archive: Annotated[
        str | None, typer.Option(metavar="DIR", help="Where the footage is now, if it has moved.")
    ] = None,
    tracking_uri: TrackingUri = None,
) -> None:
    """Write the report again, for the latest run or a range of time."""
    with progress_bars() as progress:
        rebuilt = api.report(
            out,
            config=config,
            since=since,
            until=until,
            marks=marks,
            archive=archive,
            tracking_uri=tracking_uri,
            progress=progress,
        )
    summaries.print_rebuilt(rebuilt)


@app.command()
def ui(
    out: Results = None,
    config: Config = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="On loopback.")] = api.UI_PORT,
    tracking_uri: TrackingUri = None,
) -> None:
    """Open MLflow's UI on the runs, models and training curves."""
    api.ui(out, config=config, tracking_uri=tracking_uri, port=port)


@app.command()
def synthesize(
    out: Annotated[
        str, typer.Option(metavar="DIR", help="Where the data set goes: a folder or s3:// prefix.")
    ],
    archive: Archive = None,
    config: Config = None,
    cameras: Cameras = None,
    since: Since = None,
    until: Until = None,
    timezone: Timezone = None,
    count: Annotated[int | None, typer.Option(metavar="N", help="Anomalies for each camera.")] = None,
    address: Address = None,
    verbose: Verbose = False,
) -> None:
    """Export synthetic anomalies, made from each camera's own footage, as a data set."""
    settings = {
        "archive": _given(timezone=timezone),
        "run": _given(address=address),
        "synthesis": _given(count=count),
    }
    with _resumable(), progress_bars(verbose) as progress:
        exported = api.synthesize(
            archive,
            out,
            config=config,
            settings=settings,
            cameras=cameras or (),
            since=since,
            until=until,
            progress=progress,
        )
    summaries.print_exported(exported)
    raise typer.Exit(exported.exit_status)


@app.command()
def benchmark(
    data_set: Annotated[
        str,
        typer.Argument(
            metavar="DATASET_DIR",
            help="UCSD, Avenue or ShanghaiTech as downloaded, or an archive with --labels.",
        ),
    ],
    out: Annotated[str, typer.Option(metavar="DIR", help="Where results go: a folder or s3:// prefix.")],
    config: Config = None,
    preset: Preset = None,
    labels: Labels = None,
    mode: Annotated[
        str, typer.Option(metavar="NAME", help="partial learns from the test clips; merge from all.")
    ] = "partial",
    seeds: Annotated[int, typer.Option(metavar="N", help="Give the mean of this many seeds.")] = 1,
    ablate: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help=f"{', '.join(ABLATIONS)} or all. May be repeated."),
    ] = None,
    sweep: Annotated[
        list[str] | None,
        typer.Option(metavar="WHAT", help=f"{', '.join(SWEEPS)} or SETTING=A,B,C. May be repeated."),
    ] = None,
    timezone: Timezone = None,
    address: Address = None,
    tracking_uri: TrackingUri = None,
    verbose: Verbose = False,
) -> None:
    """Measure the detectors against ground truth, beside the published figures."""
    with _resumable(), progress_bars(verbose) as progress:
        benchmarked = api.benchmark(
            data_set,
            out,
            config=config,
            settings=_scoring_settings(preset, timezone, address, tracking_uri),
            labels=labels,
            mode=mode,
            seeds=seeds,
            ablate=ablate or (),
            sweep=sweep or (),
            progress=progress,
        )
    summaries.print_benchmarked(benchmarked)
    raise typer.Exit(benchmarked.exit_status)


@app.command()
def prune(
    out: Annotated[str, typer.Argument(metavar="DIR", help="The --out of earlier runs.")],
    before: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="Also remove results older than this date, or such as 90d."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be removed.")] = False,
) -> None:
    """Remove unused cubes and models, and old results."""
    summaries.print_pruned(api.prune(out, before=before, dry_run=dry_run), dry_run)


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt, SystemExit:  # Ray turns SIGTERM into the second.
        print("camsift: Stopped. The same command goes on from here.", file=sys.stderr)
        raise typer.Exit(STOPPED) from None


def _scoring_settings(
    preset: str | None, timezone: str | None, address: str | None, tracking_uri: str | None
) -> dict[str, Any]:
    run = _given(address=address, tracking_uri=tracking_uri)
    return _given(preset=preset, archive=_given(timezone=timezone), run=run)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def main(arguments: Sequence[str] | None = None) -> None:
    # cron, systemd and `ray job stop` end a run this way, and Ray must be stopped then too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # cron's locale may not hold a camera's name.
    try:
        app(arguments, prog_name="camsift")
    except Exception as error:
        is_storage = isinstance(error, OSError) or type(error).__module__.startswith(
            ("botocore", "aiobotocore")
        )
        notes = getattr(error, "__notes__", [])
        # A bug's traceback must be somewhere, and Python's own printing would show credentials.
        if not is_storage and not isinstance(error, CamsiftError) and not notes:
            print(without_credentials(traceback.format_exc()), file=sys.stderr)
        print(f"camsift: {describe(error)}", *notes, sep="\n", file=sys.stderr)
        sys.exit(getattr(error, "exit_status", 1))
