from typing import Unpack

import click

from nbcli.api.models import learn
from nbcli.cli import options, summaries
from nbcli.cli.console import plural
from nbcli.cli.progress import Reporter
from nbcli.sources.input import Options


@click.command("learn")
@click.option(
    "--attached", is_flag=True, help="Learn the messages attached to each mail, not the mail."
)
@options.reading
@options.common
def command(
    sources: tuple[str, ...], path: str, quiet: bool, attached: bool, **reading: Unpack[Options]
) -> None:
    """Add documents to a model or correct their labels.

    Starts a model if there is none. A document is never counted twice, so this is safe to repeat.

    \b
    Examples:
      nbcli learn --label spam missed.eml
      nbcli learn -m ~/mail-model.json --account ~/Maildir
    """
    named = options.or_stdin(sources)
    with Reporter(quiet, named) as reporter:
        reading["listener"] = reporter
        change = learn(path, named, attached=attached, **reading)
        if change.conflicts:
            reporter.note(
                f"left alone, as given under two labels: {summaries.some(change.conflicts)}"
            )
        if change.kept_corrections:
            kept = plural(change.kept_corrections, "correction")
            reporter.note(f"kept {kept} of mail that still lies in its old folder")
        counts = f"{change.added:,} added, {change.moved:,} moved, {change.unchanged:,} unchanged"
        counts += f", {change.unread:,} unread" * bool(change.unread)
        reporter.note(counts + "; retuned" * change.retuned)
        reporter.note(summaries.updated(path, change.model, change.modified))
