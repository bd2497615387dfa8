"""The form of a log line, in a run's log and with `--verbose`."""

import logging
from datetime import UTC, datetime

from camsift.errors import without_credentials


class LogFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        return without_credentials(f"{time} {record.levelname:7} {super().format(record)}")
