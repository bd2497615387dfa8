"""Runs a function in a subprocess that may crash, hang or be killed without harm to the caller."""

import math
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from camsift.errors import CamsiftError


class SubprocessDiedError(CamsiftError):
    def __init__(self, status: int) -> None:
        super().__init__("It crashes or stalls the decoder.")
        self.status = status


def iterate_in_subprocess[Item](
    function: Callable[..., Iterable[Item]], *arguments: Any, timeout_s: float = math.inf
) -> Iterator[Item]:
    """Yields what the function yields, and raises what it raises."""
    # `multiprocessing` would import the caller's main script again, which may have no guard.
    command = [sys.executable, "-c", f"from {__name__} import _serve; _serve()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdin
        assert child.stdout
        timer = threading.Timer(min(timeout_s, threading.TIMEOUT_MAX), child.kill)
        timer.daemon = True
        timer.start()
        try:
            with child.stdin:
                pickle.dump((function, arguments), child.stdin)
            while not isinstance(item := pickle.load(child.stdout), Exception):
                yield item
        except EOFError, BrokenPipeError, pickle.UnpicklingError:
            raise SubprocessDiedError(child.wait()) from None
        finally:
            timer.cancel()
            child.kill()
    if not isinstance(item, StopIteration):
        raise item


def call_in_subprocess[Result](function: Callable[..., Result], *arguments: Any, timeout_s: float) -> Result:
    (result,) = iterate_in_subprocess(_once, function, *arguments, timeout_s=timeout_s)
    return result


def _once[Result](function: Callable[..., Result], *arguments: Any) -> list[Result]:
    return [function(*arguments)]


def _serve() -> None:
    with sys.stdout.buffer as pipe:
        try:
            function, arguments = pickle.load(sys.stdin.buffer)
            for item in function(*arguments):
                pickle.dump(item, pipe)
                pipe.flush()
            pickle.dump(StopIteration(), pipe)
        except Exception as error:
            pickle.dump(error, pipe)
