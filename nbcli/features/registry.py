"""What each field extracts. Saved models name these, so a name never changes its meaning."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from nbcli.features import categories, envelope, text
from nbcli.features.occurrences import Occurrences
from nbcli.features.view import View
from nbcli.settings import Field, Settings


class Extractor(NamedTuple):
    reads: Literal["text", "mail", "category"]
    find: Callable[[View], list[Occurrences]]
    is_default: bool = True  # whether a new `weighted` model has it


EXTRACTORS = {
    "words": Extractor("text", text.words),
    "pairs": Extractor("text", text.word_pairs),
    "stems": Extractor("text", text.stems),
    "opening": Extractor("text", text.opening),
    "subject": Extractor("mail", envelope.subject),
    "header": Extractor("mail", envelope.header_words),
    "layout": Extractor("mail", envelope.layout),
    # The textbook variants'.
    "terms": Extractor("text", text.terms, is_default=False),
    "bigrams": Extractor("text", text.terms_and_bigrams, is_default=False),
    "category": Extractor("category", categories.filled_cells, is_default=False),
}
FORMAT_1 = ("words", "pairs", "stems", "opening", "subject", "header", "layout")


def fields_for(settings: Settings, names: Sequence[str] = ()) -> tuple[Field, ...]:
    """The fields of a new model. `weighted` has those that are named, or else the defaults."""
    defaults = [name for name, extractor in EXTRACTORS.items() if extractor.is_default]
    names = list(dict.fromkeys(name for name in names if name in EXTRACTORS)) or defaults
    if not settings.by_column:
        return tuple(_text_fields(settings, names, None))
    fields = []
    for column in settings.columns:
        if column.kind == "text":
            own = [name for name in names if EXTRACTORS[name].reads == "text"]
            fields += _text_fields(settings, own, column.name)
        elif column.kind == "number":
            fields.append(Field(column.name, "number", "gaussian", column.name))
        else:
            fields.append(Field(column.name, "category", "categorical", column.name))
    return tuple(fields)


def _text_fields(settings: Settings, names: Sequence[str], column: str | None) -> list[Field]:
    prefix, variant = "" if column is None else f"{column}/", settings.text or "multinomial"
    if variant == "weighted":
        return [Field(prefix + name, name, variant, column) for name in names]
    extractor = "terms" if settings.ngrams == 1 else "bigrams"
    return [Field(prefix + "words", extractor, variant, column)]
