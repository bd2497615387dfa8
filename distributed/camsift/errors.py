"""Errors whose message is written for the user, and how to show any error without credentials."""

import errno
import os
import re
import traceback

_IN_ADDRESS = re.compile(
    r"(?<=://)(?:[^\s/:@]*:\S*|[^/\s]*)@|(?:(?<=password=)|(?<=signature=)|(?<=credential=)|(?<=token=))[^&\s]*",
    re.I,
)
_SECRET_VARIABLE = re.compile(r"(AWS|MLFLOW|RAY|HF)_\w*(KEY|KEY_ID|PASSWORD|TOKEN)")
LEAST_SECRET_LENGTH = 8
"""A shorter value, such as the key `camsift` in the Compose file, is a name that messages need too."""


class CamsiftError(Exception):
    """The work could not be done."""

    exit_status = 1
    trace = ""
    """The traceback of the cause, where that was raised in another process."""


class UsageError(CamsiftError):
    """The arguments, settings or labels are wrong."""

    exit_status = 2


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Free some space and run again: what was committed is kept."
    text = str(error) if isinstance(error, CamsiftError) else f"{type(error).__name__}: {error}"
    return without_credentials(text)


def last_line(error: Exception) -> str:
    """The cause, from an error whose message holds a traceback."""
    return describe(error).strip().splitlines()[-1]


def with_trace(cause: Exception, message: str | None = None) -> CamsiftError:
    """An error that can be sent to the driver, with the traceback that pickling would lose."""
    error = CamsiftError(message or describe(cause))
    error.trace = without_credentials("".join(traceback.format_exception(cause)))
    return error


def without_credentials(text: str) -> str:
    """Removes the passwords and signatures in addresses, and the secrets that the environment holds."""
    for name, value in os.environ.items():
        if len(value) >= LEAST_SECRET_LENGTH and _SECRET_VARIABLE.fullmatch(name):
            text = text.replace(value, f"${name}")
    return _IN_ADDRESS.sub("", text)
