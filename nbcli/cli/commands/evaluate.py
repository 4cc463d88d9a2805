from typing import Unpack, cast

import click

from nbcli.api.evaluating import cross_validate, evaluate
from nbcli.api.models import TrainOptions
from nbcli.api.pooling import listed
from nbcli.cli import options
from nbcli.cli.console import emit
from nbcli.cli.output import records
from nbcli.cli.progress import Reporter
from nbcli.errors import OptionError
from nbcli.model.choice import Recipe
from nbcli.read.input import Options
from nbcli.store.loading import load


@click.command("evaluate")
@click.option(
    "--folds",
    type=click.IntRange(2),
    metavar="K",
    help="Train and test on K stratified folds. No model file is read or written.",
)
@click.option(
    "--hold-out",
    type=float,
    metavar="SHARE",
    help="Train on the earlier documents and test on the last SHARE, such as 0.25.",
)
@options.top("of the most confidently wrong to show")
@options.priors
@options.training
@options.reporting(("table", "tsv", "csv", "json"))
@options.reading
@options.common
def command(
    sources: tuple[str, ...],
    folds: int | None,
    hold_out: float | None,
    top: int,
    priors: str | None,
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
      nbcli evaluate ./corpus --hold-out 0.25
      nbcli evaluate reviews.csv --folds 10 --variant multinomial --ngrams 2
    """
    named = options.or_stdin(sources)
    with Reporter(quiet, [*named, *listed(given["unlabelled"])]) as reporter:
        given["listener"] = reporter
        if folds and hold_out is not None:
            raise OptionError("--folds and --hold-out are two ways to test; give one")
        if folds or hold_out is not None:
            result = cross_validate(
                named, folds or 2, hold_out=hold_out, top=top, priors=priors, **given
            )
        elif given.pop("unlabelled") or Recipe.take_from(given) != Recipe():
            raise OptionError("a saved model has its own settings; add --folds 5 to try others")
        else:
            model = load(path, mapped=True)
            result = evaluate(model, named, top=top, priors=priors, **cast(Options, given))
        if result.trained_on:
            reporter.note(
                f"The model was trained on {result.trained_on:,} of these {result.documents:,} "
                "documents, so the figures flatter it; use other documents, or --hold-out 0.25"
            )
    if form == "table":
        from nbcli.cli.output.evaluation_report import draw_evaluation

        emit(draw_evaluation(result))
    else:
        emit(records.report(result, form, header=not no_header))
