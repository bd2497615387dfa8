"""Finds what was unusual in fixed cameras' recorded footage, with no labels."""

import logging

logging.getLogger(__name__).addHandler(logging.NullHandler())
