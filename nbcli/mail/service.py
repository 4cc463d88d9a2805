"""Answers the server's requests, from models whose files may change while it runs."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import IO
from urllib.parse import quote

import nbcli
from nbcli import limits
from nbcli.errors import in_words
from nbcli.mail.judging import Judgement, judge_mail, knows_spam, label_for, read_start
from nbcli.mail.spamd import REWRITING, Refusal, Request, Score, head_length
from nbcli.mail.stamp import ALL_VERDICTS, headers_of, stamp
from nbcli.model.explain import Explanation
from nbcli.model.model import Model
from nbcli.store.cache import await_writer, identity

Log = Callable[[str], None]

_SMALL_BYTES = 1 << 17
_LONGEST_NAME = 200  # with what is added for the files beside it, within the usual 255


class Service:
    def __init__(
        self, models: "ServedModels", min_confidence: float, allow_learn: bool, log: Log
    ) -> None:
        self._models, self._min_confidence = models, min_confidence
        self._allow_learn, self.log = allow_learn, log
        # Small messages take turns, which is quicker than fighting over the interpreter. The
        # heavy work has threads of its own, so that none waits for it and its memory is bounded.
        self._turn = threading.Lock()
        self._judge, self._learner = ThreadPoolExecutor(1), ThreadPoolExecutor(1)

    def answer(self, request: Request, message: IO[bytes]) -> Iterable[bytes]:
        """Return the reply. `message` stands at its end, and must stay open until that is read."""
        is_small = message.tell() <= _SMALL_BYTES
        message.seek(0)
        if request.verb == "TELL":
            return [self._learner.submit(self._tell, request, message).result()]
        model = self._models.of(request.user)
        reply = self._stamped if request.verb in REWRITING else self._verdict
        work = partial(reply, request, model if model and knows_spam(model) else None, message)
        if not is_small:
            return self._judge.submit(work).result()
        with self._turn:
            return work()

    def _judgement(self, model: Model | None, start: bytes) -> Judgement:
        return judge_mail(model, start, self._min_confidence) if model else Judgement()

    def _verdict(
        self, request: Request, model: Model | None, message: IO[bytes]
    ) -> Iterable[bytes]:
        body = b""
        if model and request.verb.startswith("REPORT"):
            explanation = nbcli.explain(model, read_start(message), read_as="mail")
            judgement = Judgement.of(explanation.prediction, self._min_confidence)
            if judgement.is_spam or request.verb == "REPORT":
                body = _report(judgement, explanation)
        else:
            judgement = self._judgement(model, read_start(message))
        score = Score.of(judgement, self._min_confidence)
        if request.verb == "CHECK":
            return [request.reply(score.header)]
        if request.verb == "SYMBOLS":
            body = request.symbols(judgement.label)
        return [request.reply_above(len(body), score) + body]

    def _stamped(
        self, request: Request, model: Model | None, message: IO[bytes]
    ) -> Iterable[bytes]:
        """Reply with the mail even on failure, or spamc would deliver it with forged headers."""
        start, headers, score = read_start(message), {}, Score()
        try:
            judgement = self._judgement(model, start)
            score = Score.of(judgement, self._min_confidence)
            headers = headers_of(judgement) | {"X-Spam-Status": score.status}
        except Exception as error:
            self.log(f"a mail was not filtered: {in_words(error)}")
        if request.verb == "HEADERS" and (length := head_length(start)):
            message.truncate(length)
        size = message.seek(0, os.SEEK_END)
        message.seek(0)
        blocks = stamp(iter(partial(message.read, limits.MB), b""), headers, ALL_VERDICTS)
        first = next(blocks)  # what is still unread will come out as it is
        size += len(first) - message.tell()
        return chain([request.reply_above(size, score) + first], blocks)

    def _tell(self, request: Request, message: IO[bytes]) -> bytes:
        if not self._allow_learn:
            raise Refusal("EX_NOPERM", "start nbcli serve with --allow-learn to use TELL")
        action, label = request.correction()
        if action and self._models.correct(request.user, read_start(message), label):
            return request.reply("DidSet: local" if action == "set" else "DidRemove: local")
        return request.reply()


class ServedModels:
    """Holds the shared model and, given a folder, one for each user who has corrected it."""

    def __init__(self, path: str, folder: str | None, log: Log) -> None:
        self._shared, self._folder, self._log = _ModelFile(path), folder, log
        self._shared.refresh()
        self._recent: dict[str, _ModelFile] = {}  # by path; the last was used last
        self._listing = threading.Lock()
        if folder:
            os.makedirs(folder, 0o700, exist_ok=True)

    def warn_if_untrained(self) -> None:
        if not (self._shared.model and knows_spam(self._shared.model)):
            path = self._shared.path
            self._log(f"no mail is spam until {path} is a model that has learned spam and ham")

    def of(self, user: bytes) -> Model | None:
        """Return the model that judges a user's mail, if there is one yet."""
        return self._current(self._file_of(user)) or self._current(self._shared)

    def correct(self, user: bytes, message: bytes, label: str | None) -> bool:
        """Learn a mail as spam or ham, or with no label forget it. Return whether that was news."""
        if self._folder and not user:
            raise Refusal("EX_NOPERM", "with --user-models, TELL needs a User")
        path, model = self._path(user) or self._shared.path, self.of(user)
        # A user's model starts from the shared one, as one mail alone could judge nothing.
        base = model if model and not _size(path) else path
        if base is model and not self._folder:
            raise Refusal("EX_TEMPFAIL", "the model file is missing")
        if label:
            label = label_for(model.documents if model else {}, label == "spam")
            change = nbcli.learn(base, documents=[message], label=label, read_as="mail")
        elif model:
            change = nbcli.forget(base, documents=[message], read_as="mail")
        else:
            return False
        is_changed = bool(change.added or change.moved or change.removed)
        if is_changed and base is model:
            nbcli.save(change.model, path)
        return is_changed

    def _current(self, file: "_ModelFile | None") -> Model | None:
        if not file:
            return None
        try:
            file.refresh()
        except Exception as error:
            if file.model:
                self._log(f"keeping the last good model: {in_words(error)}")
            elif file is self._shared:
                self._log(f"no mail is spam yet: {in_words(error)}")
            else:
                self._log(f"using the shared model: {in_words(error)}")
        return file.model

    def _file_of(self, user: bytes) -> "_ModelFile | None":
        if not (path := self._path(user)) or not (size := _size(path)):
            return None
        with self._listing:
            recent = self._recent
            file = recent[path] = recent.pop(path) if path in recent else _ModelFile(path)
            file.size = size
            while len(recent) > limits.USER_MODELS or (
                len(recent) > 1 and sum(f.size for f in recent.values()) > limits.USER_MODEL_BYTES
            ):
                del recent[next(iter(recent))]
        return file

    def _path(self, user: bytes) -> str | None:
        """Return a path that is in the folder, is not hidden, and is not the shared model's."""
        if not self._folder or not user:
            return None
        name = quote(user, safe="@+")
        if name.startswith(".") or len(name) > _LONGEST_NAME or self._is_shared(f"{name}.json"):
            name = f"={hashlib.sha256(user).hexdigest()}"
        return os.path.join(self._folder, f"{name}.json")

    def _is_shared(self, name: str) -> bool:
        path, shared = f"{self._folder}/{name}", self._shared.path
        try:
            return os.path.samefile(path, shared)
        except OSError:  # one of them is not there yet
            return os.path.abspath(path) == os.path.abspath(shared)


