"""Undoing the encodings that carry bytes through mail (RFC 2045, 2047 and 3676)."""

import binascii
import re
from contextlib import suppress
from itertools import islice

from nbcli import limits
from nbcli.decode.charset import declared_codec, decode_text
from nbcli.decode.excerpt import excerpt

_NOT_BASE64 = re.sub(rb"[A-Za-z0-9+/=]", b"", bytes(range(256)))
_FOOTER_BYTES = 4096
_FOOTER = re.compile(rb"=\s|\n(?=\r?\n|--|__)")
_CASE_CHANGE = re.compile(rb"[a-z][A-Z0-9]")
_SPACED_SOFT_BREAK = re.compile(rb"=[ \t]++(?=\r?\n)")
_UUENCODED_LINE = re.compile(rb"(?m)^[!-M][ -`]++(?=\r?$)")
_WORD = re.compile(r"=\?([^?\s*]++)[^?\s]*+\?([bqBQ])\?([^?]*+)\?=")
_WORDS = re.compile(rf"{_WORD.pattern}(?:\s*+{_WORD.pattern})*+")


def decode_transfer(body: memoryview, encoding: str) -> bytes:
    if encoding == "base64":
        footer = _footer(bytes(body[-_FOOTER_BYTES:]))
        digits = bytes(body[: len(body) - len(footer)]).translate(None, _NOT_BASE64)
        digits = excerpt(digits, limits.TEXT_BYTES)
        return _from_base64(digits) + (footer and b"\n" + footer)
    if encoding == "quoted-printable":
        encoded = excerpt(bytes(body), limits.TEXT_BYTES)
        return binascii.a2b_qp(_SPACED_SOFT_BREAK.sub(b"=", encoded, _most_lines(encoded)))
    if "uue" in encoding:
        lines = _UUENCODED_LINE.findall(excerpt(bytes(body), limits.MAIL_TEXT))
        with suppress(binascii.Error):
            return b"".join(map(binascii.a2b_uu, lines))
    return bytes(body)


def decode_words(header: str, codec: str | None) -> str:
    """`codec` is that of encoded words which name no known charset."""
    return _WORDS.sub(lambda run: _decode_run(run[0], codec), header)


def unflowed(text: str) -> str:
    """With format=flowed and delsp=yes, a space at the end of a line is no part of the text."""
    return re.sub(r" \n(?<!\n-- \n)>* ?", "", text)


def _most_lines(encoded: bytes) -> int:
    """More repairs than lines of the usual length would only take time."""
    return 100 + len(encoded) // 64


def _from_base64(encoded: bytes) -> bytes:
    """Padding may end each of several pieces."""
    pieces = encoded.replace(b"==", b"=").split(b"=", _most_lines(encoded))
    for number, piece in enumerate(pieces):
        try:
            pieces[number] = binascii.a2b_base64(piece + b"==")
        except binascii.Error:  # a last digit on its own is less than a byte
            pieces[number] = binascii.a2b_base64(piece + b"A==")[:-1]
    return b"".join(pieces)


def _footer(end: bytes) -> bytes:
    """The prose that a mailing list appends to base64, which changes case far more often."""
    for found in islice(_FOOTER.finditer(end), 8):
        digits = end[found.end() :].translate(None, _NOT_BASE64)
        if len(_CASE_CHANGE.findall(digits)) * 12 < len(digits) and not digits.endswith(b"="):
            return end[found.end() :]
    return b""


def _decode_run(run: str, codec: str | None) -> str:
    """A character may be split between two words of one charset."""
    pieces: list[tuple[str, bytearray]] = []
    for label, encoding, text in _WORD.findall(run):
        if not pieces or pieces[-1][0] != label.lower():
            pieces.append((label.lower(), bytearray()))
        encoded = text.encode(errors="replace")
        pieces[-1][1].extend(
            _from_base64(encoded) if encoding in "bB" else binascii.a2b_qp(encoded, header=True)
        )
    texts = [
        decode_text(bytes(data), declared_codec(label[:40]) or codec, is_mail=True)
        for label, data in pieces
    ]
    return "".join(texts).replace("\n", " ")
