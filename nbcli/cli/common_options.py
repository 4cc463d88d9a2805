"""The options that `filter` shares are kept apart, since it must start without numpy."""

import math
import os
from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

PATH = click.Path(readable=False)  # completes as a file; what is wrong with it we say ourselves


class _Probability(click.FloatRange):
    name = "probability"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return self.fail("give a number from 0 to 1", param, ctx) if math.isnan(number) else number


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


common = together(
    click.option(
        "-m",
        "--model",
        "path",
        type=PATH,
        envvar="NBCLI_MODEL",
        default="model.json",
        callback=lambda _, __, path: os.path.expanduser(path),
        help="The model file.  [default: $NBCLI_MODEL, else ./model.json]",
    ),
    click.option("-q", "--quiet", is_flag=True, help="Print only results and errors."),
)


def min_confidence(default: float) -> Decorator:
    return click.option(
        "--min-confidence",
        type=_Probability(0, 1),
        default=default,
        show_default=bool(default),
        metavar="P",
        help="Say 'unsure' below this posterior.",
    )
