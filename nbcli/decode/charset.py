"""Bytes to characters."""

import codecs
from collections.abc import Callable, Iterable, Iterator

# Held to these, the detector does not take a lone "£" for a Greek letter.
_DETECTABLE = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251", "gb18030", "cp932", "cp949")

# Mail readers follow the WHATWG Encoding Standard, which reads these labels as supersets.
_SUPERSETS = {
    "us-ascii": "utf-8",
    "iso-8859-1": "cp1252",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc-kr": "cp949",
    "windows-874": "cp874",
    "iso-8859-8-i": "iso-8859-8",
    **dict.fromkeys(("idna", "punycode"), "utf-8"),  # codecs of Python's, and slow, but no charsets
}
_BYTE_ORDER_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


def decode_text(data: bytes, charset: str | None = None) -> str:
    """Decode with the declared charset (UTF-8 if none), or a detected one if that is unusable."""
    charset = charset or "utf-8"
    try:
        return data.decode(_SUPERSETS.get(charset.lower().strip("-_.: "), charset))
    except (LookupError, ValueError):
        return data.decode(_detect(data), "replace")


def as_utf8(
    blocks: Iterable[bytes], encoding: str | None, on_chosen: Callable[[str], object] | None = None
) -> Iterator[bytes]:
    """Re-encode a stream. Without `encoding`, its first block that is not ASCII decides.

    Before that block comes out, `on_chosen` is given the codec that would write such a file.
    """
    decoder = None
    for block in blocks:
        if decoder is None and (encoding or not block.isascii()):
            encoding = encoding or _detect(block)
            if encoding in ("utf-16", "utf-32") and not block.startswith(_BYTE_ORDER_MARKS):
                encoding += "-le"  # as Windows writes it
            decoder = codecs.getincrementaldecoder(encoding)("replace")
            if on_chosen:
                has_mark = block.startswith(codecs.BOM_UTF8)
                on_chosen("utf-8-sig" if has_mark else codecs.lookup(encoding).name)
        if decoder and block and encoding != "utf-8":
            block = decoder.decode(block).encode(errors="replace")
        yield block.replace(codecs.BOM_UTF8, b"") if b"\xef" in block else block


def _detect(data: bytes) -> str:
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_DETECTABLE)
    return found["encoding"] or "utf-8"
