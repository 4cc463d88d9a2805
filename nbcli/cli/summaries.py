"""What the commands that write a model say about it."""

from collections.abc import Mapping, Sequence

from nbcli.cli.console import plural
from nbcli.model.model import Model

_MOST_NAMED = 5


def by_label(counts: Mapping[str, int]) -> str:
    if len(counts) > _MOST_NAMED + 1:
        return plural(len(counts), "label")
    pattern = "{:,} of {}" if any(label[0].isdigit() for label in counts) else "{:,} {}"
    return ", ".join(pattern.format(count, label) for label, count in counts.items())


def some(sources: Sequence[str]) -> str:
    more = len(sources) - _MOST_NAMED
    return ", ".join(sources[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def contents(model: Model) -> str:
    documents = plural(sum(model.documents.values()), "document")
    return f"{documents} ({by_label(model.documents)})" if model.labels else documents


def description(model: Model) -> str:
    parts = [f"{model.variant} model of {contents(model)}"]
    if model.tables:
        facts = ["tuned"] * bool(model.tuning.documents)
        facts += [f"alpha {model.tuning.alpha:g}"] * model.has_alpha
        parts.append(
            "; ".join(filter(None, [plural(model.vocabulary, "feature"), ", ".join(facts)]))
        )
    return ": ".join(parts)


def saved(path: str, backup: str | None = None) -> str:
    return f"Wrote {path}" + (f"; what it replaced is kept as {backup}" if backup else "")


def updated(path: str, model: Model, modified: bool) -> str:
    if not (modified or model.labels):
        return f"Nothing to learn yet, so {path} was not written"
    return f"{saved(path) if modified else f'Left {path} as it was'}: {contents(model)}"
