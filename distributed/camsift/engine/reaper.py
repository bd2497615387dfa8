"""Ends an embedded Ray's processes when the driver is gone, even if it was killed outright.

Ray ends most of them itself, but its agents go on for a minute, trying to report the death.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress


@contextmanager
def reaper_for(pids: set[int]) -> Iterator[None]:
    """A process's descriptor, unlike its id, can never come to mean another. Only Linux has them."""
    with ExitStack() as held:
        handles = []
        for pid in pids if hasattr(os, "pidfd_open") else ():
            with suppress(OSError):
                handles.append(os.pidfd_open(pid))
                held.callback(os.close, handles[-1])
        command = [sys.executable, "-I", __file__, *map(str, handles)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=handles, start_new_session=True):
            yield


if __name__ == "__main__":
    sys.stdin.read()  # Returns when the driver closes the pipe, or dies.
    for handle in sys.argv[1:]:
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(int(handle), signal.SIGKILL)
