"""What the server answers, from a model file that may change under it."""

import os
import re
import threading

from nbcli.api.classifying import classify
from nbcli.api.explaining import explain
from nbcli.api.models import forget, learn
from nbcli.errors import InputError, ModelError, NbcliError
from nbcli.mail.spamd import Refusal, Request, Score
from nbcli.mail.stamp import split, stamp
from nbcli.model.explanation import Explanation
from nbcli.model.trained import Model
from nbcli.settings import SPAM, label_key
from nbcli.sources.skips import Listener
from nbcli.store.cache import await_writer, identity
from nbcli.store.loading import load


class Service:
    def __init__(
        self, path: str, min_confidence: float, allow_learn: bool, listener: Listener
    ) -> None:
        self._path, self._min_confidence = path, min_confidence
        self._allow_learn, self._listener = allow_learn, listener
        self._reloading = threading.Lock()
        self._seen = self._identity()
        self._model = self._load()

    def is_stale(self) -> bool:
        return self._identity() != self._seen

    def reload(self) -> None:
        """Take up a changed model. If it is unusable, the last good one stays."""
        with self._reloading:
            if (current := self._identity()) == self._seen:
                return
            await_writer(self._path)
            try:
                self._model = self._load()
            except NbcliError as error:
                self._listener.note(f"keeping the last good model: {error}")
            self._seen = current

    def answer(self, request: Request, body: bytes) -> bytes:
        message = request.message(body)
        try:
            return (self._tell if request.verb == "TELL" else self._judge)(request, message)
        except NbcliError as error:
            if isinstance(error, InputError):
                raise Refusal("EX_DATAERR", str(error)) from None
            self._listener.note(str(error))
            raise Refusal("EX_TEMPFAIL", str(error)) from None

    def _judge(self, request: Request, message: bytes) -> bytes:
        model, least, reasons = self._model, self._min_confidence, None
        if request.verb.startswith("REPORT"):
            reasons = explain(model, message, min_confidence=least, read_as="mail")
            verdict = reasons.prediction
        else:
            verdict = classify(model, message, min_confidence=least, read_as="mail")
        score = Score.of(verdict.label, verdict.posteriors, least)
        body = None
        if reasons:
            body = _report(reasons) if score.is_spam or request.verb == "REPORT" else b""
        elif request.verb == "SYMBOLS":
            body = b"NBCLI_" + re.sub(r"[^A-Z0-9]+", "_", verdict.label.upper()).encode()
        elif request.verb != "CHECK":
            body = stamp(message, verdict.label, verdict.confidence, score.status)
            body = split(body)[0] if request.verb == "HEADERS" else body
        return request.reply([score.header], body)

    def _tell(self, request: Request, message: bytes) -> bytes:
        if not self._allow_learn:
            raise Refusal("EX_NOPERM", "start nbcli serve with --allow-learn to use TELL")
        action, label = request.lesson()
        if not os.path.exists(self._path):  # `learn` would start a model from this one message
            raise Refusal("EX_TEMPFAIL", "the model file is missing")
        if action == "set":
            change = learn(self._path, documents=[message], label=label, read_as="mail")
            return request.reply(["DidSet: local"] if change.added or change.moved else [])
        removed = action and forget(self._path, documents=[message], read_as="mail").removed
        return request.reply(["DidRemove: local"] if removed else [])

    def _load(self) -> Model:
        model = load(self._path)
        if not model.settings.text or SPAM not in map(label_key, model.labels):
            raise ModelError(
                f"{self._path} has no label {SPAM!r} for mail, which spamd's clients need; "
                "train a model on spam=FOLDER and ham=FOLDER"
            )
        return model

    def _identity(self) -> tuple[int, ...] | None:
        try:
            return identity(os.stat(self._path))
        except OSError:
            return None


def _report(reasons: Explanation) -> bytes:
    """In plain ASCII, because Exim copies a report into a header."""
    verdict = reasons.prediction
    lines = [f"nbcli: {verdict.label} ({reasons.doubt or f'{verdict.confidence:.4f}'})"]
    for term in reasons.features:
        favoured, *_, other = sorted(reasons.rivals * 2, key=term.scores.__getitem__, reverse=True)
        margin = term.scores[favoured] - term.scores[other]
        lines.append(f"{margin:6.2f} for {favoured}: {term.field} {term.token[:60]}")
    return b"".join(line.encode("unicode_escape") + b"\n" for line in lines)
