"""From the user's options and a look at the data, a model's settings."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, cast, get_args

import msgspec

from nbcli import limits
from nbcli.bayes.variants import traits
from nbcli.errors import InputError, OptionError
from nbcli.features.registry import fields_for
from nbcli.settings import FeatureMode, Settings, TextVariant, Variant
from nbcli.sources.chunks import Batch
from nbcli.sources.tables.selection import model_columns
from nbcli.sources.tables.table import Table

TEXTBOOK_BELOW = 20  # documents; with fewer there is nothing to tune on

_FOR_TABLES = ("gaussian", "categorical", "mixed")


class Recipe(NamedTuple):
    """`train`'s options."""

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
        if variant in ("weighted", "gaussian", "categorical") and (self.features or self.ngrams):
            reason = "has features of its own" if variant == "weighted" else "reads no words"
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


def choose(
    recipe: Recipe, batches: Iterator[Batch], *, growing: bool = False
) -> tuple[Settings, Table | None]:
    """The settings, and the first table.

    A `growing` model will get more documents, so it is never too small to tune.
    """
    table, documents = None, 0
    for batch in batches:
        table = table or batch.table
        documents += TEXTBOOK_BELOW if batch.heads else len(batch.sources)
        if documents >= TEXTBOOK_BELOW:
            break
    textbook = recipe.asks_for_textbook or (documents < TEXTBOOK_BELOW and not growing)
    settings = _settings(recipe, table, "multinomial" if textbook else "weighted")
    return settings, table


def _is_alpha(alpha: object) -> bool:
    return isinstance(alpha, int | float) and (
        alpha == 0 or limits.LEAST_ALPHA <= alpha <= limits.MOST_ALPHA
    )


def _settings(recipe: Recipe, table: Table | None, default_text: TextVariant) -> Settings:
    columns = model_columns(recipe.variant, table) if table else ()
    kinds = {column.kind for column in columns}
    variant = recipe.variant
    if variant == "auto":
        if len(columns) <= 1 and kinds <= {"text"}:
            variant = default_text
        elif kinds in ({"number"}, {"category"}):
            variant = "gaussian" if kinds == {"number"} else "categorical"
        else:
            variant = "mixed"
        recipe._replace(variant=variant).check()
    elif variant in _FOR_TABLES and not table:
        raise InputError(f"the {variant} variant needs a table; give a CSV, TSV or JSON Lines file")
    text = (
        cast(TextVariant, variant)
        if variant not in _FOR_TABLES
        else default_text
        if "text" in kinds
        else None
    )
    alpha = recipe.alpha
    if alpha is None:
        alpha = 1.0 if traits(text).is_textbook else "auto"
    settings = Settings(
        variant,
        text,
        recipe.features or ("counts" if traits(text).counts_repeats else "binary"),
        2 if recipe.ngrams == 2 else 1,
        None if alpha == "auto" else abs(float(alpha)),
        columns,
        table.label_column if table else None,
        unused_columns=table.unused_columns(columns) if table else (),
    )
    return msgspec.structs.replace(settings, fields=fields_for(settings))
