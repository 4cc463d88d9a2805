"""The counts of all a model's fields. They add and subtract, and all else derives from them.

Most features are rare, and so have the same few counts. Each distinct row of counts in a field is
a profile, and a feature only points to its profile. Whatever depends on the counts alone is worked
out, stored and written once for each profile.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from nbcli.arrays import (
    Array,
    Strings,
    bounds_of,
    joined,
    offsets,
    owners,
    ranges,
    run_bounds,
    where,
    widths,
)
from nbcli.bayes.counts import Counts, Rows
from nbcli.bayes.matrix import ByField, Matrices
from nbcli.bayes.rounding import EMPTY
from nbcli.hashing import follow


@dataclass(eq=False, repr=False)
class CountTable(ByField[Counts]):
    feature_keys: Array  # (features,), sorted within a field
    profile: Array  # (features,): the row of `profiles`
    profiles: Rows
    profile_bounds: Array  # (fields + 1,): where each one's profiles start
    names: Strings  # (features,); a sum of tables has them spelled out
    frequencies: Array | None = None  # as in `Counts`; a tf-idf model has one field
    ranged: tuple[str, ...] = ()  # the fields whose keys are the tops of ranges

    @classmethod
    def of(cls, counts: Mapping[str, Counts]) -> "CountTable":
        """Lay the counts of some fields end to end."""
        fields = tuple(sorted(counts))
        parts = [counts[field] for field in fields]
        keys, rows = [part.keys for part in parts], Rows.concatenate([part.rows for part in parts])
        names = Strings.concatenate([part.names.trimmed() for part in parts])
        bounds, which = bounds_of(keys), np.arange(rows.size)
        return replace(
            cls.of_rows(fields, bounds, joined(keys, np.uint64), names, rows, which),
            frequencies=parts[0].frequencies if parts else None,
            ranged=tuple(field for field in fields if counts[field].are_ranges),
        )

    @classmethod
    def of_rows(
        cls,
        fields: tuple[str, ...],
        bounds: Array,
        keys: Array,
        names: Strings,
        rows: Rows,
        which: Array,
    ) -> "CountTable":
        """Make the table in which feature i has the row `which[i]`, and equal rows are one.

        Features of two fields may not share a row. A feature whose row is empty is left out.
        """
        field_of_row = np.full(rows.size, -1)
        field_of_row[which] = owners(widths(bounds))
        used = where(field_of_row >= 0)
        used_rows, used_fields = rows.take(used), field_of_row.take(used)
        if not used_rows.sizes.all():
            kept = where(rows.sizes.take(which) > 0)
            bounds, keys, names = kept.searchsorted(bounds), keys[kept], names.take(kept)
            return cls.of_rows(fields, bounds, keys, names, rows, which[kept])
        places, examples = _distinct(follow(used_rows.hashes(), used_fields.view(np.uint64)))
        by_field = used_fields.take(examples).argsort(kind="stable")
        examples = examples.take(by_field)
        profile = np.empty(rows.size, np.int32)
        profile[used] = by_field.argsort().take(places)
        starts = used_fields.take(examples).searchsorted(np.arange(len(bounds)))
        profiles = used_rows.take(examples)
        return cls(fields, bounds, keys, profile.take(which), profiles, starts, names)

    @classmethod
    def concatenate(cls, parts: Sequence["CountTable"]) -> "CountTable":
        """Lay tables end to end, each of which has one field of its own."""
        parts = sorted(parts, key=lambda part: part.fields)
        keys, starts = [part.feature_keys for part in parts], _profile_starts(parts)
        return cls(
            tuple(part.fields[0] for part in parts),
            bounds_of(keys),
            joined(keys, np.uint64),
            _profiles_through(parts),
            Rows.concatenate([part.profiles for part in parts]),
            starts,
            Strings.concatenate([part.names.trimmed() for part in parts]),
            parts[0].frequencies if parts else None,
        )

    def __getitem__(self, field: str) -> Counts:
        if field not in self._parts:
            features, (profile, profiles) = self.slices[field], self.profiles_of(field)
            self._parts[field] = Counts(
                self.feature_keys[features],
                profiles.take(profile),
                self.names.take(features).packed(),
                self.frequencies,
                bool(self._are_ranges[self.numbers[field]]),
            )
        return self._parts[field]

    @cached_property
    def _parts(self) -> dict[str, Counts]:
        return {}

    @cached_property
    def _are_ranges(self) -> Array:
        ranged = set(self.ranged)
        return np.array([field in ranged for field in self.fields], bool)

    def profiles_of(self, field: str) -> tuple[Array, Rows]:
        """Return which of a field's profiles each of its features has, and those profiles."""
        number = self.numbers[field]
        first, last = self.profile_bounds[number : number + 2].tolist()
        rows = self.profiles.between(first, last)
        if self.ranged and not self._are_ranges[number]:  # only ranges are smoothed into fractions
            rows = rows._replace(values=rows.values.astype(np.int64))
        return self.profile[self.slices[field]] - first, rows

    def profiles_at(self, found: Array) -> Array:
        """Return the profiles of some features, or one past the last for an unknown one."""
        if not len(self.profile):
            return np.full(len(found), self.profiles.size)
        profiles = self.profile.take(found, mode="clip").astype(np.intp)
        np.putmask(profiles, found == len(self.profile), self.profiles.size)
        return profiles

    def only(self, wanted: Iterable[str]) -> "CountTable":
        """Return the table with just these fields, of which any that it lacks is empty."""
        if (fields := tuple(sorted(set(wanted)))) == self.fields:
            return self
        starts, sizes = self.places(fields)
        kept = ranges(starts, sizes)
        keys, names = self.feature_keys[kept], self.names.take(kept).trimmed()
        return self.of_rows(fields, offsets(sizes), keys, names, self.profiles, self.profile[kept])

    def places(self, fields: Sequence[str]) -> tuple[Array, Array]:
        """Return where the features of some fields start, and how many each has."""
        numbers = np.array([self.numbers.get(field, len(self)) for field in fields], np.intp)
        starts = self.bounds.take(numbers)
        return starts, self.bounds.take(numbers + 1, mode="clip") - starts

    def without_ranges(self) -> "CountTable":
        """Return the fields that were counted, rather than worked out from others."""
        counted = self.only(set(self.fields) - set(self.ranged))
        _, labels, values = counted.profiles
        return counted.recounted(labels, values.astype(np.int64))

    def packed(self) -> "CountTable":
        """Return the table with its names in order, from where they are written out quickly."""
        return replace(self, names=self.names.packed())

    def recounted(self, labels: Array, values: Array) -> "CountTable":
        """Return the table with another class and count for each entry of its profiles."""
        rows = Rows.summing(owners(self.profiles.sizes), labels, values, self.profiles.size)
        return self.of_rows(
            self.fields, self.bounds, self.feature_keys, self.names, rows, self.profile
        )

    def find(self, matrices: Matrices) -> Array:
        """Return the number of each feature of a batch, or one past the last for an unknown one."""
        keys, unknown = matrices.whole.keys, len(self.feature_keys)
        found = np.zeros(len(keys), np.intp)
        if not unknown:
            return found
        for field, features in matrices.slices.items():
            found[features] = self.feature_keys[self.slices[field]].searchsorted(keys[features])
        (starts, sizes), counts = self.places(matrices.fields), widths(matrices.bounds)
        is_past_end = found == sizes.repeat(counts)
        found += starts.repeat(counts)
        differs = self.feature_keys.take(found, mode="clip") != keys
        if self.ranged:
            are_ranges = self._are_ranges[[self.numbers[field] for field in matrices.fields]]
            differs = np.where(are_ranges.repeat(counts), keys == EMPTY, differs)
        np.putmask(found, differs | is_past_end, unknown)
        return found


