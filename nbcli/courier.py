"""Tasks for somebody else's executor, whose workers are each sent the function just once."""

import os
import pickle
import sys
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from nbcli.errors import NbcliError
from nbcli.pool import Send, Work

# Dask's executor may garble or never give the result of a worker that dies just after making it.
_RETRIES = 2
_PATIENCE = 30.0  # seconds without any answer, at first

_MOST_HELD = 4  # functions, by a worker that outlives them
_held: dict[bytes, Work] = {}
_unpickling = threading.Lock()


class _Worker(NamedTuple):
    """How one answers when it lacks the function."""

    machine: str
    process: int
    dask_address: str | None


@dataclass
class _Errand:
    task: bytes
    serial: int = 0  # of its latest submission
    brings_to: _Worker | None = None
    failures: int = 0
    answer: Future[Any] | None = None


class Courier:
    """Tasks carry a token for the function. When a worker lacks it, one task goes again with the
    function itself. A pool is likely to give that to the same worker, which is idle. Dask is told.
    """

    def __init__(self, work: Work, executor: Executor) -> None:
        self._executor, self._payload = executor, pickle.dumps(work, pickle.HIGHEST_PROTOCOL)
        self._token, self._serials, self._patience = os.urandom(16), count(), _PATIENCE
        self._under_way: dict[Future[Any], _Errand] = {}
        self._put_off: list[_Errand] = []  # until a delivery is made
        self._supplied: dict[_Worker, int] = {}  # since which serial

    def __enter__(self) -> Send:
        return self._send

    def __exit__(self, *_: object) -> None:
        self._call_back()

    def _send(self, task: object) -> Callable[[], Any]:
        errand = _Errand(pickle.dumps(task))
        self._submit(errand)
        return partial(self._receive, errand)

    def _submit(self, errand: _Errand, brings_to: _Worker | None = None) -> None:
        errand.brings_to, errand.serial = brings_to, next(self._serials)
        # Without the serial, Dask would take a repeated call for the same one.
        arguments = self._token, self._payload if brings_to else None, errand.task, errand.serial
        aim: dict[str, Any] = {}
        if brings_to and brings_to.dask_address:
            aim = {"workers": [brings_to.dask_address], "allow_other_workers": True, "pure": False}
        self._under_way[self._executor.submit(_call, *arguments, **aim)] = errand

    def _receive(self, errand: _Errand) -> Any:
        while errand.answer is None:
            done = wait(self._under_way, self._patience, FIRST_COMPLETED).done
            for future in done:
                self._settle(future)
            if not done:
                self._patience *= 2
                for unanswered in self._call_back():
                    self._submit(unanswered)
        return errand.answer.result()

    def _settle(self, future: Future[Any]) -> None:
        errand, error = self._under_way.pop(future), future.exception()
        if errand.brings_to:
            self._supplied[errand.brings_to] = next(self._serials)
            while self._put_off:
                self._submit(self._put_off.pop(0))
        if error and not isinstance(error, NbcliError | OSError) and errand.failures < _RETRIES:
            errand.failures += 1
            self._submit(errand)
        elif error or not isinstance(lacking := future.result(), _Worker):
            errand.answer = future
        elif any(other.brings_to == lacking for other in self._under_way.values()):
            self._put_off.append(errand)
        else:
            is_stale = errand.serial < self._supplied.get(lacking, 0)
            self._submit(errand, None if is_stale else lacking)

    def _call_back(self) -> list[_Errand]:
        for future in self._under_way:
            future.cancel()
        errands = [*self._under_way.values(), *self._put_off]
        self._under_way, self._put_off = {}, []
        return errands


def _call(token: bytes, payload: bytes | None, task: bytes, _serial: int, **_aim: object) -> Any:
    with _unpickling:
        work = _held.pop(token, None) or (pickle.loads(payload) if payload else None)
        if work is None:
            return _Worker(os.uname().nodename, os.getpid(), _dask_address())
        _held[token] = work
        if len(_held) > _MOST_HELD:
            del _held[next(iter(_held))]
    return work(pickle.loads(task))


def _dask_address() -> str | None:
    with suppress(KeyError, ValueError):  # Dask is not loaded, or this is no worker of its
        return str(sys.modules["distributed"].get_worker().address)
    return None
