"""Several commands share these options."""

import os
from collections.abc import Sequence
from typing import get_args

import click

from nbcli import parallel
from nbcli.cli.common_options import PATH as PATH
from nbcli.cli.common_options import Decorator, together
from nbcli.cli.common_options import common as common
from nbcli.cli.common_options import min_confidence as min_confidence
from nbcli.reading import ReadAs
from nbcli.settings import FeatureMode, Variant
from nbcli.streams import STDIN

FORMATS = ("table", "tsv", "csv", "json", "label")


def _column_kinds(_: click.Context, __: click.Parameter, pairs: Sequence[str]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it as NAME=KIND, such as zip=category")
    parts = (pair.rpartition("=") for pair in pairs)
    return {name: kind.strip().lower() for name, _, kind in parts}


def _alpha(_: click.Context, __: click.Parameter, value: str | None) -> float | str | None:
    try:
        return value if value in (None, "auto") else float(str(value))
    except ValueError:
        raise click.BadParameter(f"{value!r}; give a number from 0 up, or auto") from None


# These arrive as keyword arguments that the API takes as they are.
accounts = together(
    click.option(
        "--account",
        type=PATH,
        metavar="DIR|imaps://USER@HOST",
        multiple=True,
        help="A whole mail account: junk is spam; trash, drafts and sent are left out. Repeatable.",
    ),
    click.option(
        "--password-command",
        metavar="CMD",
        help="Prints the IMAP password.  [default: ~/.netrc, else a prompt]",
    ),
    click.option(
        "--token-command", metavar="CMD", help="Prints an IMAP access token, for XOAUTH2."
    ),
    click.option(
        "-j",
        "--jobs",
        type=click.IntRange(1, 256),
        default=parallel.default_jobs,
        metavar="N",
        help="Processes for large inputs.  [default: one a core, up to 8]",
    ),
)
reading = together(
    click.argument("sources", nargs=-1, type=PATH, metavar="[SOURCE]..."),
    click.option("-l", "--label", metavar="LABEL", help="The label of every document."),
    accounts,
    click.option(
        "--files-from",
        type=PATH,
        metavar="FILE|-",
        help="Read the files in this list, one a line or NUL-separated.",
    ),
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
        "--column",
        "columns",
        metavar="NAME=KIND",
        multiple=True,
        callback=_column_kinds,
        help="Take a column as number, category or text. Repeatable.",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
)


training = together(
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
    click.option(
        "--unlabelled",
        type=PATH,
        metavar="SOURCE",
        multiple=True,
        help="A folder, lines or a table of documents without labels. Repeatable.",
    ),
)


def reporting(formats: Sequence[str] = FORMATS) -> Decorator:
    return together(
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

priors: Decorator = click.option(
    "--priors",
    metavar="uniform|LABEL=P,...",
    help="How common each class is in use.  [default: as in training]",
)

texts: Decorator = click.option(
    "-t",
    "--text",
    "texts",
    metavar="TEXT",
    multiple=True,
    help="Take TEXT as a document. Repeatable.",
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
    """Return the sources or, if nothing is named, standard input, unless that is a terminal."""
    given = click.get_current_context().params
    if sources or texts or given["account"] or given["files_from"] is not None:
        return sources
    if os.isatty(0):
        raise click.UsageError("name a file or folder, or pipe a document in")
    return [STDIN]
