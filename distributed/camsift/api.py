"""The Python interface. The command and the Ray jobs call the same functions."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from camsift.benchmark.variants import variants_of
from camsift.engine.embedded import restore_home
from camsift.errors import UsageError
from camsift.progress import Progress
from camsift.settings import Settings, load_settings

if TYPE_CHECKING:
    from camsift.benchmark.run import Benchmarked
    from camsift.store.location import Location
    from camsift.workflows.export_syntheses import Exported
    from camsift.workflows.inspect_archive import Survey
    from camsift.workflows.prune import Pruned
    from camsift.workflows.publish_run import Outcome
    from camsift.workflows.rebuild_report import Rebuilt

PathLike = str | os.PathLike[str]
UI_PORT = 5000


def _unseen(title: str, done: int, total: int) -> None: ...


# Each function imports its workflow only after the settings have passed, so that a mistake is told at once.


def score(
    archive: PathLike | None = None,
    out: PathLike | None = None,
    *,
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    labels: PathLike | None = None,
    cameras: Sequence[str] = (),
    since: str | None = None,
    until: str | None = None,
    retrain: bool = False,
    deadline: str | None = None,
    progress: Progress = _unseen,
) -> Outcome:
    """Score what is new in an archive. `settings` is shaped like the TOML file, and overrides it."""
    loaded = _settings(config, settings, archive=archive, out=out, labels=labels, deadline=deadline)
    from camsift.workflows.score_archive import score_archive

    return score_archive(loaded, cameras, since, until, retrain, progress)


def inspect(
    archive: PathLike | None = None,
    *,
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    cameras: Sequence[str] = (),
    since: str | None = None,
    until: str | None = None,
) -> Survey:
    """The cameras, time spans, gaps and suspect files that a run would see. Ray is not started."""
    loaded = _settings(config, settings, archive=archive)
    from camsift.workflows.inspect_archive import inspect_archive

    return inspect_archive(loaded, cameras, since, until)


def synthesize(
    archive: PathLike | None,
    out: PathLike,
    *,
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    cameras: Sequence[str] = (),
    since: str | None = None,
    until: str | None = None,
    progress: Progress = _unseen,
) -> Exported:
    """Export each camera's synthetic anomalies as a data set."""
    loaded = _settings(config, settings, archive=archive, out=out)
    from camsift.workflows.export_syntheses import export_syntheses

    return export_syntheses(loaded, cameras, since, until, progress)


def benchmark(
    data_set: PathLike,
    out: PathLike,
    *,
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    labels: PathLike | None = None,
    mode: str = "partial",
    seeds: int = 1,
    ablate: Sequence[str] = (),
    sweep: Sequence[str] = (),
    progress: Progress = _unseen,
) -> Benchmarked:
    """Measure the detectors on the public data sets in a folder, or on an archive with `labels`."""
    load = partial(_settings, config, archive=data_set, out=out, labels=labels)
    variants = variants_of(load, settings or {}, ablate, sweep, seeds)
    from camsift.benchmark.run import benchmark

    return benchmark(variants, mode, progress)


def report(
    out: PathLike | None = None,
    *,
    config: PathLike | None = None,
    since: str | None = None,
    until: str | None = None,
    marks: PathLike | None = None,
    archive: PathLike | None = None,
    tracking_uri: str | None = None,
    progress: Progress = _unseen,
) -> Rebuilt:
    """Write the report again from stored results. `archive` says where the footage is, if it has moved."""
    run = _settings(config, None, out=out, tracking_uri=tracking_uri).run
    from camsift.workflows.rebuild_report import rebuild_report

    return rebuild_report(
        _results(run.out), since, until, _text(marks), _text(archive), run.tracking_uri, progress
    )


def ui(
    out: PathLike | None = None,
    *,
    config: PathLike | None = None,
    tracking_uri: str | None = None,
    port: int = UI_PORT,
) -> None:
    """Serve MLflow's UI for these results on loopback, until interrupted."""
    run = _settings(config, None, out=out, tracking_uri=tracking_uri).run
    from camsift.workflows.open_ui import open_ui

    open_ui(_results(run.out), run.tracking_uri, port)


def prune(out: PathLike, *, before: str | None = None, dry_run: bool = False) -> Pruned:
    """Remove unused cubes and models and, with `before`, the results of older footage."""
    from camsift.workflows.prune import prune

    return prune(_results(os.fspath(out)), before, dry_run)


def _settings(
    config: PathLike | None, overrides: Mapping[str, Any] | None, **given: PathLike | None
) -> Settings:
    restore_home()
    overrides = dict(overrides or {})
    run = dict(overrides.get("run", {})) | {
        name: _text(text) for name, text in given.items() if text is not None
    }
    if config is None and (archive := run.get("archive")):
        # The file that happens to lie here may be about another archive, whose results must not be mixed in.
        usual = load_settings().run.archive
        if usual and _spelt_out(usual) != _spelt_out(archive):
            run = {"out": None, "labels": None} | run
    return load_settings(_text(config), overrides | {"run": run})


def _spelt_out(path: str) -> str:
    return path.rstrip("/") if "://" in path else os.path.realpath(os.path.expanduser(path))


def _results(out: str | None) -> Location:
    from camsift.store.location import Location

    if not out:
        raise UsageError("Give the folder of results, as an argument or as run.out in the settings file.")
    return Location.parse(out).reached()


def _text(path: PathLike | None) -> str | None:
    return None if path is None else os.fspath(path)
