"""Spells a function's `**options` out for `help()`, from the command's own definitions."""

import inspect
import textwrap
from collections.abc import Callable
from typing import TypeVar

from . import _native

Function = TypeVar("Function", bound=Callable[..., object])

_FLAGS = {"true": True, "false": False}


def with_options(command: str) -> Callable[[Function], Function]:
    """Lists the options of `sbfc COMMAND` in a function's signature and docstring."""

    def document(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [it for it in signature.parameters.values() if it.kind is not it.VAR_KEYWORD]
        lines = [inspect.cleandoc(function.__doc__ or ""), "", "Options:"]
        for name, default, description in _native.keywords(command):
            value = _FLAGS.get(default or "", default)
            own.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=value))
            lines += textwrap.wrap(
                f"{name}: {description}", 96, initial_indent=" " * 4, subsequent_indent=" " * 8
            )
        plain = [parameter.replace(annotation=parameter.empty) for parameter in own]
        function.__signature__ = inspect.Signature(plain)  # type: ignore[attr-defined]
        function.__doc__ = "\n".join(lines)
        return function

    return document
