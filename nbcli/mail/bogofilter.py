"""Judges and learns mail in bogofilter's terms. Importing this loads no numpy."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import chain, groupby
from typing import IO, TYPE_CHECKING, NamedTuple

import nbcli
from nbcli import limits
from nbcli.errors import ModelError
from nbcli.mail.judging import MIN_CONFIDENCE, Judgement, knows_spam, label_for, read_start
from nbcli.mail.stamp import OUR_VERDICTS, stamp

if TYPE_CHECKING:
    from nbcli.model.model import Model
    from nbcli.model.predict import Prediction

REMOVED = OUR_VERDICTS + rb"|x-bogosity"  # the incoming headers that go

_WORDS = ("Spam", "Ham", "Unsure")  # in the order of their exit codes
_HAM_CUTOFF = 0.45


class Bogosity(NamedTuple):
    spamicity: float = 0.52  # bogofilter's for a mail of which it knows nothing

    @classmethod
    def of(cls, prediction: "Prediction") -> "Bogosity":
        judgement = Judgement.of(prediction, MIN_CONFIDENCE)
        return cls(min(judgement.junk, 1.0)) if judgement.leaning else cls()

    @property
    def exit_code(self) -> int:
        return 0 if self.spamicity >= MIN_CONFIDENCE else 1 if self.spamicity <= _HAM_CUTOFF else 2

    @property
    def word(self) -> str:
        return _WORDS[self.exit_code]

    def __str__(self) -> str:
        """Return the header's value. Old rules match the name of the test too."""
        details = f"spamicity={self.spamicity:.6f}, version={nbcli.__version__}"
        return f"{self.word}, tests=bogofilter, {details}"


class Wordlist:
    """A model file that stands in for bogofilter's wordlist."""

    def __init__(self, path: str, *, learns: bool) -> None:
        """If it `learns`, it takes up its own verdicts, and the file need not exist yet."""
        self._path, self._learns = path, learns

    def judge(self, message: bytes) -> Bogosity:
        if self._learns and not self._exists():
            return Bogosity()
        verdict = Bogosity.of(nbcli.classify(self._model, message, read_as="mail"))
        if self._learns and verdict.word != "Unsure":
            self._learn_verdict(message, verdict)
        return verdict

    def judge_paths(self, paths: Iterable[str]) -> Iterator[tuple[str, Bogosity]]:
        """Judge files together, but let a path that fails do so after those before it."""
        for are_files, run in groupby(paths, _is_readable_file):
            if are_files and not self._learns:
                files = list(run)
                found = nbcli.classify_many(self._model, map(_start_of, files), read_as="mail")
                yield from zip(files, map(Bogosity.of, found), strict=True)
            else:
                yield from chain.from_iterable(map(self._judge_path, run))

    def _judge_path(self, path: str) -> Iterator[tuple[str, Bogosity]]:
        if os.path.isdir(path):
            for found in nbcli.classify_files(self._model, path):
                yield found.source, Bogosity.of(found)
        else:
            yield path, self.judge(_start_of(path))

    def register(self, mails: Iterable[bytes], paths: Iterable[str], is_spam: bool | None) -> None:
        """Learn some mails, and those at some paths. With no `is_spam`, forget them."""
        paths = list(paths)  # before the lock is taken, as they may be slow to come
        folders = list(filter(os.path.isdir, paths))
        files = (_mails_at(path) for path in paths if not os.path.isdir(path))
        mails = chain(mails, chain.from_iterable(files))
        if first := next(mails, None):
            mails = chain([first], mails)
        elif not folders:
            return
        if is_spam is not None:
            os.makedirs(os.path.dirname(self._path) or ".", 0o700, exist_ok=True)
            label = self._label(is_spam)
            nbcli.learn(self._path, folders, documents=mails, label=label, read_as="mail")
        elif self._exists():
            nbcli.forget(self._path, folders, documents=mails, read_as="mail")

    def _learn_verdict(self, message: bytes, verdict: Bogosity) -> None:
        """Learn a mail stamped and from a folder, so that our guess is not taken for the user's."""
        from tempfile import TemporaryDirectory

        with TemporaryDirectory() as folder:
            with open(os.path.join(folder, "mail"), "wb") as file:
                file.writelines(stamp([message], {"X-Bogosity": str(verdict)}, REMOVED))
            label = self._label(verdict.word == "Spam")
            nbcli.learn(self._path, folder, label=label, read_as="mail")

    @cached_property
    def _model(self) -> "Model":
        model = self._load()
        # With fewer than two labels it is still being started, and is unsure.
        if len(model.labels) > 1 and not knows_spam(model):
            raise ModelError(
                f"{self._path} has no label 'spam' or 'junk' for mail",
                "train a model on spam=FOLDER and ham=FOLDER",
            )
        return model

    def _label(self, is_spam: bool) -> str:
        return label_for(self._load().documents if self._exists() else {}, is_spam)

    def _load(self) -> "Model":
        from nbcli.store.loading import load_for_scoring

        return load_for_scoring(self._path)

    def _exists(self) -> bool:
        return os.path.exists(self._path) and os.path.getsize(self._path) > 0


def mails_in(file: IO[bytes]) -> Iterator[bytes]:
    """Yield the mail that is to be learned, or each of them if the file is an mbox."""
    from nbcli.read.mailboxes import split_mbox, starts_as_mbox

    start = read_start(file)
    if starts_as_mbox(start):
        blocks = chain([start], iter(partial(file.read, limits.MB), b""))
        yield from (mail for mail, _ in split_mbox(blocks))
    elif start:
        yield start


def _mails_at(path: str) -> Iterator[bytes]:
    with open(path, "rb") as file:
        yield from mails_in(file)


def _is_readable_file(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK)


def _start_of(path: str) -> bytes:
    with open(path, "rb") as file:
        return read_start(file)
