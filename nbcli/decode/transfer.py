"""Undoes the encodings that carry bytes through mail (RFC 2045, 2047 and 3676)."""

import binascii
import re
from contextlib import suppress
from itertools import islice

from nbcli import limits
from nbcli.decode.charset import declared_codec, decode_text
from nbcli.decode.shortening import shortened

_NOT_BASE64 = bytes(byte for byte in range(256) if not (bytes([byte]).isalnum() or byte in b"+/="))
_FOOTER_BYTES = 4096
_FOOTER = rb"=\s|\n(?=\r?\n|--|__)"
_CASE_CHANGE = rb"[a-z][A-Z0-9]"
_SPACED_SOFT_BREAK = rb"=[ \t]++(?=\r?\n)"
_UUENCODED_LINE = rb"(?m)^[!-M][ -`]++(?=\r?$)"
_WORD = r"=\?([^?\s*]++)[^?\s]*+\?([bqBQ])\?([^?]*+)\?="
_WORDS = rf"{_WORD}(?:\s*+{_WORD})*+"


def decode_transfer(body: memoryview, encoding: str) -> bytes:
    if encoding == "base64":
        footer = _footer(bytes(body[-_FOOTER_BYTES:]))
        digits = bytes(body[: len(body) - len(footer)]).translate(None, _NOT_BASE64)
        digits = shortened(digits, limits.TEXT_BYTES)
        return _from_base64(digits) + (footer and b"\n" + footer)
    if encoding == "quoted-printable":
        encoded = shortened(bytes(body), limits.TEXT_BYTES)
        repaired = re.sub(_SPACED_SOFT_BREAK, b"=", encoded, count=_most_lines(encoded))
        return binascii.a2b_qp(repaired)
    if "uue" in encoding:
        lines = re.findall(_UUENCODED_LINE, shortened(bytes(body), limits.MAIL_TEXT))
        with suppress(binascii.Error):
            return b"".join(map(binascii.a2b_uu, lines))
    return bytes(body)


def decode_words(header: str, codec: str | None) -> str:
    """Decode a header's encoded words. `codec` is for those which name no known charset."""
    return re.sub(_WORDS, lambda run: _decode_run(run[0], codec), header)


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
    """Return the prose that a mailing list appended to base64, which changes case more often."""
    for found in islice(re.finditer(_FOOTER, end), 8):
        digits = end[found.end() :].translate(None, _NOT_BASE64)
        if len(re.findall(_CASE_CHANGE, digits)) * 12 < len(digits) and not digits.endswith(b"="):
            return end[found.end() :]
    return b""


def _decode_run(run: str, codec: str | None) -> str:
    """A character may be split between two words of one charset."""
    pieces: list[tuple[str, bytearray]] = []
    for label, encoding, text in re.findall(_WORD, run):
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
