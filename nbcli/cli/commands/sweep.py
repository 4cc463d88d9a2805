from typing import Unpack

import click

from nbcli.cli import options, summaries
from nbcli.cli.console import emit, plural
from nbcli.cli.output.mail_lists import listed
from nbcli.cli.progress import Reporter
from nbcli.mail.judging import MIN_CONFIDENCE, knows_spam
from nbcli.mail.sweep import sweep
from nbcli.read.input import Options


@click.command("sweep")
@options.accounts
@click.option("--dry-run", is_flag=True, help="List what would be moved, and change nothing.")
@options.min_confidence(MIN_CONFIDENCE)
@options.reporting(("table", "tsv", "csv", "json"))
@options.common
def command(
    dry_run: bool,
    min_confidence: float,
    form: str,
    no_header: bool,
    path: str,
    quiet: bool,
    **reading: Unpack[Options],
) -> None:
    """Learn from a mail account, then move new spam from its inbox to Junk.

    It moves only mail of the last week that is unread, unflagged and unanswered, and leaves what it
    is less than --min-confidence sure of. Move a mail back to correct it. Starts a model if there
    is none.

    \b
    Examples:
      nbcli sweep --account imaps://me@example.org --password-command 'pass mail'
      nbcli sweep -m ~/mail.json --account ~/Maildir --dry-run
    """
    with Reporter(quiet) as reporter:
        reading["listener"] = reporter
        change, moved = sweep(path, dry_run=dry_run, min_confidence=min_confidence, **reading)
        reporter.note(f"{change.added:,} learned, {change.moved:,} relabelled")
        if not dry_run:
            reporter.note(summaries.updated(path, change.model, change.modified))
        reporter.note(
            f"{'Would move' if dry_run else 'Moved'} {plural(len(moved), 'mail')} to Junk"
        )
        if not knows_spam(change.model):
            reporter.note("It knows no spam yet: move some to Junk, and the next run learns it")
    if moved and (dry_run or not quiet):  # cron would mail whatever is printed
        emit(listed(moved, form, header=not no_header))
