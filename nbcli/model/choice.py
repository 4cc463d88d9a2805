"""A model's settings are chosen from the user's options and a look at the data."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast, get_args

from msgspec.structs import replace

from nbcli import limits
from nbcli.batch import Batch
from nbcli.bayes.rounding import digits_for
from nbcli.bayes.variants import traits
from nbcli.errors import InputError, OptionError
from nbcli.features.registry import FORMAT_1, default_names, fields_for
from nbcli.model.pool import LEAST_POOL, text_fields
from nbcli.settings import (
    RANGES,
    Column,
    FeatureMode,
    Field,
    Settings,
    TextVariant,
    Variant,
)

if TYPE_CHECKING:
    from nbcli.tables.table import Table

TEXTBOOK_BELOW = 20  # documents; with fewer there is nothing to tune on

_FOR_TABLES = ("tabular", "gaussian", "categorical", "mixed")
_CAP = 2.0  # see `bayes.scoring.saturation`


class Recipe(NamedTuple):
    """These are `train`'s options."""

    variant: Variant | Literal["auto"] = "auto"
    alpha: float | Literal["auto"] | None = None
    features: FeatureMode | None = None
    ngrams: int | None = None

    @classmethod
    def take_from(cls, options: Any) -> "Recipe":
        """Move a recipe's keys out of a dictionary of options."""
        recipe = cls(**{key: options.pop(key) for key in cls._fields if key in options})
        recipe.check()
        return recipe

    @property
    def asks_for_textbook(self) -> bool:
        return self.features is not None or self.ngrams is not None or self.alpha == 0

    @property
    def asks_for_default(self) -> bool:
        return self.variant in ("auto", "weighted", "tabular") and not self.asks_for_textbook

    def check(self) -> None:
        variant, alpha = self.variant, self.alpha
        for option, value, allowed in (
            ("variant", variant, ("auto", *get_args(Variant))),
            ("features", self.features, (None, *get_args(FeatureMode))),
            ("ngrams", self.ngrams, (None, 1, 2)),
        ):
            if value not in allowed:
                choices = ", ".join(str(choice) for choice in allowed if choice)
                raise OptionError(f"--{option} cannot be {value!r}; choose from {choices}")
        if alpha not in (None, "auto") and not _is_alpha(alpha):
            raise OptionError(f"--alpha cannot be {alpha}; give a number from 0 up, or auto")
        if variant in ("weighted", "tabular", "gaussian", "categorical") and (
            self.features or self.ngrams
        ):
            reason = "reads no words" if traits(variant).is_textbook else "has features of its own"
            raise OptionError(
                f"the {variant} variant {reason}; drop --features and --ngrams, "
                "or use --variant multinomial"
            )
        if variant == "bernoulli" and self.features not in (None, "binary"):
            raise OptionError("bernoulli asks only whether a word is present; drop --features")
        if variant == "mixed" and self.features == "tfidf":
            raise OptionError("tf-idf scores are no likelihoods to add; use --variant multinomial")
        if self.features == "tfidf" and alpha == "auto":
            raise OptionError("tf-idf counts cannot be held out exactly; give --alpha a number")
        if variant == "gaussian" and alpha is not None:
            raise OptionError("gaussian has no counts to smooth; drop --alpha")
        if alpha == 0 and not traits(variant).takes_zero_alpha:
            raise OptionError(
                f"under {variant}, a word seen in one class would weigh infinitely; "
                "give an --alpha above 0"
            )


class Choice(NamedTuple):
    settings: Settings
    grown: Settings | None  # for a tiny default model: what more documents would have given
    notes: list[str]  # what was decided about a table's columns


