"""The choices made at training travel in the model."""

import unicodedata
from functools import lru_cache
from typing import Annotated, Literal

from msgspec import Meta, Struct

Variant = Literal[
    "weighted", "tabular",
    "multinomial", "complement", "bernoulli", "gaussian", "categorical", "mixed",
]  # fmt: skip
TextVariant = Literal["weighted", "multinomial", "complement", "bernoulli"]
FeatureMode = Literal["counts", "binary", "tfidf"]
ColumnKind = Literal["number", "category", "text", "count"]

# The extractors that read a number's size, and over how many bins each is smoothed.
RANGES = {"size": 1.5, "region": 6.0}

UNSURE = "unsure"
SPAM = "spam"
GUESS = "nbcli_guess"  # the column in which --fill notes what it wrote
_LONGEST_KEY = 1000  # characters; normalising a run of accents takes quadratic time
# How tables write an empty cell.
MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "<na>", "null", "-", "--", "."})
LABEL_NAMES = {"label", "labels", "class", "category", "target", "classification", "class label"}


class Column(Struct, frozen=True, omit_defaults=True):
    name: str
    kind: ColumnKind
    unit: str = ""  # of its numbers, such as "kg"
    decimal: str = ""  # their mark, if the table showed it
    digits: Annotated[int, Meta(ge=4, le=12)] = 4  # that `tabular` keeps of them


class Field(Struct, frozen=True, omit_defaults=True):
    """A field is one kind of feature, which a model counts and weighs apart from the others."""

    name: str
    extractor: str  # a name in `features.registry`
    variant: Variant  # what scores it
    column: str | None = None  # None if it is of the whole document
    cap: Annotated[float, Meta(ge=0.01)] | None = None  # see `bayes.scoring.saturation`

    @property
    def holds_words(self) -> bool:
        return self.extractor in ("words", "terms", "bigrams", "counts")

    @property
    def counted_as(self) -> str:
        """Name the field whose counts this one is estimated from."""
        return f"{self.column}/value" if self.extractor in RANGES else self.name


class Settings(Struct, frozen=True):
    variant: Variant
    text: TextVariant | None  # how text is read and scored; None when there is none
    features: FeatureMode = "counts"
    ngrams: Literal[1, 2] = 1
    fixed_alpha: Annotated[float, Meta(ge=0)] | None = 1.0  # None when training chooses it
    columns: tuple[Column, ...] = ()
    label_column: str | None = None
    fields: tuple[Field, ...] = ()
    unused_columns: tuple[str, ...] = ()  # met in training, so no sign of a renamed column
    # Columns that the model does not read, but that still tell its rows apart. Only a model of
    # an earlier format has any. "" stands for the columns that have no name.
    identity_columns: tuple[str, ...] = ()
    ignores_accents: bool = False  # whether "Açaí" is read as "Acai", as banks export it

    @property
    def by_column(self) -> bool:
        """Say whether each column has fields of its column. If not, a document is one text."""
        return self.variant != self.text or any(column.kind == "count" for column in self.columns)

    @property
    def scorer(self) -> Variant | None:
        """Name the variant whose traits the model has."""
        return self.variant if self.variant == "tabular" else self.text

    @property
    def summary(self) -> str:
        """Models with the same summary count the same features."""
        details = [f"--features {self.features} --ngrams {self.ngrams}"] if self.text else []
        details += ["without accents"] * self.ignores_accents
        details += sorted(f"{field.name}: {field.variant}" for field in self.fields)
        details += sorted(
            f"{column.name} in {column.unit}" for column in self.columns if column.unit
        )
        details += sorted(
            f"{column.name} to {column.digits} digits"
            for column in self.columns
            if column.digits > 4
        )
        return f"{self.variant} ({', '.join(details)})"


@lru_cache(maxsize=1 << 13)
def label_key(label: str) -> str:
    """Spell "Red ", "RED" and "red." alike, in any Unicode form, and "2" like "2.0"."""
    key = unicodedata.normalize("NFKC", label.strip()[:_LONGEST_KEY]).strip().casefold()
    whole, _, fraction = key.replace(",", ".").partition(".")
    if whole.removeprefix("-").isdigit() and fraction in ("0", "00"):
        return whole
    return key.removesuffix(".") if key[-2:-1].isalnum() else key


def column_key(name: str) -> str:
    """Column names match as labels do, and however their words are parted."""
    return " ".join(label_key(name).replace("_", " ").split())
