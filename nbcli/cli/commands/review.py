from typing import Unpack

import click

from nbcli.cli import options
from nbcli.cli.console import emit, plural
from nbcli.cli.output.mail_lists import listed
from nbcli.cli.progress import Reporter
from nbcli.mail.review import review
from nbcli.read.input import Options


@click.command("review")
@options.accounts
@click.option(
    "--days",
    type=click.IntRange(1, 100_000),
    default=7,
    show_default=True,
    metavar="N",
    help="How far back to look.",
)
@options.reporting(("table", "tsv", "csv", "json"))
@options.common
def command(
    days: int, form: str, no_header: bool, path: str, quiet: bool, **reading: Unpack[Options]
) -> None:
    """List the recent mail that was flagged or is unsure, least sure first.

    \b
    Examples:
      nbcli review -m ~/mail.json --account imaps://me@example.org
      nbcli review -m ~/mail.json --account ~/Maildir --days 30 --format json
    """
    with Reporter(quiet, answers=True) as reporter:
        reading["listener"] = reporter
        mails, flagged, brought_back, missed = review(path, days=days, **reading)
        reporter.clear()
        emit(listed(mails, form, header=not no_header))
        recent = [mail for mail in mails if mail.verdict == "flagged"]
        corrected, unsure = sum(mail.corrected for mail in recent), len(mails) - len(recent)
        reporter.note(
            f"In {plural(days, 'day')}: {len(recent):,} flagged, of which you corrected "
            f"{corrected:,}; {unsure:,} unsure"
        )
        reporter.note(
            f"Ever: {flagged:,} flagged, of which you corrected {brought_back:,}; "
            f"{missed:,} missed, which you filed as spam"
        )
    if reporter.failed:
        click.get_current_context().exit(1)
