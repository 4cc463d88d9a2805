"""Options that several commands share."""

import math
import os
from collections.abc import Callable, Sequence
from typing import Any, get_args

import click

from nbcli import workers
from nbcli.settings import FeatureMode, Variant
from nbcli.sources.folders import STDIN
from nbcli.sources.formats import ReadAs

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

FORMATS = ("table", "tsv", "csv", "json", "label")
PATH = click.Path(readable=False)  # completes as a file; what is wrong with it we say ourselves


class _Probability(click.FloatRange):
    name = "probability"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return self.fail("give a number from 0 to 1", param, ctx) if math.isnan(number) else number


def _together(*decorators: Decorator) -> Decorator:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _alpha(_: click.Context, __: click.Parameter, value: str | None) -> float | str | None:
    try:
        return value if value in (None, "auto") else float(str(value))
    except ValueError:
        raise click.BadParameter(f"{value!r}; give a number from 0 up, or auto") from None


common = _together(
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


# These arrive as keyword arguments that the API takes as they are.
reading = _together(
    click.argument("sources", nargs=-1, type=PATH, metavar="[SOURCE]..."),
    click.option("-l", "--label", metavar="LABEL", help="The label of every document."),
    click.option(
        "--read-as",
        type=click.Choice(get_args(ReadAs)),
        help="The format, where a file's name and content do not tell.",
    ),
    click.option("--encoding", metavar="NAME", help="For text that declares none."),
    click.option("--label-column", metavar="NAME", help="The column that holds the labels."),
    click.option(
        "--text-column",
        "text_columns",
        metavar="NAME",
        multiple=True,
        help="Read this column, as text, and no others. Repeatable.",
    ),
    click.option(
        "--ignore-column",
        "ignore_columns",
        metavar="NAME",
        multiple=True,
        help="Leave this column out. Repeatable.",
    ),
    click.option(
        "-j",
        "--jobs",
        type=click.IntRange(1, 256),
        default=workers.default_jobs,
        metavar="N",
        help="Processes for large inputs.  [default: one a core, up to 8]",
    ),
)


training = _together(
    click.option(
        "--variant",
        type=click.Choice(("auto", *get_args(Variant))),
        default="auto",
        help="The kind of model.  [default: auto, which goes by the data]",
    ),
    click.option(
        "--alpha",
        metavar="K|auto",
        callback=_alpha,
        help="Additive smoothing.  [default: auto for weighted, else 1]",
    ),
    click.option(
        "--features",
        type=click.Choice(get_args(FeatureMode)),
        help="How a textbook variant counts a word.  [default: counts]",
    ),
    click.option(
        "--ngrams",
        type=click.IntRange(1, 2),
        metavar="1|2",
        help="2 gives a textbook variant pairs of words too.",
    ),
)


def reporting(formats: Sequence[str] = FORMATS) -> Decorator:
    return _together(
        click.option(
            "--format",
            "form",
            type=click.Choice(formats),
            callback=lambda _, __, form: form or ("table" if os.isatty(1) else "tsv"),
            help="[default: table on a terminal, tsv in a pipe]",
        ),
        click.option("--no-header", is_flag=True, help="Leave out the line of column names."),
    )


force: Decorator = click.option(
    "--force", is_flag=True, help="Replace another file or lose corrections; keeps a backup."
)

texts: Decorator = click.option(
    "-t",
    "--text",
    "texts",
    metavar="TEXT",
    multiple=True,
    help="Take TEXT as a document. Repeatable.",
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


def top(what: str) -> Decorator:
    return click.option(
        "--top",
        type=click.IntRange(0),
        default=10,
        show_default=True,
        metavar="N",
        help=f"How many {what}.",
    )


def or_stdin(sources: Sequence[str], texts: Sequence[str] = ()) -> Sequence[str]:
    """With nothing named, a pipe is read. A terminal is not waited for."""
    if sources or texts:
        return sources
    if os.isatty(0):
        raise click.UsageError("name a file or folder, or pipe a document in")
    return [STDIN]
