import click

from nbcli.api.models import merge
from nbcli.cli import options, summaries
from nbcli.cli.progress import Reporter
from nbcli.parallel import default_jobs
from nbcli.store.saving import locked, replace


@click.command("merge")
@click.argument("models", nargs=-1, required=True, type=options.PATH, metavar="MODEL...")
@options.force
@options.common
def command(models: tuple[str, ...], force: bool, path: str, quiet: bool) -> None:
    """Add up models that were trained on shards of a corpus.

    They must be of different documents, and trained with the same options.

    \b
    Example:
      nbcli merge shard-*.json -m model.json
    """
    with locked(path):  # it may be one of the shards, and somebody may be teaching it
        model = merge(models, jobs=default_jobs())
        backup = replace(model, path, force)
    reporter = Reporter(quiet)
    reporter.note(f"Merged into a {summaries.description(model)}")
    reporter.note(summaries.saved(path, backup))
