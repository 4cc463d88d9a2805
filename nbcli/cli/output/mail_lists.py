"""`sweep` and `review` list mails. A sender wrote much of each line, and it stays text."""

from collections.abc import Sequence

from nbcli.cli.output import records
from nbcli.mail.review import Mail


def listed(mails: Sequence[Mail], form: str, *, header: bool) -> bytes:
    if form == "table":
        return _drawn(mails) if mails else b""
    rows = [records.plain(mail) | {"date": mail.date.isoformat()} for mail in mails]
    if form == "json":
        return records.json_lines(rows)
    lines: list[Sequence[object]] = [Mail._fields] if header else []
    for row in rows:
        row |= {
            "confidence": f"{row['confidence']:.6f}",
            "corrected": str(row["corrected"]).lower(),
        }
        lines.append(list(row.values()))
    return b"".join(records.row(line, form) for line in lines)


def _drawn(mails: Sequence[Mail]) -> bytes:
    from rich.text import Text

    from nbcli.cli.output.drawing import draw, named, plain, sureness, table

    rows = (
        (
            f"{mail.date.astimezone():%b %d}",
            Text("\n").join([plain(mail.verdict), *[plain("corrected", "bold")] * mail.corrected]),
            named(mail.leaning) + plain(f" {sureness(mail.confidence):>7}"),
            mail.folder,
            Text("\n").join([plain(mail.subject), plain(mail.sender, "dim")]),
        )
        for mail in mails
    )
    return draw(table(">date", ">verdict", ">confidence", "folder", "subject, sender", rows=rows))
