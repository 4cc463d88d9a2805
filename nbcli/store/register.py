"""The register is a cache from a file's identity to its digest, so that known mail is not read.

It lies beside the model, and can be deleted at any time. Whether the model holds a digest is asked
anew on each run.
"""

import os
from contextlib import suppress
from functools import cached_property

import msgspec

from nbcli.store.atomic import beside, replacing
from nbcli.version import __version__


class Register:
    def __init__(self, model_path: str, stamp: object) -> None:
        """`stamp` is whatever else a digest depends on."""
        self._model_path, self._stamp = model_path, ascii((__version__, stamp))

    def save(self, met: dict[bytes, int]) -> None:
        """Take note of what a run met. The caller holds the model's lock."""
        # A document that turns up under a new key has left its old one.
        found = set(met.values())
        digests = {key: digest for key, digest in self.digests.items() if digest not in found} | met
        if digests != self.digests:
            with suppress(OSError):
                target, owner = beside(self._model_path, "register"), os.stat(self._model_path)
                with replacing(target, self._model_path, owner) as file:
                    file.write(msgspec.msgpack.encode((self._stamp, digests)))

    @cached_property
    def digests(self) -> dict[bytes, int]:
        """Give the digest for the key of each source."""
        target = beside(self._model_path, "register")
        with suppress(OSError, msgspec.MsgspecError, UnicodeError):
            owners = os.stat(self._model_path).st_uid, os.geteuid()
            if os.path.isfile(target) and os.stat(target).st_uid in owners:
                with open(target, "rb") as file:
                    content = file.read()
                stamp, digests = msgspec.msgpack.decode(content, type=tuple[str, dict[bytes, int]])
                if stamp == self._stamp:
                    return digests
        return {}
