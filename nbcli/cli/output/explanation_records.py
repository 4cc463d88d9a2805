"""This is what `explain` prints for a batch."""

from collections.abc import Iterator

from nbcli.batch import Batch
from nbcli.cli.output import records
from nbcli.model.explain import Explanation, explain_batch
from nbcli.model.model import Model


def columns(model: Model, form: str) -> bytes:
    names = ["source", "label", "term", "field", "token", "value"]
    scores = [f"log_score:{label}" for label in model.labels]
    return records.row(names + scores, form) if form in records.SEPARATORS else b""


def render(model: Model, top: int, form: str, batch: Batch) -> bytes:
    explanations = explain_batch(model, batch, top)
    if form == "label":
        return records.lines([explanation.prediction.label for explanation in explanations])
    if form == "json":
        return records.json_lines([_as_object(explanation) for explanation in explanations])
    if form == "table":
        from nbcli.cli.output.explanation_report import draw_explanation

        return b"".join(
            draw_explanation(model, explanation) + b"\n" for explanation in explanations
        )
    return b"".join(
        records.row(cells, form) for explanation in explanations for cells in _rows(explanation)
    )


def _as_object(explanation: Explanation) -> object:
    fields = records.plain(explanation)
    return fields.pop("prediction") | fields


def _rows(explanation: Explanation) -> Iterator[list[object]]:
    verdict = explanation.prediction
    terms = [
        ("feature", t.field, t.token, f"{t.value:.15g}", t.scores) for t in explanation.features
    ]
    terms += [
        ("remainder", "", "", "", explanation.remainder),
        ("bias", "", "", "", explanation.bias),
        ("total", "", "", "", verdict.log_scores),
    ]
    for *names, scores in terms:
        yield [verdict.source, verdict.label, *names, *(f"{x:.6f}" for x in scores.values())]
