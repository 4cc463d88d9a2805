"""Sets up, isolates and ends the process that our executables run in."""

import gc
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn, TypeVar

from nbcli.errors import NbcliError, in_words

Result = TypeVar("Result")


def set_up() -> None:
    # BLAS would spend longer starting threads than we do on a message, and we bring workers.
    for library in ("OPENBLAS", "OMP", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    gc.set_threshold(200_000)  # we make few cycles; looking for them slows imports and batches


def leave(code: int) -> NoReturn:
    """Exit at once, with all output written. Tidying up takes a tenth of a short run."""
    os._exit(code)


def isolated(work: Callable[[], Result]) -> Result:
    """Return `work()` from a child process, so that however it fails, we get an NbcliError.

    A library may end its process from C, as OpenBLAS does when it is short of memory.
    """
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            with open(writing, "wb") as pipe:
                try:
                    pickle.dump((work(), None), pipe)
                except BaseException as error:
                    pickle.dump((None, in_words(error)), pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as answer:
        outcome = answer.read()
    with suppress(ChildProcessError):  # our own parent may have had SIGCHLD ignored
        os.waitpid(child, 0)
    if not outcome:
        raise NbcliError("the classifier died, perhaps for lack of memory or time")
    result: Result
    result, fault = pickle.loads(outcome)
    if fault is not None:
        raise NbcliError(fault)
    return result
