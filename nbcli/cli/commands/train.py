from typing import Unpack

import click

from nbcli.api.models import TrainOptions, train_sparing
from nbcli.api.pooling import listed
from nbcli.cli import options, summaries
from nbcli.cli.progress import Reporter
from nbcli.store.saving import needs_backup, save


@click.command("train")
@options.training
@options.force
@options.reading
@options.common
def command(
    sources: tuple[str, ...], path: str, quiet: bool, force: bool, **given: Unpack[TrainOptions]
) -> None:
    """Make a model from labelled mail, text or tables.

    A SOURCE is a folder with a folder for each class, LABEL=PATH, or a table with a label column.
    A table's blank rows help too, if it has text. A label that --fill guessed counts as blank.

    \b
    Examples:
      nbcli train ./corpus
      nbcli train --account ~/Maildir -m ~/mail.json
      nbcli train tickets.csv --label-column team
      nbcli train few.csv --unlabelled many.txt
    """
    named = options.or_stdin(sources)
    holds_no_model = needs_backup(path, None, force)  # a bad path is refused before the work
    with Reporter(quiet, [*named, *listed(given["unlabelled"])]) as reporter:
        given["listener"] = reporter
        model = train_sparing(path if holds_no_model else "", named, given)
        backup = save(model, path, force=force)
        reporter.note(f"Trained a {summaries.description(model)}")
        reporter.note(summaries.saved(path, backup))
