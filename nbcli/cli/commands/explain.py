import os
from functools import partial
from typing import Unpack

import click

from nbcli.api.arguments import Options
from nbcli.cli import options
from nbcli.cli.answering import Answers
from nbcli.cli.console import emit
from nbcli.cli.output.explanation_records import columns, render
from nbcli.cli.progress import Reporter
from nbcli.store.loading import load


@click.command("explain")
@options.texts
@options.top("features to show")
@options.reporting()
@options.reading
@options.common
def command(
    sources: tuple[str, ...],
    texts: tuple[str, ...],
    top: int,
    path: str,
    quiet: bool,
    form: str,
    no_header: bool,
    **reading: Unpack[Options],
) -> None:
    """Show the features that decided each verdict, and their sum.

    \b
    Examples:
      nbcli explain mail.txt
      nbcli explain -t "free money meeting" --top 20
    """
    named = options.or_stdin(sources, texts)
    model = load(path, mapped=True)
    answers = Answers(named, texts, reading, Reporter(quiet, named, bar=not os.isatty(1)))
    header = b"" if no_header else columns(model, form)
    for text in filter(None, answers.of(model, partial(render, model, top, form))):
        emit(header + text)
        header = b""
    if answers.failed:
        raise SystemExit(1)
