"""Bytes to characters."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from nbcli import limits

# Where Python's codec of that name has less than the WHATWG Encoding Standard's decoder.
_SUPERSETS = {"gbk": "gb18030", "iso2022_jp": "iso2022_jp_ext"}
# Mail has these, though the web has given them up.
_MAIL_ONLY = ("utf-7", "iso-2022-kr", "hz-gb-2312", "utf-32")
_DOUBLE_BYTE = ("big5hkscs", "cp932", "cp949", "euc_jp", "gb18030")
_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF32_LE: "utf-32"}
_MARKS |= {codecs.BOM_UTF32_BE: "utf-32", codecs.BOM_UTF16_LE: "utf-16"}
_MARKS |= {codecs.BOM_UTF16_BE: "utf-16"}
_ANY_MARK = tuple(_MARKS)
_META = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<meta[\s/][^<>]*?charset\s*=[\s"']*+([\w.:-]+)""", re.I | re.S
)
_META_BYTES = 4096
_BEYOND_ASCII = re.compile(rb"[\x1b\x80-\xff].{0,40}[^\n]{0,2048}", re.DOTALL)
_CONTEXT_BYTES = 80
_MAIL_EVIDENCE_BYTES, _FILE_EVIDENCE_BYTES = 1024, 16384  # a detector's time grows with them

Detect = Callable[[bytes], str]


@lru_cache(256)
def declared_codec(label: str) -> str | None:
    """None if the label is unknown, or is the default, which says nothing of other bytes."""
    label = label.lower()
    if label in ("", "us-ascii"):
        return None
    if label == "utf-8" or label in _MAIL_ONLY:
        return label
    import webencodings  # type: ignore[import-untyped]

    found = webencodings.lookup(label)
    if not found or found.name in ("replacement", "x-user-defined"):
        return None
    name: str = found.codec_info.name
    return _SUPERSETS.get(name, name)


def meta_codec(html: bytes) -> str | None:
    for label in filter(None, _META.findall(html, 0, _META_BYTES)):
        if codec := declared_codec(label.decode()):
            return "utf-8" if codec.startswith("utf") else codec  # the tag was legible as ASCII
    return None


def is_utf8(data: bytes, is_whole: bool = True) -> bool:
    """ISO 2022 has only ASCII's bytes, and is known by its escapes."""
    if b"\x1b" in data and b"\x1b$" in data:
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


def detect_in_mail(data: bytes) -> str:
    """Firefox's detector, which knows the web's charsets and is many times quicker."""
    from chardetng_py import EncodingDetector  # type: ignore[import-untyped]

    detector = EncodingDetector()
    detector.feed(_evidence(data, _MAIL_EVIDENCE_BYTES), last=False)
    return declared_codec(detector.guess(tld=None, allow_utf8=False)) or "cp1252"


def detect_in_file(data: bytes) -> str:
    """chardet also knows those of DOS and the old Mac, in which spreadsheets are still saved."""
    import chardet

    evidence = _evidence(data, _FILE_EVIDENCE_BYTES)
    return chardet.detect(evidence, prefer_superset=True, compat_names=False)["encoding"] or "utf-8"


def codec_for(data: bytes, declared: str | None, detect: Detect = detect_in_file) -> str:
    """A byte order mark outranks a declaration, and only what has neither is detected."""
    if data.startswith(_ANY_MARK):
        return next(codec for mark, codec in _MARKS.items() if data.startswith(mark))
    return declared or ("utf-8" if is_utf8(data) else detect(data))


def decode_text(data: bytes, declared: str | None, detect: Detect = detect_in_file) -> str:
    codec = codec_for(data, declared, detect)
    text = data.decode(codec, _errors(codec))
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


def _evidence(data: bytes, most: int) -> bytes:
    """The surroundings of what is not ASCII. A few Czech rows would be lost among English ones."""
    evidence, end = b"", 0
    while len(evidence) <= most and (found := _BEYOND_ASCII.search(data, end)):
        evidence += data[max(found.start() - _CONTEXT_BYTES, end) : found.end()]
        end = found.end()
    return evidence


def _errors(codec: str) -> str:
    return "replace-pair" if codec in _DOUBLE_BYTE else "replace"


def _replace_pair(error: UnicodeError) -> tuple[str, int]:
    """As the standard says. Python drops only the lead byte, and garbles all that follows it."""
    assert isinstance(error, UnicodeDecodeError)
    pair = error.object[error.start : error.start + 2]
    return "\ufffd", error.start + (2 if 0x80 < pair[0] < 0xFF and pair[1:] >= b"\x80" else 1)


codecs.register_error("replace-pair", _replace_pair)
