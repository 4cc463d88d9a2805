from collections.abc import Iterator
from typing import Unpack

import click

from nbcli.api.learning import learn
from nbcli.cli import options, summaries
from nbcli.cli.console import plural, say
from nbcli.cli.progress import Reporter
from nbcli.model.update import Change
from nbcli.read.input import Options
from nbcli.settings import UNSURE

_MOST_TOLD = 5


@click.command("learn")
@click.option(
    "--attached", is_flag=True, help="Learn the messages attached to each mail, not the mail."
)
@click.option(
    "--all-rows",
    is_flag=True,
    help="Count every row as new, even if it equals one that was learned.",
)
@options.reading
@options.common
def command(
    sources: tuple[str, ...],
    path: str,
    quiet: bool,
    attached: bool,
    all_rows: bool,
    **reading: Unpack[Options],
) -> None:
    """Add documents to a model or correct their labels.

    Starts a model if there is none. What the model has already is not counted again, so this is
    safe to repeat. In an account, mail that you moved or marked is a correction, and unread mail
    is learned after a week, if the model agrees with its folder.

    \b
    Examples:
      nbcli learn --label spam missed.eml
      nbcli learn -m ~/mail.json --account ~/Maildir
      nbcli learn tickets.csv
    """
    named = options.or_stdin(sources)
    with Reporter(quiet, named) as reporter:
        reading["listener"] = reporter
        change = learn(path, named, attached=attached, all_rows=all_rows, **reading)
        if change.conflicts:
            reporter.note(
                f"left alone, as given under two labels: {summaries.some(change.conflicts)}"
            )
        if change.kept_corrections:
            kept = plural(change.kept_corrections, "correction")
            reporter.note(f"kept {kept} of mail that still lies in its old folder")
        reporter.note(_counts(change))
        reporter.note(summaries.updated(path, change.model, change.modified))
        for note in _still_wrong(change):
            reporter.note(note)
    # A mistyped label quietly takes mail away from its class, so not even --quiet hides it.
    before = [label for label in change.model.labels if label not in change.new_labels]
    if change.new_labels and len(before) > 1:
        say(
            f"new {'classes' if change.new_labels[1:] else 'class'}: "
            f"{summaries.some(change.new_labels)}, beside {summaries.some(before)}. "
            "If that is a slip, learn those documents again under the right label"
        )


def _counts(change: Change) -> str:
    counts = f"{change.added:,} added, {change.moved:,} moved, {change.unchanged:,} unchanged"
    if change.removed:
        counts += f", {change.removed:,} dropped as deleted"
    if change.unread:
        counts += f", {change.unread:,} unread"
    return f"{counts}; retuned" if change.retuned else counts


def _still_wrong(change: Change) -> Iterator[str]:
    for verdict in change.still_wrong[:_MOST_TOLD]:
        score = verdict.label
        if verdict.confidence and verdict.label != UNSURE:
            score += f" at {verdict.confidence:.2%}"
        yield f"{verdict.source} is learned, but still scores as {score}; 'nbcli explain' shows why"
    if len(change.still_wrong) > _MOST_TOLD:
        yield "so do others"
