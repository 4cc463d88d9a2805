"""What `inspect` reports is drawn for a terminal here."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.text import Text

from nbcli.bayes.variants import traits
from nbcli.cli.console import plural
from nbcli.cli.output import drawing
from nbcli.model.predict import IDLE_BELOW

_SIDE_BY_SIDE = 3  # classes; with more, each gets a row
_VALUE_WIDTH = 20  # that the classes must leave for a category's values


def draw_model(report: dict[str, Any]) -> bytes:
    if "tokens" in report:
        numbers = _numbers(report["numbers"])
        tokens = [_token(entry) for entry in report["tokens"] if entry["known"] or not numbers]
        ranges = [_ranges(name, counts) for name, counts in report["ranges"].items()]
        return drawing.draw(numbers, *ranges, *tokens) or b"This model has no such column\n"
    idle = {name for name, share in report["importance"].items() if share < IDLE_BELOW}

    def telling(part: str) -> list[tuple[str, Any]]:
        return [(name, facts) for name, facts in report[part].items() if facts and name not in idle]

    return drawing.draw(
        _overview(report),
        _classes(report),
        _columns(report) if report["variant"] == "tabular" else _fields(report),
        _top_tokens(report["top_tokens"]),
        _numbers({} if report["ranges"] else report["numbers"]),
        *(_ranges(name, counts) for name, counts in telling("ranges")),
        *(_categories(name, values) for name, values in telling("categories")),
    )


def _overview(report: dict[str, Any]) -> Text:
    settings, facts = report["settings"], [plural(sum(report["documents"].values()), "document")]
    if report["counted"] != report["documents"]:
        facts[0] += f" ({sum(report['counted'].values()):,} counted)"
    if report["unlabelled"]:
        facts.append(f"{report['unlabelled']:,} without labels")
    if report["alpha"] is not None:
        facts += [f"vocabulary {report['vocabulary']:,}", f"alpha {report['alpha']:g}"]
    if settings["text"] and traits(settings["text"]).is_textbook:
        facts += [f"features {settings['features']}", f"ngrams {settings['ngrams']}"]
    if report["tuned_on"]:
        facts.append(f"tuned at {report['tuned_on']:,}")
    return drawing.heading(report["model"], f": {report['variant']} model, {', '.join(facts)}")


def _classes(report: dict[str, Any]) -> RenderableType:
    totals = ["documents"] if report["counted"] == report["documents"] else ["documents", "counted"]
    rows: Iterator[tuple[str | Text, ...]] = (
        (
            drawing.named(label),
            *(f"{report[total][label]:,}" for total in totals),
            f"{prior:.6f}",
            Text(drawing.bar(prior, 24), drawing.colour(label)),
        )
        for label, prior in report["priors"].items()
    )
    return drawing.table("class", *(f">{total}" for total in totals), ">prior", "", rows=rows)


def _columns(report: dict[str, Any]) -> RenderableType | None:
    kinds = {column["name"]: column["kind"] for column in report["settings"]["columns"]}
    rows = [
        (name, kinds[name], f"{share:.0%}", drawing.bar(share, 24))
        for name, share in report["importance"].items()
    ]
    return drawing.table("column", "kind", ">importance", "", rows=rows) if rows else None


def _fields(report: dict[str, Any]) -> RenderableType | None:
    rows = [
        (name, f"{field['vocabulary']:,}", f"{field['weight']:.2f}")
        for name, field in report["fields"].items()
        if field["vocabulary"] and not traits(field["variant"]).is_textbook
    ]
    return drawing.table("field", ">features", ">weight", rows=rows) if rows else None


def _top_tokens(top: dict[str, list[dict[str, Any]]]) -> RenderableType | None:
    if not any(top.values()):
        return None
    if len(top) > _SIDE_BY_SIDE:
        rows = [
            (drawing.named(label), " ".join(entry["token"] for entry in entries))
            for label, entries in top.items()
        ]
        return Group(
            drawing.heading("Most telling tokens"), drawing.table("class", "tokens", rows=rows)
        )
    grid = drawing.table(*(name for label in top for name in (f" {label}", ">count", ">ratio")))
    for entries in zip_longest(*top.values()):
        grid.add_row(*(cell for entry in entries for cell in _token_cells(entry)))
    return Group(
        drawing.heading("Most telling tokens", ", and how much likelier than in the rest"), grid
    )


def _token_cells(entry: dict[str, Any] | None) -> tuple[str | Text, ...]:
    if not entry:
        return "", "", ""
    return drawing.plain(f" {entry['token']}"), f"{entry['count']:,.6g}", f"{entry['ratio']:,.1f}×"


def _numbers(columns: dict[str, dict[str, dict[str, Any]]]) -> RenderableType | None:
    rows: list[tuple[str | Text, ...]] = [
        (
            "" if place else name,
            drawing.named(label),
            f"{moments['n']:,}",
            *(f"{moments[key]:.6g}" if moments["n"] else "-" for key in ("mean", "sd")),
        )
        for name, classes in columns.items()
        for place, (label, moments) in enumerate(classes.items())
    ]
    return drawing.table("number", "class", ">values", ">mean", ">sd", rows=rows) if rows else None


def _ranges(name: str, ranges: dict[str, dict[str, int]]) -> RenderableType:
    def commonest(counts: dict[str, int]) -> str:
        labels = sorted(counts, key=counts.__getitem__, reverse=True)[:_SIDE_BY_SIDE]
        size = sum(counts.values())
        return ", ".join(
            f"{label}: {counts[label] / size:.0%}" for label in labels if counts[label]
        )

    rows = [
        (f"{name} {span}", f"{sum(counts.values()):,}", commonest(counts))
        for span, counts in ranges.items()
    ]
    return drawing.table("range", ">rows", "classes", rows=rows)


def _categories(name: str, values: dict[str, dict[str, float]]) -> RenderableType:
    labels = list(next(iter(values.values())))
    width = sum(max(cell_len(label), len("0.0000")) + 2 for label in labels)
    if len(labels) <= 2 * _SIDE_BY_SIDE and width + _VALUE_WIDTH <= drawing.console().width:
        rows = [(value, *(f"{p:.4f}" for p in shares.values())) for value, shares in values.items()]
        return drawing.table(f"P({name} | class)", *(f">{label}" for label in labels), rows=rows)
    rows = [
        (label, ", ".join(f"{value} {shares[label]:.3f}" for value, shares in values.items()))
        for label in labels
    ]
    return drawing.table("class", f"P({name} | class)", rows=rows)


def _token(entry: dict[str, Any]) -> RenderableType:
    rows = (
        (
            drawing.named(label),
            f"{count:,.8g}",
            f"{entry['probabilities'][label]:.6g}",
            f"{entry['log_probabilities'][label]:.6f}",
        )
        for label, count in entry["counts"].items()
    )
    detail = f"  in {entry['field']}" if entry["known"] else "  was never seen, so scoring skips it"
    return Group(
        drawing.heading(entry["token"], detail),
        drawing.table("class", ">count", ">probability", ">log", rows=rows),
    )
