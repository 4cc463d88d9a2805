"""What a mail or a whole file has to teach.

What the user did is believed. Where they have done nothing, the folder is believed only if the
model agrees.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from nbcli.model.corpus import Found
from nbcli.model.memory import Entry, Place
from nbcli.read.sources import Source
from nbcli.roles import is_filtered, is_junk
from nbcli.settings import label_key

WEEK = 7 * 24 * 3600
ANY_ODDS = -math.inf
_LEANS = 0.0
_FAR_PAST_A_FLAG = 6.0  # log odds; mail is flagged from 4.6, so no doubtful flag confirms itself


class Lesson(NamedTuple):
    """A document is to be learned as its entry says, if the model gives that label these odds."""

    found: Found
    entry: Entry
    least_odds: float = ANY_ODDS


class Run(NamedTuple):
    """These are the circumstances of one `learn`."""

    now: float
    saved: float  # when the model was last saved, and so when any correction had been made
    has_account: bool  # if not, a folder's name depends on how the user wrote its path
    labels: tuple[str, ...]  # the model's, when the run began

    def can_judge(self, label: str) -> bool:
        """Say whether the model has another class, without which it cannot lean either way."""
        return any(label_key(other) != label_key(label) for other in self.labels)


def in_training(found: Found, has_account: bool) -> Lesson:
    """`train` takes a folder's word for all but the mail that lies there by our own verdict."""
    place = _place_of(found.source, has_account)
    entry = Entry(found.label, place=place if place.folder else None)
    if _lies_where_we_put_it(found, found.flagged):
        return Lesson(found, replace(entry, standing="verdict", flagged=True), _FAR_PAST_A_FLAG)
    return Lesson(found, entry)


def most_telling(copies: Sequence[Found], held: Entry | None) -> Found:
    """Choose the copy of a document that says most about what the user did."""
    if len(copies) == 1:
        return copies[0]
    last_folder = held.place.folder if held and held.place else None

    def rank(found: Found) -> tuple[object, ...]:
        flags, folder = found.source.flags, found.source.folder
        acts = (folder is not None, not flags.mark, flags.unread)
        return (flags.deleted, *acts, folder != last_folder, folder or "")

    return min(copies, key=rank)


def decide(found: Found, held: Entry | None, run: Run) -> Lesson | Entry | None:
    """Give the lesson in a document or, if its counts stay as they are, its entry.

    `held` is what the memory has of it. None says that it is not to be remembered.
    """
    source, flagged = found.source, found.flagged or bool(held and held.flagged)
    if source.flags.deleted:
        return _deleted(found, held) if held and run.can_judge(held.label) else held
    if source.folder is None:
        return _corrected(found, held, Entry(found.label, "user", place=_last_place(held)), flagged)
    place = _place_of(source, run.has_account)
    if held and _may_be_a_copy(found, held, place, run):
        return held  # its place is not noted, so that to read it there will count
    if label := _users_act(found, held, place, run):
        return _corrected(found, held, Entry(label, "user", place=place), flagged)
    if held and held.is_learned:
        standing = "folder" if held.standing == "verdict" and not source.flags.unread else None
        is_implied = not held.place and label_key(held.label) == label_key(place.label)
        last = None if is_implied and held.standing != "user" else place
        return replace(held, standing=standing or held.standing, place=last, moving_from=None)
    entry = Entry(
        found.label, "folder", place=place if place.folder or place.mark else None, flagged=flagged
    )
    if not source.flags.unread:
        return Lesson(found, entry)
    if _lies_where_we_put_it(found, flagged):
        least_odds = _FAR_PAST_A_FLAG
    elif is_junk(found.label) or source.flags.starred:
        return Lesson(found, entry)
    elif _is_old(source, run) and (held is None or run.can_judge(found.label)):
        least_odds = _LEANS
    else:
        return replace(entry, state="waiting")
    entry = replace(entry, standing="verdict")
    if held and held.state == "doubted":
        return replace(entry, state="doubted")
    return Lesson(found, entry, least_odds)


def _users_act(found: Found, held: Entry | None, place: Place, run: Run) -> str | None:
    """Give the label that the user gave a mail by marking or moving it since it was last seen."""
    last = _last_place(held)
    is_correction = bool(held and held.standing == "user")
    if place.mark and (place.mark != last.mark if last else not is_correction):
        return place.mark
    if held is None:
        return None
    if held.moving_from is not None:
        is_back = not is_junk(place.label) and held.moving_from != found.source.key.hex()
        return place.label if is_back else None
    if last and label_key(last.label) != label_key(place.label):
        # A mail program's own rule may file what `filter` flagged, after we have seen it.
        is_ours = not held.is_learned and _lies_where_we_put_it(found, found.flagged)
        return None if is_ours else place.label
    if not (is_correction and place.folder):
        return None
    if last and last.folder:
        return place.label if last.folder != place.folder else None
    was_refiled = place.folder != "INBOX" and (found.source.moved or 0) > run.saved
    return place.label if was_refiled else None


def _may_be_a_copy(found: Found, held: Entry, place: Place, run: Run) -> bool:
    """A corpus may hold a copy of a mail that is only now delivered to the account."""
    source, last = found.source, _last_place(held)
    if not last or last.folder or label_key(last.label) == label_key(place.label):
        return False
    is_new = bool(place.folder) and (source.delivered or 0) > run.saved
    is_filed = place.mark or (is_junk(place.label) and not found.flagged)
    return is_new and source.flags.unread and not is_filed


def _corrected(found: Found, held: Entry | None, entry: Entry, flagged: bool) -> Lesson | Entry:
    entry = replace(entry, flagged=flagged)
    if not (held and held.state == "counted" and label_key(held.label) == label_key(entry.label)):
        return Lesson(found, entry)
    is_news = held.standing == "verdict" or found.source.folder is not None
    return replace(entry, label=held.label) if is_news else held


def _is_old(source: Source, run: Run) -> bool:
    return source.delivered is not None and run.now - source.delivered >= WEEK


def _deleted(found: Found, held: Entry) -> Lesson | Entry:
    """People open spam and then delete it, so good mail that is deleted must prove itself."""
    if not (held.is_learned and held.standing in ("trained", "folder")):
        return held
    if is_junk(held.label) or not is_filtered(held.label):
        return held
    return Lesson(found, replace(held, standing="verdict", state="counted"), _LEANS)


def _lies_where_we_put_it(found: Found, flagged: bool) -> bool:
    flags = found.source.flags
    return flagged and flags.unread and not flags.mark and is_junk(found.label)


def _place_of(source: Source, has_account: bool) -> Place:
    folder = source.folder if has_account else None
    return Place(source.label or "", folder or "", source.flags.mark)


def _last_place(held: Entry | None) -> Place | None:
    """Only a correction can have a label that is not its folder's, or have had no folder."""
    if held and not held.place and held.standing != "user":
        return Place(held.label)
    return held.place if held else None
