"""What the server answers."""

import os
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import IO

from nbcli import limits
from nbcli.api.explaining import explain
from nbcli.errors import in_words
from nbcli.mail.judging import Judgement, judge_mail
from nbcli.mail.served import Log, ServedModels
from nbcli.mail.spamd import REWRITING, Refusal, Request, Score, head_length
from nbcli.mail.stamp import ALL_VERDICTS, headers_of, stamp
from nbcli.model.explain import Explanation
from nbcli.model.model import Model

_SMALL_BYTES = 1 << 17


class Service:
    def __init__(
        self, models: ServedModels, min_confidence: float, allow_learn: bool, log: Log
    ) -> None:
        self._models, self._min_confidence = models, min_confidence
        self._allow_learn, self.log = allow_learn, log
        # Small messages take turns, which is quicker than fighting over the interpreter. The
        # heavy work has threads of its own, so that none waits for it and its memory is bounded.
        self._turn = threading.Lock()
        self._judge, self._learner = ThreadPoolExecutor(1), ThreadPoolExecutor(1)

    def answer(self, request: Request, message: IO[bytes]) -> Iterable[bytes]:
        """`message` stands at its end, and must stay open until the reply has been read."""
        if request.verb == "TELL":
            return [self._learner.submit(self._tell, request, message).result()]
        work = partial(self._verdict, request, self._models.of(request.user), message)
        if message.tell() > _SMALL_BYTES:
            return self._judge.submit(work).result()
        with self._turn:
            return work()

    def _verdict(self, request: Request, model: Model, message: IO[bytes]) -> Iterable[bytes]:
        if request.verb in REWRITING:
            return self._rewritten(request, model, message)
        least, body = self._min_confidence, b""
        if request.verb.startswith("REPORT"):
            reasons = explain(model, _start(message), read_as="mail")
            judgement = Judgement.of(reasons.prediction, least)
            if judgement.is_spam or request.verb == "REPORT":
                body = _report(judgement, reasons)
        else:
            judgement = judge_mail(model, _start(message), least)
        score = Score.of(judgement, least)
        if request.verb == "CHECK":
            return [request.reply(score.header)]
        if request.verb == "SYMBOLS":
            body = request.symbols(judgement.label)
        return [request.reply_above(len(body), score) + body]

    def _rewritten(self, request: Request, model: Model, message: IO[bytes]) -> Iterable[bytes]:
        """No failure is an error here, or spamc would deliver the mail with its forged headers."""
        headers, score = {}, Score()
        try:
            judgement = judge_mail(model, _start(message), self._min_confidence)
            score = Score.of(judgement, self._min_confidence)
            headers = headers_of(judgement) | {"X-Spam-Status": score.status}
        except Exception as error:
            self.log(f"a mail was not filtered: {in_words(error)}")
        if request.verb == "HEADERS":
            message.truncate(head_length(_start(message)) or message.seek(0, os.SEEK_END))

        def stamped() -> Iterator[bytes]:
            message.seek(0)
            return stamp(iter(partial(message.read, limits.MB), b""), headers, ALL_VERDICTS)

        return chain([request.reply_above(sum(map(len, stamped())), score)], stamped())

    def _tell(self, request: Request, message: IO[bytes]) -> bytes:
        if not self._allow_learn:
            raise Refusal("EX_NOPERM", "start nbcli serve with --allow-learn to use TELL")
        action, label = request.lesson()
        if action and self._models.correct(request.user, _start(message), label):
            return request.reply("DidSet: local" if action == "set" else "DidRemove: local")
        return request.reply()


def _start(message: IO[bytes]) -> bytes:
    """As much of a message as is ever judged."""
    message.seek(0)
    return message.read(limits.DOCUMENT_BYTES + 1)


def _report(judgement: Judgement, reasons: Explanation) -> bytes:
    """In plain ASCII, because Exim copies a report into a header."""
    leaning = f"leaning {judgement.leaning}, " if judgement.label != judgement.leaning else ""
    detail = reasons.doubt or f"{leaning}{judgement.confidence:.4f}"
    lines = [f"nbcli: {judgement.label} ({detail})"]
    for term in reasons.features:
        favoured, *_, other = sorted(reasons.rivals * 2, key=term.scores.__getitem__, reverse=True)
        margin = term.scores[favoured] - term.scores[other]
        lines.append(f"{margin:6.2f} for {favoured}: {term.field} {term.token[:60]}")
    return b"".join(line.encode("unicode_escape") + b"\n" for line in lines)
