import os

import click

from nbcli.api.models import prune
from nbcli.cli import options, summaries
from nbcli.cli.progress import Reporter


@click.command("prune")
@click.option(
    "--min-count",
    type=click.IntRange(1),
    default=2,
    show_default=True,
    metavar="N",
    help="Drop the features that fewer than N documents have.",
)
@options.common
def command(min_count: int, path: str, quiet: bool) -> None:
    """Make a model smaller by dropping its rare features.

    \b
    Example:
      nbcli prune -m ~/mail.json
    """
    before = os.path.getsize(path) if os.path.isfile(path) else 0
    model = prune(path, min_count)
    sizes = f"{os.path.getsize(path) / 1e6:,.1f} MB, from {before / 1e6:,.1f}"
    Reporter(quiet).note(f"{path} is a {summaries.description(model)}; {sizes}")
