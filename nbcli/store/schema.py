"""This is the shape of model.json, which docs/model-format.md describes."""

from typing import Annotated

from msgspec import Meta, Raw, Struct

from nbcli.model.model import Tuning
from nbcli.settings import Settings

FORMAT = "nbcli"
VERSION = 3

_MOST = 1 << 50  # sums of counts must stay exact in a float

Count = Annotated[int, Meta(gt=0, le=_MOST)]
Size = Annotated[int, Meta(ge=0, le=_MOST)]
Mass = Annotated[float, Meta(gt=0, le=_MOST)]  # a tf-idf count
Rational = Annotated[str, Meta(pattern=r"^-?[0-9]{1,1000}(/[1-9][0-9]{0,999})?$")]


class Signature(Struct):
    """Every version of the format has these keys."""

    format: str
    version: int


class Sums(Struct):
    """These sum up one class's values in a numeric column."""

    n: Size
    sum: Rational
    squares: Rational


class Values(Struct):
    """These are one class's rounded values in a numeric column. None is an empty cell."""

    values: list[Annotated[float, Meta(ge=-1e151, le=1e151)] | None]
    counts: list[Count]


class SavedField(Struct):
    numbers: dict[str, Values] = {}
    tokens: Raw = Raw(b"{}")  # parsed a field at a time, as the result is several times larger
    frequencies: dict[str, Count] = {}
    classes: dict[str, Sums] = {}


class SavedModel(Signature):
    """A model is rebuilt from this. The probabilities beside it in the file derive from it."""

    settings: Settings
    documents: dict[str, Count]
    tuning: Tuning
    fields: dict[str, SavedField]
    memory: Raw
    counted: dict[str, Count] = {}  # earlier formats counted all their documents
    mails: Size = 0
    sample: Raw = Raw(b"{}")
    unlabelled: Raw = Raw(b"{}")
    understudy: dict[str, object] | None = None  # only in format 2; see `migrate`


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)
