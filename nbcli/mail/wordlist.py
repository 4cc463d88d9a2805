"""A model file in the part of bogofilter's wordlist."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import chain, groupby, pairwise
from typing import IO

import nbcli
from nbcli import limits
from nbcli.mail.bogosity import Bogosity
from nbcli.mail.judging import MIN_CONFIDENCE, Judgement, judge_mail, own_label, require_junk
from nbcli.model.model import Model
from nbcli.model.predict import Prediction
from nbcli.read.mailboxes import split_mbox, starts_as_mbox
from nbcli.store.loading import load_for_scoring


class Wordlist:
    def __init__(self, path: str, *, learns: bool) -> None:
        """One that `learns` takes up its own verdicts, and need not exist yet."""
        self._path, self._learns = path, learns

    def judge(self, message: bytes) -> Bogosity:
        if self._learns and not self._exists():
            return Bogosity()
        verdict = Bogosity.of(judge_mail(self._model, message, MIN_CONFIDENCE))
        if self._learns and verdict.word != "Unsure":
            self._learn_verdict(message, verdict.word == "Spam")
        return verdict

    def judge_paths(self, paths: Iterable[str]) -> Iterator[tuple[str, Bogosity]]:
        """Files are judged together, so a path that fails does so after those before it."""
        for are_files, run in groupby(paths, _is_readable_file):
            if are_files and not self._learns:
                files = list(run)
                found = nbcli.classify_many(self._model, map(_start_of, files), read_as="mail")
                yield from zip(files, map(_bogosity, found), strict=True)
            else:
                yield from chain.from_iterable(map(self._judge_path, run))

    def _judge_path(self, path: str) -> Iterator[tuple[str, Bogosity]]:
        if os.path.isdir(path):
            for found in nbcli.classify_files(self._model, path):
                yield found.source, _bogosity(found)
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

    def _learn_verdict(self, message: bytes, is_spam: bool) -> None:
        """From a folder, since a mail given by itself is a correction, which filing cannot undo."""
        from tempfile import TemporaryDirectory

        with TemporaryDirectory() as folder:
            with open(os.path.join(folder, "mail"), "wb") as file:
                file.write(message)
            nbcli.learn(self._path, folder, label=self._label(is_spam), read_as="mail")

    @cached_property
    def _model(self) -> Model:
        model = load_for_scoring(self._path)
        if len(model.labels) > 1:  # with fewer it is still being started, and is unsure
            require_junk(model, self._path)
        return model

    def _label(self, is_spam: bool) -> str:
        documents = load_for_scoring(self._path).documents if self._exists() else {}
        return own_label(documents, is_spam)

    def _exists(self) -> bool:
        return os.path.exists(self._path) and os.path.getsize(self._path) > 0


def mails_in(file: IO[bytes]) -> Iterator[bytes]:
    """What is given to be learned may be a whole mbox."""
    start = file.read(limits.MB)
    if starts_as_mbox(start):
        for run, ends in split_mbox(chain([start], iter(partial(file.read, limits.MB), b""))):
            mails = (run[first:last] for first, last in pairwise([0, *(ends or [len(run)])]))
            yield from filter(bytes.strip, mails)
    elif start:
        yield start + file.read(limits.DOCUMENT_BYTES + 1 - len(start))


def _mails_at(path: str) -> Iterator[bytes]:
    with open(path, "rb") as file:
        yield from mails_in(file)


def _is_readable_file(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK)


def _start_of(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(limits.DOCUMENT_BYTES + 1)


def _bogosity(likeliest: Prediction) -> Bogosity:
    return Bogosity.of(Judgement.of(likeliest, MIN_CONFIDENCE))
