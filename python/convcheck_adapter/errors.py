"""What can go wrong with a request, and how it is told."""

from __future__ import annotations

import os
import traceback


class Missing(Exception):
    """The machine lacks something, or a JIT does not compile, so nothing can be shown."""


class WrongResult(Exception):
    """The function returned something other than the case says."""


def describe(error: BaseException) -> str:
    """The exception's own line, and then its traceback from the user's code on."""
    frames = traceback.extract_tb(error.__traceback__)
    hidden = (os.path.dirname(__file__), "<frozen")
    own = [frame for frame in frames if not frame.filename.startswith(hidden)]
    text = "".join(traceback.format_exception_only(type(error), error))
    if own:
        text += "Traceback (most recent call last):\n" + "".join(traceback.format_list(own))
    return text
