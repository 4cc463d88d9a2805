"""An explanation is drawn here for a terminal."""

import math

from rich.console import Group
from rich.table import Table
from rich.text import Text

from nbcli.bayes.variants import traits
from nbcli.cli.console import plural
from nbcli.cli.output import drawing
from nbcli.model.explain import Explanation, Term
from nbcli.model.model import Model

_BAR = 16
_LONGEST_NAME = 90


def draw_explanation(model: Model, explanation: Explanation) -> bytes:
    verdict, rivals = explanation.prediction, explanation.rivals
    parts: list[Text | Table | Group] = [
        drawing.verdict_line(verdict.label, verdict.confidence, verdict.source)
    ]
    if explanation.doubt:
        parts.append(Text(explanation.doubt))
    if len(rivals) == 2:
        parts.append(_tug_of_war(model, explanation))
    if traits(model.settings.scorer).is_textbook:
        parts += [_arithmetic(model, explanation, label) for label in rivals]
    return drawing.draw(*parts)


def _tug_of_war(model: Model, explanation: Explanation) -> Group:
    """Draw how far each term puts the best class ahead of the next."""
    best, second = explanation.rivals
    terms = [(_name(term), term.scores) for term in explanation.features]
    terms += _rest(model, explanation)
    margins = [scores[best] - scores[second] for _, scores in terms]
    # The bars compare features, which the sum of hundreds of others would dwarf.
    shown = margins[: len(explanation.features)] or margins
    largest = max((abs(margin) for margin in shown if math.isfinite(margin)), default=0) or 1
    grid = drawing.table("feature", ">margin", "for", "")
    for number, ((name, _), margin) in enumerate(zip(terms, margins, strict=True)):
        favoured = best if margin > 0 else second if margin < 0 else ""
        length = abs(margin) / largest if favoured and number < len(shown) else 0
        bar = Text(drawing.bar(length, _BAR), drawing.colour(favoured))
        grid.add_row(name, _signed(margin), drawing.named(favoured), bar)
    scores = explanation.prediction.log_scores
    grid.add_row("total", _signed(scores[best] - scores[second]), style="bold")
    title = f" ({scores[best]:.4f}) against "
    return Group(
        Text.assemble(
            drawing.named(best), title, drawing.named(second), f" ({scores[second]:.4f})"
        ),
        grid,
    )


def _arithmetic(model: Model, explanation: Explanation, label: str) -> Group:
    """Draw one class's sum, as a student would write it."""
    is_complement = model.variant == "complement"
    grid = drawing.table(
        "", ">times", "outside the class" if is_complement else "working", ">equals", ">log"
    )
    if not is_complement:
        in_class, everything = model.documents[label], sum(model.documents.values())
        prior = f"{explanation.bias[label]:.6f}"
        share = math.exp(explanation.bias[label])
        working = (
            f"{in_class}/{everything}" if math.isclose(share, in_class / everything) else "given"
        )
        grid.add_row("prior", "", working, f"{share:.6g}", prior)
    for term in explanation.features:
        times = 1 if term.field in model.normals else term.value * (-1 if is_complement else 1)
        score = term.scores[label]
        factor = f"{math.exp(score / times):.6g}"
        grid.add_row(_name(term), f"{times:.4g}", term.working[label], factor, f"{score:.6f}")
    for name, scores in _rest(model, explanation)[:-1]:
        grid.add_row(name, "", "", "", f"{scores[label]:.6f}")
    verdict = explanation.prediction
    grid.add_row("sum", "", "", "", f"{verdict.log_scores[label]:.6f}", style="bold")
    return Group(
        Text.assemble(
            drawing.named(label), f": posterior {drawing.sureness(verdict.posteriors[label])}"
        ),
        grid,
    )


def _rest(model: Model, explanation: Explanation) -> list[tuple[Text, dict[str, float]]]:
    """Return the remainder, if there is one, and the bias."""
    others = [plural(explanation.others, "other feature")] * bool(explanation.others)
    others += ["absent words"] * (model.variant == "bernoulli")
    bias = (
        "prior" if traits(model.settings.scorer).has_prior and not model.tuning.biases else "bias"
    )
    rest = [(" and ".join(others), explanation.remainder)] * bool(others) + [
        (bias, explanation.bias)
    ]
    return [(Text(name, "italic"), scores) for name, scores in rest]


def _name(term: Term) -> Text:
    return drawing.plain(term.meaning[:_LONGEST_NAME])


def _signed(margin: float) -> str:
    return "-" if math.isnan(margin) else f"{margin:+.4f}"
