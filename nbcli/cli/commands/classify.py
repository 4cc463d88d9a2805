import os
from collections import Counter
from collections.abc import Iterator
from functools import partial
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
    help="Write to FILE: CSV in a table's own dialect, or a workbook if it is .xlsx.",
)
@click.option(
    "--fill",
    is_flag=True,
    help="With -o: guess each label that is not yours, and note it in nbcli_guess.",
)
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
      nbcli classify sheet.csv --fill -o sheet.csv
      tail -f chat.log | nbcli classify --read-as lines --format label
    """
    named = options.or_stdin(sources, texts)
    context = click.get_current_context()
    is_default = context.get_parameter_source("form") == ParameterSource.DEFAULT
    if output and output.lower().endswith(".xlsx"):
        if not is_default:
            raise OptionError(f"-o {output} writes a workbook; drop --format, or rename it")
        form = "xlsx"
    elif output and is_default:
        form = "csv"
    if fill and not (output and form in ("csv", "xlsx")):
        raise OptionError("--fill writes a table back; add -o FILE, and drop any --format")
    has_others = reading.get("files_from") or reading.get("account")
    alone = len(named) + len(texts) == 1 and not (has_others or any(map(os.path.isdir, named)))
    saved = None
    if output and output != "-":
        from nbcli.cli.output.saved_verdicts import SavedVerdicts

        only_source = named[0] if alone and named else None
        saved = context.with_resource(SavedVerdicts(output, form, only_source, path))
    model = with_priors(load_for_scoring(path), priors)
    if wanted is not None:
        _require_label(model, wanted)
    reporter = reading["listener"] = Reporter(quiet, named, answers=True)
    context.with_resource(reporter)
    given = Input(reading, named, texts)
    if saved and not saved.is_source:
        given.protect(saved.path)
    verbatim = bool(saved and form == "csv" and (saved.is_source or (fill and alone)))
    printing = Printing(form, alone, top, saved is not None, fill, verbatim)
    work = partial(render, model, min_confidence, printing)
    results = given.map(work, model.settings, model.batch_documents)
    if wanted is not None:
        results = _only_document(results, reporter)

    first: Printed | None = None
    tally: Counter[str] = Counter()
    for printed in results:
        if first and printed.tally and printed.header != first.header:
            raise InputError(
                "these sources have different columns, so they cannot share one CSV; "
                "classify them one by one, or use --format tsv"
            )
        if saved:
            saved.add(printed)
        else:
            emit(printed.body if first or no_header else printed.header + printed.body)
        first = first or (printed if printed.tally else None)
        tally += printed.tally
    if saved and first and not reporter.failed:
        saved.keep(b"" if no_header and not verbatim else first.header, verbatim)
        if first.columns and first.dialect and first.dialect.sheet:
            reporter.note(f"{output} has only the table's values; to keep all, fill one .xlsx file")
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


def _only_document(results: Iterator[Printed], reporter: Reporter) -> Iterator[Printed]:
    """Hold the results back until it is sure that they are of one document."""
    held, documents = [], 0
    for printed in results:
        held.append(printed)
        if (documents := documents + printed.tally.total()) > 1:
            break
    if documents != 1 and not reporter.failed:
        raise OptionError("--is takes exactly one document; for more, use --format label")
    return iter(held)


def _require_label(model: Model, wanted: str) -> None:
    if label_key(wanted) not in map(label_key, model.labels):
        raise OptionError(f"--is {wanted}: the model's labels are {summaries.some(model.labels)}")
