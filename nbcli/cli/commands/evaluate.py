from typing import Unpack, cast

import click

from nbcli.api.models import TrainOptions, cross_validate, evaluate
from nbcli.cli import options
from nbcli.cli.console import emit
from nbcli.cli.output import records
from nbcli.cli.progress import Reporter
from nbcli.errors import OptionError
from nbcli.sources.input import Options
from nbcli.store.loading import load
from nbcli.training.choice import Recipe


@click.command("evaluate")
@click.option(
    "--folds",
    type=click.IntRange(2),
    metavar="K",
    help="Train and test on K stratified folds. No model file is read or written.",
)
@options.training
@options.reporting(("table", "tsv", "csv", "json"))
@options.reading
@options.common
def command(
    sources: tuple[str, ...],
    folds: int | None,
    path: str,
    quiet: bool,
    form: str,
    no_header: bool,
    **given: Unpack[TrainOptions],
) -> None:
    """Measure accuracy and calibration on labelled documents.

    \b
    Examples:
      nbcli evaluate ./held-out
      nbcli evaluate ./corpus --folds 5
      nbcli evaluate reviews.csv --folds 10 --variant multinomial --ngrams 2
    """
    named = options.or_stdin(sources)
    with Reporter(quiet, named) as reporter:
        given["listener"] = reporter
        if folds:
            result = cross_validate(named, folds, **given)
        elif Recipe.take_from(given) != Recipe():
            raise OptionError("a saved model has its own settings; add --folds 5 to try others")
        else:
            result = evaluate(load(path, mapped=True), named, **cast(Options, given))
        if result.trained_on:
            reporter.note(
                f"The model was trained on {result.trained_on:,} of these {result.documents:,} "
                "documents, so the figures flatter it; use other documents, or --folds 5"
            )
    if form == "table":
        from nbcli.cli.output.evaluation_report import draw_evaluation

        emit(draw_evaluation(result))
    else:
        emit(records.report(result, form, header=not no_header))
