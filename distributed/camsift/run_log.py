"""Keeps each run's log in `runs/` under `--out`, on disk or S3."""

import io
import logging
import platform
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Self

from camsift.errors import describe
from camsift.log_format import LogFormatter
from camsift.store.layout import MARKER, Store
from camsift.store.location import Location
from camsift.store.runs import id_prefix

LIBRARIES = ("camsift", "ray", "torch", "mlflow", "av", "opencv-python-headless", "numpy", "pyarrow")
UPLOAD_EVERY_S = 10.0
LAST_UPLOAD_S = 5.0

logger = logging.getLogger(__name__)


class RunLog:
    """While it is entered, collects what camsift logs, and the error that ends the run.

    Lines wait in memory until `open`, so that a mistaken command creates nothing.
    """

    def __init__(self, command: str, out: Location) -> None:
        self.started = datetime.now(UTC)
        self.run_id = f"{id_prefix(self.started)}-{uuid.uuid4().hex[:4]}"
        self.location = Store(out).log_of(self.run_id)
        self._command, self._out, self._held = command, out, ExitStack()
        self._early = io.StringIO()
        self._handler = _Handler(self._early)
        self._handler.setFormatter(LogFormatter())

    def __enter__(self) -> Self:
        package = logging.getLogger("camsift")
        self._held.callback(package.setLevel, package.level)
        self._held.callback(package.removeHandler, self._handler)
        package.setLevel(min(package.getEffectiveLevel(), logging.INFO))
        package.addHandler(self._handler)
        logger.info("camsift %s, run %s, on %s", self._command, self.run_id, platform.node())
        logger.info("Python %s, %s", platform.python_version(), ", ".join(_versions()))
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        with self._held:
            if isinstance(error, Exception):
                logger.error("The run failed: %s", describe(error), exc_info=error)
            elif error:
                logger.warning("The run was stopped.")
            logger.info("The run took %.1f s.", time.time() - self.started.timestamp())
            with suppress(Exception):  # The run's own error matters more.
                is_open = self._handler.stream is not self._early
                if error and (is_open or (self._out / MARKER).exists()):
                    self.open()
                    error.add_note(f"Log: {self.location}")

    def open(self) -> None:
        """Call once `--out` is a store. From here on, even a run that is killed leaves its lines."""
        if self._handler.stream is not self._early:
            return
        path = (
            self._held.enter_context(_uploaded(self.location))
            if self.location.is_remote
            else Path(self.location.url)
        )
        path.parent.mkdir(exist_ok=True)
        file = path.open("a", encoding="utf-8", errors="backslashreplace")
        self._held.callback(_close, file)
        file.write(self._early.getvalue())
        self._handler.setStream(file)
        self._handler.flush()


@contextmanager
def timed(stage: str) -> Iterator[None]:
    started = time.monotonic()
    yield
    logger.info("%s took %.1f s.", stage, time.monotonic() - started)


class _Handler(logging.StreamHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk is reported once by the run, and not again for each line."""


def _close(file: io.TextIOBase) -> None:
    with suppress(OSError):
        file.close()


@contextmanager
def _uploaded(location: Location) -> Iterator[Path]:
    """A local file that is copied to `location` whenever it has grown, since S3 cannot append."""
    done = threading.Event()

    def upload(path: Path) -> None:
        sent, is_last = 0, False
        while not is_last:
            is_last = done.wait(UPLOAD_EVERY_S)
            with suppress(Exception):  # The run reports an outage by itself.
                if path.stat().st_size > sent:
                    location.write(data := path.read_bytes())
                    sent = len(data)

    with tempfile.TemporaryDirectory(prefix="camsift-log-") as folder:
        path = Path(folder, location.name)
        thread = threading.Thread(target=upload, args=(path,), daemon=True)
        thread.start()
        try:
            yield path
        finally:
            done.set()
            thread.join(LAST_UPLOAD_S)


def _versions() -> Iterator[str]:
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):  # A checkout that Ray has uploaded is not installed.
            yield f"{name} {version(name)}"
