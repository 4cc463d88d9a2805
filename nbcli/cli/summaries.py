"""The commands that write a model describe it in these words."""

from collections.abc import Mapping, Sequence

from nbcli.cli.console import plural
from nbcli.model.model import Model

_MOST_NAMED = 5


def by_label(counts: Mapping[str, int]) -> str:
    if len(counts) > _MOST_NAMED + 1:
        return plural(len(counts), "label")
    pattern = "{:,} of {}" if any(label[0].isdigit() for label in counts) else "{:,} {}"
    return ", ".join(pattern.format(count, label) for label, count in counts.items())


def some(names: Sequence[str]) -> str:
    """List the first few names, and say how many more there are."""
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def contents(model: Model) -> str:
    documents = plural(sum(model.documents.values()), "document")
    return f"{documents} ({by_label(model.documents)})" if model.labels else documents


def description(model: Model) -> str:
    text = f"{model.variant} model of {contents(model)}"
    if not model.tables:
        return text
    text += f": {plural(model.vocabulary, 'feature')}"
    tuning = ["tuned"] if model.tuning.documents else []
    if model.has_alpha:
        tuning.append(f"alpha {model.tuning.alpha:g}")
    return f"{text}; {', '.join(tuning)}" if tuning else text


def saved(path: str, backup: str | None = None) -> str:
    return f"Wrote {path}" + (f"; what it replaced is kept as {backup}" if backup else "")


def updated(path: str, model: Model, modified: bool) -> str:
    if modified:
        return f"{saved(path)}: {contents(model)}"
    if model.labels:
        return f"Left {path} as it was: {contents(model)}"
    return f"Nothing to learn yet, so {path} was not written"