def tally(matrices: Matrices, labels: Array, copies: Array) -> CountTable:
    """Count each document `copies` times under its label. A negative number takes it away.

    The table is on its way to a sum, so no work is spent on finding its equal rows.
    """
    keys, uses, documents, values, names = matrices.whole
    amounts = values
    if (copies != 1).any():
        amounts = copies.take(documents) if values is None else copies.take(documents) * values
    rows = Rows.summing(owners(uses), labels.take(documents), amounts, len(keys))
    fields, bounds, which = matrices.fields, matrices.bounds, np.arange(len(keys), dtype=np.int32)
    names = names or Strings.blank(len(keys))
    if not rows.sizes.all():
        return CountTable.of_rows(fields, bounds, keys, names, rows, which)
    return CountTable(fields, bounds, keys, which, rows, bounds, names)


def add(parts: Sequence[CountTable], relabels: Sequence[Array]) -> CountTable:
    """Return the sum of tables. `relabels` maps each one's classes to those of the result."""
    fields = tuple(sorted({field for part in parts for field in part.fields}))
    keys, order, bounds = _in_order(parts, fields)
    runs = run_bounds(keys, bounds)  # each is one feature, in the parts that have it
    firsts, repeats = order.take(runs[:-1]), widths(runs)

    old = Rows.concatenate(
        [
            part.profiles._replace(labels=relabel.astype(np.uint16).take(part.profiles.labels))
            for part, relabel in zip(parts, relabels, strict=True)
        ]
    )
    profile = _profiles_through(parts)

    # A feature that only one part has keeps its row. The others get the sum of theirs.
    shared = where(repeats > 1)
    repeats = repeats.take(shared)
    entries, sizes = old.entries(profile.take(order.take(ranges(runs.take(shared), repeats))))
    targets = owners(widths(offsets(sizes).take(offsets(repeats))))
    summed = Rows.summing(targets, old.labels.take(entries), old.values.take(entries), len(shared))
    which = profile.take(firsts)
    which[shared] = np.arange(old.size, old.size + summed.size)

    keys, names, rows = keys.take(runs[:-1]), _names(parts, firsts), Rows.concatenate([old, summed])
    table = CountTable.of_rows(fields, runs.searchsorted(bounds), keys, names, rows, which)
    _, labels, values = table.profiles
    return table if table.profiles.is_in_order() else table.recounted(labels, values)


