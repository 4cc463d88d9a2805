import click

from nbcli.cli import options
from nbcli.cli.console import emit
from nbcli.cli.output import records
from nbcli.model.inspect import inspect
from nbcli.store.loading import load


@click.command("inspect")
@click.argument("tokens", nargs=-1, metavar="[TOKEN]...")
@options.top("tokens or categories to list")
@options.reporting()
@options.common
def command(
    tokens: tuple[str, ...], top: int, path: str, quiet: bool, form: str, no_header: bool
) -> None:
    """Show what a model has learned, or what it knows of some tokens.

    \b
    Examples:
      nbcli inspect
      nbcli inspect free "click here"
      nbcli inspect --format json | jq .documents
    """
    model = load(path, mapped=True)
    report = {"model": path} | inspect(model, tokens, top=top)
    if form == "label":
        emit(records.lines(model.labels))
    elif form == "table":
        from nbcli.cli.output.model_report import draw_model

        emit(draw_model(report))
    else:
        emit(records.report(report, form, header=not no_header))
