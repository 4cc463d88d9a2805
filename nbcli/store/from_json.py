"""JSON text as a model. Nothing in the text is trusted."""

from collections import defaultdict
from fractions import Fraction
from itertools import count

import msgspec
import numpy as np

from nbcli import limits
from nbcli.arrays import Strings, offsets
from nbcli.bayes import counts as tables
from nbcli.bayes.counts import Counts, Rows
from nbcli.bayes.gaussian import SCALE, Moment
from nbcli.bayes.variants import traits
from nbcli.errors import DamagedModelError, ModelError
from nbcli.features.registry import FORMAT_1, fields_for
from nbcli.hashing import keys_of
from nbcli.model.seen import Seen
from nbcli.model.totals import Totals
from nbcli.model.trained import Model
from nbcli.settings import UNSURE, Settings, label_key
from nbcli.store.schema import FORMAT, VERSION, Count, Mass, SavedField, SavedModel, Signature, Sums

_START = b'{"format": "%s"' % FORMAT.encode()
_MALFORMED = (msgspec.MsgspecError, ValueError, RecursionError, OverflowError)


def parse(text: bytes, name: str) -> Model:
    text = text.removeprefix(b"\xef\xbb\xbf")
    ours = _START.startswith(text[: len(_START)])
    try:
        signature = msgspec.json.decode(text, type=Signature)
        if ours := signature.format == FORMAT:
            if signature.version > VERSION:
                raise ModelError(
                    f"{name} is in model format {signature.version}, and this nbcli reads up to "
                    f"format {VERSION}",
                    "upgrade nbcli",
                )
            return _model(msgspec.json.decode(text, type=SavedModel))
    except _MALFORMED as error:
        if ours:
            raise DamagedModelError(
                f"{name} is damaged or cut short ({error}); "
                "restore a copy, or make a new one with nbcli train"
            ) from None
    raise ModelError(
        f"{name} is not an nbcli model", "name one with -m, or make one with nbcli train"
    )


def _model(file: SavedModel) -> Model:
    settings, labels = file.settings, tuple(sorted(file.documents))
    if file.version == 1:
        settings = msgspec.structs.replace(settings, fields=fields_for(settings, FORMAT_1))
    keys = {label_key(label) for label in labels} - {UNSURE, ""}
    _require(len(keys) == len(labels) <= limits.CLASSES, "its labels clash")
    _require(_is_coherent(settings, file.tuning.alpha), "its settings clash")
    names = sorted(field.name for field in settings.fields)
    _require(sorted(file.fields) == names, "its fields do not match its settings")
    documents = np.array([file.documents[label] for label in labels], np.int64)
    counts, moments = {}, {}
    for field in settings.fields:
        name, variant = field.name, field.variant
        table = file.fields.pop(name)
        if variant == "gaussian":
            _require(table.classes.keys() == set(labels), f"{name} has other labels")
            moments[name] = [_moment(table.classes[label]) for label in labels]
            continue
        counts[name] = _counts(table, labels, settings.features == "tfidf")
        rows = counts[name].rows
        possible = variant != "bernoulli" or (rows.values <= documents[rows.labels]).all()
        _require(bool(possible), "a word is in more documents than its class has")
    memory = Seen.decode(file.memory)
    named = {label for copies in memory.documents.values() for label in copies}
    _require(named <= set(labels), "it remembers documents of a class that it lacks")
    counted = Totals(labels, documents, counts, moments)
    return Model.estimate(settings, counted, file.tuning, memory.encode())


def _is_coherent(settings: Settings, alpha: float) -> bool:
    has_text = any(column.kind == "text" for column in settings.columns)
    if settings.by_column and (not settings.columns or has_text != bool(settings.text)):
        return False
    if settings.fields != fields_for(settings, [field.extractor for field in settings.fields]):
        return False
    return alpha >= limits.LEAST_ALPHA or (alpha == 0 and traits(settings.text).takes_zero_alpha)


def _counts(table: SavedField, labels: tuple[str, ...], is_tfidf: bool) -> Counts:
    numbers: defaultdict[bytes, int] = defaultdict(count().__next__)
    profile = np.fromiter(map(numbers.__getitem__, map(bytes, table.tokens.values())), np.intp)
    shape = (
        list[dict[str, tuple[Mass, object]]] if is_tfidf else list[dict[str, tuple[Count, object]]]
    )
    distinct: list[dict[str, tuple[float, object]]]
    distinct = msgspec.json.decode(b"[%s]" % b",".join(numbers), type=shape)
    _require(all(distinct), "a token has no counts")
    classes = defaultdict(lambda: -1, {label: number for number, label in enumerate(labels)})
    columns = np.array([classes[label] for row in distinct for label in row], np.intp)
    _require(bool((columns >= 0).all()), "a token is counted under an unknown label")
    values = np.array(
        [cell[0] for row in distinct for cell in row.values()], float if is_tfidf else np.int64
    )
    rows = Rows(
        offsets(np.fromiter(map(len, distinct), np.intp)), columns.astype(np.uint16), values
    )
    names = Strings.of(list(table.tokens))
    plain = len(names.starts) == len(profile) == np.count_nonzero(names.data < ord(" "))
    _require(bool(plain), "a token holds a control character")
    counts = tables.in_order(Counts(keys_of(names), rows.take(profile), names))
    if not is_tfidf:
        return counts
    _require(table.frequencies.keys() == table.tokens.keys(), "a token has no frequency")
    frequencies = [table.frequencies[name] for name in counts.names.tolist()]
    return counts._replace(frequencies=np.array(frequencies, np.int64))


def _moment(sums: Sums) -> Moment:
    total, squares = Fraction(sums.sum), Fraction(sums.squares)
    _require(total**2 <= sums.n * squares <= sums.n**2 * 10**301, "a column's sums are impossible")
    return Moment(sums.n, int(total * (1 << SCALE)), int(squares * (1 << 2 * SCALE)))


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise ValueError(fault)