class _ModelFile:
    def __init__(self, path: str) -> None:
        self.path, self.size = path, 0
        self.model: Model | None = None
        self._identity: tuple[int, ...] | None = None
        self._loading = threading.Lock()

    def refresh(self) -> None:
        """Load the file if it has changed. One that is unusable raises an error, once."""
        with self._loading:
            try:
                status = os.stat(self.path)
                current = identity(status) if status.st_size else None
            except FileNotFoundError:
                current = None
            except OSError:
                current = ()  # loading it will say why
            if current == self._identity:
                return
            self._identity = current
            if self.model:
                await_writer(self.path)
            self.model = nbcli.load(self.path)


def _size(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0


def _report(judgement: Judgement, explanation: Explanation) -> bytes:
    """Return the reasons for a verdict in plain ASCII, because Exim copies them into a header."""
    leaning = f"leaning {judgement.leaning}, " if judgement.label != judgement.leaning else ""
    detail = explanation.doubt or f"{leaning}{judgement.confidence:.4f}"
    lines = [f"nbcli: {judgement.label} ({detail})"]
    for term in explanation.features:
        ranked = sorted(explanation.rivals, key=term.scores.__getitem__, reverse=True)
        margin = term.scores[ranked[0]] - term.scores[ranked[-1]]
        lines.append(f"{margin:6.2f} for {ranked[0]}: {term.field} {term.token[:60]}")
    return b"".join(line.encode("unicode_escape") + b"\n" for line in lines)
