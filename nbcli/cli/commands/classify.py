import os
from collections import Counter
from functools import partial
from itertools import islice
from typing import Unpack

import click
from click.core import ParameterSource

from nbcli.cli import options, summaries
from nbcli.cli.console import emit, plural
from nbcli.cli.output.verdicts import Printed, Printing, render
from nbcli.cli.progress import Reporter
from nbcli.errors import InputError, OptionError
from nbcli.model.model import Model
from nbcli.model.priors import with_priors
from nbcli.read.input import Input, Options
from nbcli.settings import label_key
from nbcli.store.loading import load_for_scoring

_ANSWER_IS_NO = 3


@click.command("classify")
@options.texts
@options.min_confidence(0.0)
@click.option("--is", "wanted", metavar="LABEL", help="Exit 3 unless the one document is LABEL.")
@click.option("--top", type=click.IntRange(1), metavar="K", help="Show only the K best classes.")
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    metavar="FILE",
    help="Write CSV to FILE, in a table's own delimiter and encoding.",
)
@click.option("--fill", is_flag=True, help="With -o: put the verdict in each blank label cell.")
@options.priors
@options.reporting()
@options.reading
@options.common
def command(
    sources: tuple[str, ...],
    texts: tuple[str, ...],
    path: str,
    quiet: bool,
    min_confidence: float,
    wanted: str | None,
    top: int | None,
    output: str | None,
    fill: bool,
    priors: str | None,
    form: str,
    no_header: bool,
    **reading: Unpack[Options],
) -> None:
    """Print each document's label, log scores and posteriors.

    \b
    Examples:
      nbcli classify mail.txt
      nbcli classify -t "free money now"
      nbcli classify new_tickets.csv --top 3 -o labelled.csv
      tail -f chat.log | nbcli classify --read-as lines --format label
    """
    named = options.or_stdin(sources, texts)
    context = click.get_current_context()
    if output and context.get_parameter_source("form") == ParameterSource.DEFAULT:
        form = "csv"
    if fill and not (output and form == "csv"):
        raise OptionError("--fill writes a table as CSV; add -o FILE, and drop any --format")
    saved = None
    if output and output != "-":
        from nbcli.cli.output.saved_verdicts import SavedVerdicts

        saved = context.with_resource(SavedVerdicts(output, form, named, path))
    write = saved.write if saved else emit
    model = with_priors(load_for_scoring(path), priors)
    if wanted is not None:
        _require_label(model, wanted)
    reporter = reading["listener"] = Reporter(quiet, named, answers=True)
    context.with_resource(reporter)
    alone = len(named) + len(texts) == 1 and not any(map(os.path.isdir, named))
    printing = Printing(form, alone, top, saved is not None, fill)
    work = partial(render, model, min_confidence, printing)
    results = Input(reading, named, texts).map(work, model.settings, model.batch_documents)
    batches = (printed for printed in results if printed.tally)
    if wanted is not None:
        ahead = list(islice(batches, 2))
        if sum(printed.tally.total() for printed in ahead) != 1 and not reporter.failed:
            raise OptionError("--is takes exactly one document; for more, use --format label")
        batches = (printed for printed in ahead)

    first: Printed | None = None
    tally: Counter[str] = Counter()
    for printed in batches:
        if first and printed.columns != first.columns:
            raise InputError(
                "these sources have different columns, so they cannot share one CSV; "
                "classify them one by one, or use --format tsv"
            )
        write(printed.body if first or no_header else printed.columns + printed.body)
        first = first or printed
        tally += printed.tally
        layout = printed.layout
    if saved and first and not reporter.failed:
        saved.keep(layout)
    elif saved:
        reporter.note(f"{output} was not written")
    if first and tally.total() == 1 and first.doubt:
        reporter.note(f"unsure: {first.doubt}")
    elif not tally and not reporter.failed:
        reporter.note("no documents found")
    elif (form == "table" or saved) and tally.total() > 1:
        reporter.note(
            f"{plural(tally.total(), 'document')}: {summaries.by_label(dict(tally.most_common()))}"
        )
    if reporter.failed:
        raise SystemExit(1)
    if wanted is not None and label_key(wanted) not in map(label_key, tally):
        raise SystemExit(_ANSWER_IS_NO)


def _require_label(model: Model, wanted: str) -> None:
    if label_key(wanted) not in map(label_key, model.labels):
        raise OptionError(f"--is {wanted}: the model's labels are {summaries.some(model.labels)}")