def _distinct(hashes: Array) -> tuple[Array, Array]:
    """Return which of the distinct values each hash is, and a place where each of those is."""
    distinct = np.sort(hashes)
    distinct = distinct.take(run_bounds(distinct)[:-1])
    places = distinct.searchsorted(hashes)
    examples = np.empty(len(distinct), np.intp)
    examples[places] = np.arange(len(places))
    return places, examples


def _profile_starts(parts: Sequence[CountTable]) -> Array:
    return offsets(np.array([part.profiles.size for part in parts], np.intp))


def _profiles_through(parts: Sequence[CountTable]) -> Array:
    """Return the profile of each feature, with both numbered through all the parts."""
    starts = zip(parts, _profile_starts(parts).tolist(), strict=False)
    return joined([part.profile + start for part, start in starts], np.int32)


def _in_order(parts: Sequence[CountTable], fields: Sequence[str]) -> tuple[Array, Array, Array]:
    """Sort the features of all the parts by field and key.

    Returns their keys, their numbers through all the parts, and the bounds of the fields.
    """
    keys = [part.feature_keys for part in parts]
    starts, sizes = np.array([part.places(fields) for part in parts]).transpose(1, 2, 0)
    order = ranges((starts + bounds_of(keys)[:-1]).ravel(), sizes.ravel())
    everything, bounds = joined(keys, np.uint64), offsets(sizes.sum(axis=1))
    for first, last in pairwise(bounds.tolist()):
        features = order[first:last]
        # A stable sort merges the runs that are sorted already.
        features[:] = features.take(everything.take(features).argsort(kind="stable"))
    return everything.take(order), order, bounds


def _names(parts: Sequence[CountTable], picked: Array) -> Strings:
    """Spell out the names of some features, which are numbered through all the parts."""
    bounds = bounds_of([part.feature_keys for part in parts])
    is_picked = np.zeros(bounds[-1], bool)
    is_picked[picked] = True
    names = [
        part.names.take(where(wanted)).trimmed()
        for part, wanted in zip(parts, np.split(is_picked, bounds[1:-1]), strict=True)
    ]
    return Strings.concatenate(names).take(offsets(is_picked).take(picked))
