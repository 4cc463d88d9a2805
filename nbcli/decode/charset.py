"""Turns bytes into characters, by the charset that they declare or else by a detector."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from nbcli import limits

# Where Python's codec of that name has less than the WHATWG Encoding Standard's decoder.
_SUPERSETS = {"gbk": "gb18030", "iso2022_jp": "iso2022_jp_ext"}
_NO_CHARSETS = ("ascii", "charmap", "idna", "punycode", "raw-unicode-escape", "unicode-escape")
_EBCDIC = ("cp037", "cp273", "cp424", "cp500", "cp875", "cp1026", "cp1140")
# Files are also saved in the charsets of DOS and the old Mac, but mail is not sent in them.
_MAIL_CHARSETS = """cp874 cp932 cp949 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 big5
    euc-jp gb18030 iso-2022-jp iso2022-jp-ext iso-2022-kr iso-8859-2 iso-8859-5 iso-8859-7
    koi8-r koi8-u utf-8"""
_DOUBLE_BYTE = ("big5hkscs", "cp932", "cp949", "euc_jp", "gb18030")
_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF32_LE: "utf-32"}
_MARKS |= {codecs.BOM_UTF32_BE: "utf-32", codecs.BOM_UTF16_LE: "utf-16"}
_MARKS |= {codecs.BOM_UTF16_BE: "utf-16"}
_ANY_MARK = tuple(_MARKS)
_META = rb"""(?is)<!--.*?(?:-->|\Z)|<meta[\s/][^<>]*?charset\s*=[\s"']*+([\w.:-]+)"""
_META_BYTES = 4096
# In Windows-1252: "£©®°€™…”" before no letter, "‘“•–—" after none, an apostrophe, a hard space.
_WESTERN_SIGN = (
    rb"[\xa3\xa9\xae\xb0\x80\x99\x85\x94\x92](?![A-Za-z])|(?<![A-Za-z])[\x91\x93\x95-\x97\xa0]"
    rb"|\x92(?=(?:[dmst]|ll|re|ve)\b)"
)
_BEYOND_ASCII = rb"(?s)[\x1b\x80-\xff].{0,40}[^\n]{0,2048}"
_CONTEXT_BYTES = 80
_MAIL_EVIDENCE_BYTES, _FILE_EVIDENCE_BYTES = 1024, 16384  # the detector's time grows with them


@lru_cache(256)
def declared_codec(label: str) -> str | None:
    """Return a label's codec, or None if it is unknown or ASCII, which rules out no other bytes."""
    label = label.lower()
    if label in ("", "us-ascii"):
        return None
    if label == "utf-8":
        return label
    import webencodings  # type: ignore[import-untyped]

    found = webencodings.lookup(label)
    if found and found.name not in ("replacement", "x-user-defined"):
        name: str = found.codec_info.name
        return _SUPERSETS.get(name, name)
    try:
        b"text".decode(label, "replace")  # this refuses codecs that make no text, such as "hex"
    except (LookupError, ValueError):
        return None
    name = codecs.lookup(label).name
    return None if name in _NO_CHARSETS else _SUPERSETS.get(name, name)


def meta_codec(html: bytes) -> str | None:
    """Return the codec that a page declares in a <meta> tag, if it does."""
    for label in filter(None, re.findall(_META, html[:_META_BYTES])):
        if codec := declared_codec(label.decode()):
            return "utf-8" if codec.startswith("utf") else codec  # the tag was legible as ASCII
    return None


def is_utf8(data: bytes, is_whole: bool = True) -> bool:
    """Return whether bytes are UTF-8. If not `is_whole`, they may end within a character."""
    if b"\x1b" in data and b"\x1b$" in data:  # ISO 2022 has only ASCII's bytes
        return False
    if data.isascii():
        return True
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for start in range(0, len(data), limits.MB):  # as text, it may be four times as large
            decoder.decode(data[start : start + limits.MB])
        decoder.decode(b"", final=is_whole)
    except UnicodeDecodeError:
        return False
    return True


def codec_for(data: bytes, declared: str | None, *, is_mail: bool = False) -> str:
    """Return the codec by a byte order mark, else by the declaration, else by the content."""
    if data.startswith(_ANY_MARK):
        return next(codec for mark, codec in _MARKS.items() if data.startswith(mark))
    if declared and not (declared in _EBCDIC and b" " in data):  # or a false label would hide text
        return declared
    return "utf-8" if is_utf8(data) else _detected_codec(data, is_mail)


def decode_text(data: bytes, declared: str | None, *, is_mail: bool = False) -> str:
    codec = codec_for(data, declared, is_mail=is_mail)
    try:
        text = data.decode(codec, _errors(codec))
    except RuntimeError:  # how iso2022_jp_2 reports some bad escapes
        return data.decode("iso2022_jp_ext", "replace")
    return text.encode(errors="replace").decode() if codec == "utf-7" else text  # lone surrogates


def as_utf8(
    blocks: Iterable[bytes], encoding: str | None, on_chosen: Callable[[str], object] | None = None
) -> Iterator[bytes]:
    """Re-encode a stream. Without `encoding`, its first block that is not ASCII decides.

    Before that block comes out, `on_chosen` is given the codec that would write such a file.
    """
    decoder = None
    for block in blocks:
        if decoder is None and block and (encoding or not (block.isascii() and is_utf8(block))):
            encoding = encoding or ("utf-8" if is_utf8(block, is_whole=False) else None)
            encoding = codecs.lookup(codec_for(block, encoding)).name
            if encoding in ("utf-16", "utf-32") and not block.startswith(_ANY_MARK):
                encoding += "-le"  # as Windows writes it
            decoder = codecs.getincrementaldecoder(encoding)(_errors(encoding))
            if on_chosen:
                on_chosen(encoding)
        if decoder and block and encoding not in ("utf-8", "utf-8-sig"):
            block = decoder.decode(block).encode(errors="replace")
        yield block.replace(codecs.BOM_UTF8, b"") if b"\xef" in block else block


def _detected_codec(data: bytes, is_mail: bool) -> str:
    evidence = _evidence(data, _MAIL_EVIDENCE_BYTES if is_mail else _FILE_EVIDENCE_BYTES)
    # The detector goes by letters. It would take a lone "£" for the "ú" of DOS or a Polish "Ł".
    if b"\x1b" not in evidence and re.sub(_WESTERN_SIGN, b"", evidence).isascii():
        return "cp1252"
    import chardet

    candidates = _MAIL_CHARSETS.split() if is_mail else None
    found = chardet.detect(
        evidence, prefer_superset=True, compat_names=False, include_encodings=candidates
    )
    return found["encoding"] or ("cp1252" if is_mail else "utf-8")


def _evidence(data: bytes, most: int) -> bytes:
    """Return the surroundings of what is not ASCII, lest a few Czech rows be lost among English."""
    evidence, end = b"", 0
    while len(evidence) <= most and (found := re.compile(_BEYOND_ASCII).search(data, end)):
        evidence += data[max(found.start() - _CONTEXT_BYTES, end) : found.end()]
        end = found.end()
    return evidence


def _errors(codec: str) -> str:
    return "replace-pair" if codec in _DOUBLE_BYTE else "replace"


def _replace_pair(error: UnicodeError) -> tuple[str, int]:
    """Replace both bytes, by the standard. Python drops only the first, and garbles the rest."""
    assert isinstance(error, UnicodeDecodeError)
    pair = error.object[error.start : error.start + 2]
    return "\ufffd", error.start + (2 if 0x80 < pair[0] < 0xFF and pair[1:] >= b"\x80" else 1)


codecs.register_error("replace-pair", _replace_pair)
