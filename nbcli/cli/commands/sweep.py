from typing import Unpack

import click

from nbcli import parallel
from nbcli.cli import options, summaries
from nbcli.cli.common_options import together
from nbcli.cli.console import emit, plural
from nbcli.cli.output.mail_lists import listed
from nbcli.cli.progress import Reporter
from nbcli.mail.judging import MIN_CONFIDENCE
from nbcli.mail.sweep import sweep
from nbcli.read.input import Options

account_options = together(
    click.option(
        "--account",
        type=options.PATH,
        metavar="DIR|imaps://USER@HOST",
        multiple=True,
        required=True,
        help="The mail account. Repeatable.",
    ),
    click.option("--password-command", metavar="CMD", help="Prints the account's password."),
    click.option("--token-command", metavar="CMD", help="Prints an access token, for XOAUTH2."),
    click.option(
        "-j",
        "--jobs",
        type=click.IntRange(1, 256),
        default=parallel.default_jobs,
        metavar="N",
        help="Processes for large accounts.  [default: one a core, up to 8]",
    ),
)


@click.command("sweep")
@account_options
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
    is unsure of. Move a mail back to correct it. Starts a model if there is none.

    \b
    Examples:
      nbcli sweep --account imaps://me@example.org --password-command 'pass mail'
      nbcli sweep -m ~/mail.json --account ~/Maildir --dry-run
    """
    with Reporter(quiet) as reporter:
        reading["listener"] = reporter
        change, moved = sweep(path, dry_run=dry_run, min_confidence=min_confidence, **reading)
        reporter.note(f"{change.added:,} learned, {change.moved:,} corrected")
        if not dry_run:
            reporter.note(summaries.updated(path, change.model, change.modified))
        reporter.note(
            f"{'Would move' if dry_run else 'Moved'} {plural(len(moved), 'mail')} to Junk"
        )
    if moved and (dry_run or not quiet):  # cron would mail whatever is printed
        emit(listed(moved, form, header=not no_header))
