"""The `camsift` command."""

from camsift.cli.commands import main

__all__ = ["main"]
