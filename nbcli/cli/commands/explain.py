from functools import partial
from typing import Unpack

import click

from nbcli.cli import options
from nbcli.cli.console import emit
from nbcli.cli.output.explanation_records import columns, render
from nbcli.cli.progress import Reporter
from nbcli.model.priors import with_priors
from nbcli.read.input import Input, Options
from nbcli.store.loading import load


@click.command("explain")
@options.texts
@options.top("features to show")
@options.priors
@options.reporting()
@options.reading
@options.common
def command(
    sources: tuple[str, ...],
    texts: tuple[str, ...],
    top: int,
    path: str,
    quiet: bool,
    priors: str | None,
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
    model = with_priors(load(path, mapped=True), priors)
    reporter = reading["listener"] = Reporter(quiet, named, answers=True)
    click.get_current_context().with_resource(reporter)
    given, work = Input(reading, named, texts), partial(render, model, top, form)
    header = b"" if no_header else columns(model, form)
    for text in filter(None, given.map(work, model.settings, model.batch_documents)):
        emit(header + text)
        header = b""
    if reporter.failed:
        raise SystemExit(1)