def choose(
    recipe: Recipe, batches: Iterator[Batch], *, growing: bool = False, has_pool: bool = False
) -> Choice:
    """Choose a model's settings.

    Texts are never too few to tune in a `growing` model, which will get more of them, nor beside a
    pool of unlabelled ones. `has_pool` says that there is one outside the batches.
    """
    table, documents, unlabelled = None, 0, 0
    reads_text = cache(lambda: bool(text_fields(_settings(recipe, table))))
    for batch in batches:
        table = table or batch.table
        labelled = sum(bool(label and label.strip()) for label in batch.labels)
        documents += TEXTBOOK_BELOW if batch.heads else labelled
        unlabelled += len(batch.sources) - labelled
        if (has_pool or unlabelled >= LEAST_POOL) and len(batch.sources) and reads_text():
            documents = TEXTBOOK_BELOW
        if documents >= TEXTBOOK_BELOW:
            break
    is_tiny = documents < TEXTBOOK_BELOW
    settings = _settings(recipe, table, few_rows=is_tiny, few_texts=is_tiny and not growing)
    will_grow = is_tiny and recipe == Recipe() and (table or not growing)
    notes = []
    if table:
        from nbcli.tables.columns import column_notes

        notes = column_notes(settings.columns, table)
    return Choice(settings, _settings(recipe, table) if will_grow else None, notes)


def tiny_and_grown(table: "Table | None") -> tuple[Settings, Settings]:
    """Give the default settings for a few texts or rows, and those for many."""
    return _settings(Recipe(), table, few_rows=True, few_texts=True), _settings(Recipe(), table)


def _is_alpha(alpha: object) -> bool:
    return isinstance(alpha, int | float) and (
        alpha == 0 or limits.LEAST_ALPHA <= alpha <= limits.MOST_ALPHA
    )


def _settings(
    recipe: Recipe, table: "Table | None", *, few_rows: bool = False, few_texts: bool = False
) -> Settings:
    default_text: TextVariant = "weighted"
    if recipe.asks_for_textbook or (few_texts and recipe.variant != "tabular"):
        default_text = "multinomial"
    columns = _columns(recipe.variant, table)
    kinds = {column.kind for column in columns}
    variant = recipe.variant
    if variant == "auto":
        if len(columns) <= 1 and kinds <= {"text"}:
            variant = default_text
        elif table and recipe == Recipe() and (not few_rows or _has_prose(table)):
            variant, columns, default_text = "tabular", _columns("tabular", table), "weighted"
        elif kinds in ({"number"}, {"category"}):
            variant = "gaussian" if kinds == {"number"} else "categorical"
        else:
            variant = "mixed"
        recipe._replace(variant=variant).check()
    elif variant in _FOR_TABLES and not table:
        raise InputError(f"the {variant} variant needs a table; give a CSV file or a workbook")
    text = default_text if "text" in kinds else None
    if variant not in _FOR_TABLES:
        text = cast(TextVariant, variant)
    scorer, alpha = traits(variant if variant == "tabular" else text), recipe.alpha
    if alpha is None:
        alpha = 1.0 if scorer.is_textbook else "auto"
    settings = Settings(
        variant,
        text,
        recipe.features or ("counts" if scorer.counts_repeats else "binary"),
        2 if recipe.ngrams == 2 else 1,
        None if alpha == "auto" else abs(float(alpha)),
        columns,
        table.label_column if table else None,
        unused_columns=table.unused_columns(columns) if table else (),
        ignores_accents=bool(table) and recipe.asks_for_default,
    )
    if variant == "mixed" or scorer.is_textbook:  # `mixed` has no fields but those of format 1
        return replace(settings, fields=fields_for(settings, FORMAT_1))
    fields = _capped(fields_for(settings, default_names()), has_text=bool(text))
    return replace(settings, fields=fields)


def _columns(variant: str, table: "Table | None") -> tuple[Column, ...]:
    if not table:
        return ()
    from nbcli.tables.columns import model_columns  # mail starts sooner without it

    columns = model_columns(variant, table)
    if variant != "tabular":
        return columns
    places = {name: index for index, name in enumerate(table.names)}
    return tuple(
        replace(column, digits=digits_for(table.numbers(places[column.name], column.unit)))
        if column.kind == "number"
        else column
        for column in columns
    )


def _has_prose(table: "Table") -> bool:
    from nbcli.tables.columns import has_prose

    return has_prose(table)


def _capped(fields: tuple[Field, ...], has_text: bool) -> tuple[Field, ...]:
    """Beside text, the size of a number is capped too: an unusual amount must not outvote it."""
    return tuple(
        replace(field, cap=_CAP)
        if field.variant == "weighted" or (has_text and field.extractor in RANGES)
        else field
        for field in fields
    )
