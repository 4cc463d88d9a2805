from typing import Unpack

import click

from nbcli.api.learning import forget
from nbcli.cli import options, summaries
from nbcli.cli.progress import Reporter
from nbcli.read.input import Options


@click.command("forget")
@options.reading
@options.common
def command(sources: tuple[str, ...], path: str, quiet: bool, **reading: Unpack[Options]) -> None:
    """Take learned documents out of a model again.

    Give the documents themselves; no label is needed for a mail or a file.

    \b
    Example:
      nbcli forget learned-by-mistake.eml
    """
    named = options.or_stdin(sources)
    with Reporter(quiet, named) as reporter:
        reading["listener"] = reporter
        change = forget(path, named, **reading)
        if change.unknown:
            reporter.note(f"never learned: {summaries.some(change.unknown)}")
        reporter.note(f"{change.removed:,} forgotten")
        reporter.note(summaries.updated(path, change.model, change.modified))
