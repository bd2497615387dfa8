"""Starts a Ray of our own that listens on loopback and contacts nothing."""

import importlib
import logging
import os
import secrets
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from camsift.engine.reaper import reaper_for

QUIET = {
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",
    "RAY_ENABLE_AUTO_CONNECT": "0",  # Or a thread that outlives this Ray would start another, unguarded.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",  # One more process to start, for a warning that is not used.
}
LOOPBACK = {
    # Other users of this machine can reach loopback too.
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "GLOO_SOCKET_IFNAME": "lo0" if os.uname().sysname == "Darwin" else "lo",
}
OPTIONS: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
USERS_HOME = "CAMSIFT_HOME"
OBJECT_STORE_BYTES = 200 * 2**20
"""Rows are descriptions of work, never pixels."""
MOST_LINES_COPIED = 60
CHATTY_ACTORS = ("PlacementGroupCleaner", "TrainController")
"""The first fails in every run without a dashboard, and the second's errors reach the driver anyway."""
ROUTINE = ("Data size",)

logger = logging.getLogger(__name__)


@contextmanager
def connected(address: str | None, preload: Sequence[str] = ()) -> Iterator[str | None]:
    """To the cluster that this process is on, or at `address` or `RAY_ADDRESS`, or else an embedded one.

    Gives an embedded one's temporary folder.
    """
    address = address or os.environ.get("RAY_ADDRESS")
    is_embedded = address in (None, "", "local")
    with _environment(QUIET | (LOOPBACK if is_embedded else {})), ExitStack() as own:
        import ray

        if ray.is_initialized():
            yield None
            return
        try:
            home, loader = None, threading.Thread(target=_load, args=(preload,), daemon=True)
            loader.start()
            if is_embedded:
                home = own.enter_context(tempfile.TemporaryDirectory(prefix="camsift-"))
                pids, session = _start(home)
                own.callback(_copy_errors_to_log, session)
                own.enter_context(reaper_for(pids))
            else:
                setup = {"worker_process_setup_hook": f"{__name__}.{restore_home.__name__}"}
                ray.init(address, runtime_env=setup, **OPTIONS)
            loader.join()
            yield home
        finally:
            ray.shutdown()


def _load(modules: Sequence[str]) -> None:
    for module in modules:
        with suppress(Exception):  # Whatever needs it will tell.
            importlib.import_module(module)


def _start(home: str) -> tuple[set[int], Path]:
    """Returns the processes that it started, and the folder of Ray's session."""
    import psutil
    import ray

    others = set(psutil.Process().children(recursive=True))
    # Ray heeds a container's quota, but not `taskset` or a cpuset.
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cpus = allowed if allowed != os.cpu_count() else None
    # Without this file in its home, Ray asks the clouds' metadata addresses where it is running.
    Path(home, "ray_bootstrap_config.yaml").write_text("{}")
    with _environment({"HOME": home, USERS_HOME: str(Path.home())}):
        context: Any = ray.init(
            "local", num_cpus=cpus, include_dashboard=False, object_store_memory=OBJECT_STORE_BYTES, **OPTIONS
        )
    return {child.pid for child in set(psutil.Process().children(recursive=True)) - others}, Path(
        context["session_dir"]
    )


def _copy_errors_to_log(session: Path) -> None:
    """A crashed worker's last words are only in Ray's own logs, which lie in a temporary folder."""
    for path in sorted([*session.glob("logs/worker-*.err"), *session.glob("logs/raylet.err")]):
        with suppress(OSError):
            # Ray's own markers begin with a colon.
            text = path.read_text(errors="replace")
            lines = [
                line for line in text.splitlines() if line[:1] not in ":" and not line.startswith(ROUTINE)
            ]
            if lines and not any(f":actor_name:{name}" in text for name in CHATTY_ACTORS):
                logger.info("Ray's %s ends:\n%s", path.name, "\n".join(lines[-MOST_LINES_COPIED:]))


def restore_home() -> None:
    """Workers and jobs need the user's credentials and model caches."""
    if USERS_HOME in os.environ:
        os.environ["HOME"] = os.environ[USERS_HOME]


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
