"""What each field extracts. Saved models name these, so a name never changes its meaning."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple

from nbcli.features import categories, headers, signs, text
from nbcli.features.occurrences import Found
from nbcli.features.view import View
from nbcli.settings import RANGES, Column, Field, Settings, Variant


class Extractor(NamedTuple):
    reads: Literal["text", "mail", "cells"]
    find: Callable[[View], Found]
    says: Callable[[str], str] = str  # a feature, in words for a person
    variant: Variant = "weighted"  # what scores it in a `weighted` model
    succeeds: str = ""  # the older extractor whose name its field keeps


EXTRACTORS = {
    "words": Extractor("text", text.words),
    "pairs": Extractor("text", text.word_pairs, text.say_pair),
    "skips": Extractor("text", text.skips, text.say_skip),
    "stems": Extractor("text", text.stems, "a word that starts {}-".format),
    "ends": Extractor("text", text.ends, text.say_end),
    "exact": Extractor("text", text.exact, "{}, as written".format),
    "frame": Extractor("text", text.frame, text.say_frame),
    "subject": Extractor("mail", headers.subject, "{}, in the subject".format),
    "headers": Extractor("mail", headers.header_words, "header {}".format),
    "shapes": Extractor("mail", headers.layout, "headers written as {}".format),
    "links": Extractor("mail", signs.links, "a link or image at {}".format),
    "alt": Extractor("mail", signs.alt_text, "{}, in an image's alt text".format),
    "attachments": Extractor("mail", signs.attachments, "an attachment: {}".format),
    "sender_signs": Extractor("mail", signs.sender, "sender: {}".format, succeeds="sender"),
    "receiver_results": Extractor(
        "mail", signs.authentication, "authentication: {}".format, succeeds="authentication"
    ),
    "list": Extractor("mail", signs.mailing_list, "came through the list {}".format, "tabular"),
    # A table's. The ranges of `size` and `region` are worked out from the counts of `value`.
    "cell": Extractor("cells", categories.cells),
    "whole": Extractor("cells", categories.short_cells),
    "value": Extractor("cells", categories.rounded),
    "size": Extractor("cells", categories.rounded),
    "region": Extractor("cells", categories.rounded, "{} or nearby".format),
    # The textbook variants'.
    "terms": Extractor("text", text.terms),
    "bigrams": Extractor("text", text.terms_and_bigrams),
    "category": Extractor("cells", categories.filled_cells),
    # Format 2's.
    "sender": Extractor("mail", partial(signs.sender, with_domain=True), "sender: {}".format),
    "authentication": Extractor(
        "mail", partial(signs.authentication, several_hosts=False), "authentication: {}".format
    ),
    # Format 1's.
    "opening": Extractor("text", text.opening, "{}, at the start".format),
    "header": Extractor(
        "mail", partial(headers.header_words, role=headers.first_role), "header {}".format
    ),
    "layout": Extractor(
        "mail", partial(headers.layout, role=headers.first_role), "headers written as {}".format
    ),
}
FORMAT_1 = ("words", "pairs", "stems", "opening", "subject", "header", "layout")
FORMAT_1_HEADERS = "header"
# These two are a table's own cells, and need no extractor.
NUMBER, COUNTS = "number", "counts"


def default_names() -> list[str]:
    """Name the extractors of a new `weighted` model."""
    return [
        *("words", "pairs", "skips", "stems", "ends", "exact", "frame", "subject", "headers"),
        *("shapes", "links", "alt", "attachments", "sender_signs", "receiver_results", "list"),
    ]


def meaning(field: Field, token: str) -> str:
    """Put a feature in words for a person."""
    extractor = EXTRACTORS.get(field.extractor)
    if field.column is None or field.extractor in RANGES:
        return " ".join(filter(None, [field.column, extractor.says(token) if extractor else token]))
    if extractor and extractor.reads == "text":
        return f"{field.column}: {extractor.says(token)}"
    return f"{field.column} = {token}" if token else f"{field.column} is empty"


def fields_for(settings: Settings, names: Sequence[str]) -> tuple[Field, ...]:
    """Return a model's fields. `names` are the extractors of whatever text is `weighted`."""
    if any(column.kind == "count" for column in settings.columns):
        return (Field("words", COUNTS, settings.variant),)
    if not settings.by_column:
        return tuple(_text_fields(settings, names, None))
    names = [name for name in names if EXTRACTORS[name].reads == "text"]
    fields = _tabular_fields if settings.variant == "tabular" else _textbook_fields
    return tuple(field for column in settings.columns for field in fields(settings, names, column))


def _textbook_fields(settings: Settings, names: Sequence[str], column: Column) -> list[Field]:
    if column.kind == "text":
        return _text_fields(settings, names, column.name)
    if column.kind == "number":
        return [Field(column.name, NUMBER, "gaussian", column.name)]
    return [Field(column.name, "category", "categorical", column.name)]


def _tabular_fields(settings: Settings, names: Sequence[str], column: Column) -> list[Field]:
    """A category is known by its words too, for the day that "Shell" comes as "Shell Oil"."""
    cells, words = {
        "number": (("value", *RANGES), ()),
        "category": (("cell",), ("words",)),
        "text": (("whole",), names),
    }[column.kind]
    fields = [Field(f"{column.name}/{name}", name, "tabular", column.name) for name in cells]
    variant: Variant = "weighted" if column.kind == "text" else "tabular"
    return fields + [Field(f"{column.name}/{name}", name, variant, column.name) for name in words]


def _text_fields(settings: Settings, names: Sequence[str], column: str | None) -> list[Field]:
    prefix, variant = "" if column is None else f"{column}/", settings.text or "multinomial"
    if variant == "weighted":
        return [
            Field(
                prefix + (EXTRACTORS[name].succeeds or name), name, EXTRACTORS[name].variant, column
            )
            for name in names
        ]
    extractor = "terms" if settings.ngrams == 1 else "bigrams"
    return [Field(prefix + "words", extractor, variant, column)]
