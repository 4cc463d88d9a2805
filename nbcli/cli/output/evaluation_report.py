"""`evaluate` draws this report on a terminal."""

from rich.console import Group, RenderableType
from rich.text import Text

from nbcli.cli.console import plural
from nbcli.cli.output import drawing
from nbcli.cli.output.drawing import heading, named, percent, table
from nbcli.model.evaluate import Evaluation, Mistake

_MATRIX_CLASSES = 8  # with more, the commonest confusions say it better
_CONFUSIONS = 15
_BAR = 30


def draw_evaluation(result: Evaluation) -> bytes:
    classes = (
        (
            named(label),
            f"{scores.documents:,}",
            f"{scores.precision:.4f}",
            f"{scores.recall:.4f}",
            f"{scores.f1:.4f}",
        )
        for label, scores in result.classes.items()
    )
    return drawing.draw(
        _headline(result),
        table("class", ">documents", ">precision", ">recall", ">F1", rows=classes),
        _matrix(result) if len(result.classes) <= _MATRIX_CLASSES else _confusions(result),
        _calibration(result),
        _thresholds(result),
        _mistakes(result),
    )


def _headline(result: Evaluation) -> Group:
    facts = [f"{result.variant} model", f"log-loss {result.log_loss:.4f}"]
    facts += [] if result.auc is None else [f"AUC {result.auc:.5f}"]
    facts += [f"{result.folds} folds"] if result.folds else []
    facts += [f"tested on the last {result.hold_out * 100:g}%"] if result.hold_out else []
    errors = f": {plural(result.errors, 'error')} in {plural(result.documents, 'document')}"
    return Group(heading(f"Accuracy {percent(result.accuracy)}", errors), Text(", ".join(facts)))


def _matrix(result: Evaluation) -> Group:
    """Draw the confusion matrix. Columns are numbered if the labels are too long."""
    labels = list(result.classes)
    numbered = sum(len(label) + 2 for label in labels) + max(map(len, labels)) > 72
    marks = [str(number) for number in range(1, len(labels) + 1)] if numbered else labels
    rows = (
        (
            f"{mark} {label}" if numbered else named(label),
            *(
                Text(
                    f"{row.get(other, 0):,}",
                    "bold" if other == label else "" if other in row else "dim",
                )
                for other in labels
            ),
        )
        for mark, (label, row) in zip(marks, result.confusion.items(), strict=True)
    )
    grid = table("", *(f">{mark}" for mark in marks), rows=rows)
    return Group(heading("Confusion", ": rows are true labels, columns predicted"), grid)


def _confusions(result: Evaluation) -> Group | None:
    pairs = [
        (count, label, other)
        for label, row in result.confusion.items()
        for other, count in row.items()
        if other != label
    ]
    commonest = sorted(pairs, key=lambda pair: -pair[0])[:_CONFUSIONS]
    rows = ((f"{count:,}", label, other) for count, label, other in commonest)
    title = heading(
        "Commonest confusions", f": {len(commonest)} of {len(pairs):,}; --format json has all"
    )
    return Group(title, table(">count", "true", "predicted", rows=rows)) if pairs else None


def _calibration(result: Evaluation) -> Group:
    def chart(claimed: float, right: float) -> Text:
        cells, mark = drawing.bar(right, _BAR).ljust(_BAR), min(int(claimed * _BAR), _BAR - 1)
        return Text.assemble((cells[:mark], "cyan"), ("│", "bold"), (cells[mark + 1 :], "cyan"))

    rows = (
        (
            f"{band.low:.2f}-{band.high:.2f}",
            f"{band.documents:,}",
            percent(band.confidence),
            percent(band.accuracy),
            chart(band.confidence, band.accuracy),
        )
        for band in result.calibration
    )
    title = heading(
        "Calibration", f": error {result.calibration_error:.2%}; a bar should end at its mark"
    )
    return Group(title, table(">confidence", ">documents", ">claimed", ">right", "", rows=rows))


def _thresholds(result: Evaluation) -> RenderableType:
    rows = (
        (
            f"{threshold.min_confidence:g}",
            f"{threshold.unsure:,} ({threshold.unsure / result.documents:.1%})",
            f"{threshold.errors_caught:,}",
            f"{threshold.errors_left:,}",
        )
        for threshold in result.thresholds
    )
    return table(">--min-confidence", ">unsure", ">errors caught", ">errors left", rows=rows)


def _mistakes(result: Evaluation) -> Group | None:
    rows = [
        (percent(wrong.confidence), named(wrong.label), named(wrong.predicted), _document(wrong))
        for wrong in result.most_confidently_wrong
    ]
    title = heading("Most confidently wrong", ": often mislabelled")
    return (
        Group(title, table(">confidence", "label", "predicted", "document", rows=rows))
        if rows
        else None
    )


def _document(mistake: Mistake) -> Text:
    lines = [mistake.text] if mistake.sender is None else [mistake.sender, mistake.subject or ""]
    return Text("\n").join([drawing.plain(mistake.source, "dim"), *map(drawing.plain, lines)])
