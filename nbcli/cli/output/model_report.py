"""`inspect` on a terminal."""

from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from nbcli.bayes.variants import traits
from nbcli.cli.console import plural
from nbcli.cli.output import drawing

_SIDE_BY_SIDE = 3  # classes; with more, each gets a row


def draw_model(report: dict[str, Any]) -> bytes:
    if "tokens" in report:
        numbers = _numbers(report["numbers"])
        tokens = [_token(entry) for entry in report["tokens"] if entry["known"] or not numbers]
        ranges = [_ranges(name, own) for name, own in report["ranges"].items()]
        return drawing.draw(numbers, *ranges, *tokens) or b"This model has no such column\n"
    return drawing.draw(
        _overview(report),
        _classes(report),
        None if report["variant"] == "tabular" else _fields(report),
        _top_tokens(report["top_tokens"]),
        _numbers({} if report["ranges"] else report["numbers"]),
        *(_ranges(name, own) for name, own in report["ranges"].items() if own),
        *(_categories(name, values) for name, values in report["categories"].items() if values),
    )


def _overview(report: dict[str, Any]) -> Text:
    settings, facts = report["settings"], [plural(sum(report["documents"].values()), "document")]
    if report["alpha"] is not None:
        facts += [f"vocabulary {report['vocabulary']:,}", f"alpha {report['alpha']:g}"]
    if settings["text"] and traits(settings["text"]).is_textbook:
        facts += [f"features {settings['features']}", f"ngrams {settings['ngrams']}"]
    if report["tuned_on"]:
        facts.append(f"tuned at {report['tuned_on']:,}")
    return drawing.heading(report["model"], f": {report['variant']} model, {', '.join(facts)}")


def _classes(report: dict[str, Any]) -> RenderableType:
    rows = (
        (
            drawing.named(label),
            f"{report['documents'][label]:,}",
            f"{prior:.6f}",
            Text(drawing.bar(prior, 24), drawing.colour(label)),
        )
        for label, prior in report["priors"].items()
    )
    return drawing.table("class", ">documents", ">prior", "", rows=rows)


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
            (drawing.named(label), " ".join(one["token"] for one in own))
            for label, own in top.items()
        ]
        return Group(
            drawing.heading("Most telling tokens"), drawing.table("class", "tokens", rows=rows)
        )
    grid = drawing.table(*(name for label in top for name in (f" {label}", ">count", ">ratio")))
    for rank in range(max(map(len, top.values()))):
        cells: list[str | Text] = []
        for own in top.values():
            one = own[rank] if rank < len(own) else None
            cells += (
                [drawing.plain(f" {one['token']}"), f"{one['count']:,.6g}", f"{one['ratio']:,.1f}×"]
                if one
                else [""] * 3
            )
        grid.add_row(*cells)
    return Group(
        drawing.heading("Most telling tokens", ", and how much likelier than in the rest"), grid
    )


def _numbers(columns: dict[str, dict[str, dict[str, Any]]]) -> RenderableType | None:
    rows: list[tuple[str | Text, ...]] = [
        (
            "" if place else name,
            drawing.named(label),
            f"{own['n']:,}",
            *(f"{own[key]:.6g}" if own["n"] else "-" for key in ("mean", "sd")),
        )
        for name, classes in columns.items()
        for place, (label, own) in enumerate(classes.items())
    ]
    return drawing.table("number", "class", ">values", ">mean", ">sd", rows=rows) if rows else None


def _ranges(name: str, ranges: dict[str, dict[str, int]]) -> RenderableType:
    def commonest(counts: dict[str, int]) -> str:
        labels = sorted(counts, key=counts.__getitem__, reverse=True)[:_SIDE_BY_SIDE]
        size = sum(counts.values())
        return ", ".join(f"{own}: {counts[own] / size:.0%}" for own in labels if counts[own])

    rows = [
        (f"{name} {own}", f"{sum(counts.values()):,}", commonest(counts))
        for own, counts in ranges.items()
    ]
    return drawing.table("range", ">rows", "classes", rows=rows)


def _categories(name: str, values: dict[str, dict[str, float]]) -> RenderableType:
    labels = list(next(iter(values.values())))
    if len(labels) <= 2 * _SIDE_BY_SIDE:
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
