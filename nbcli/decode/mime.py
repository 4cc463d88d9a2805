"""Finds a mail's parts as leniently as a mail reader does, in time linear in its size."""

import re
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from nbcli import limits
from nbcli.decode.charset import declared_codec, decode_text, is_utf8
from nbcli.decode.shortening import both_ends
from nbcli.decode.transfer import decode_transfer, decode_words

_HEADER_LINES = rb"(?:[!-9;-~]++[ \t]*+:.*+\n?(?:[ \t].*+\n?)*+)*+"
_MAIL_HEAD = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:>?From (?!\s*:).*+\n)*+(%s)" % _HEADER_LINES)
_PART_HEAD = re.compile(rb"(?:>?From .*+\n)?%s" % _HEADER_LINES)
_VALUE = rb"[ \t]*+:(.*+(?:\n[ \t].*+)*+)"
_CONTENT_HEADER = re.compile(rb"\n[Cc](?i:ontent-(type|transfer-encoding|disposition|id))" + _VALUE)
_SUBJECT = rb"\n(?i:subject)" + _VALUE
_MOST_CONTENT_HEADERS = 64
_LONGEST_VALUE = 4096
_COMMENT = r'("[^"]*+")|\([^()]*+\)'
_FIRST_WORD = re.compile(r"""[\s"']*+([\w.+-]*+(?:\s*+/\s*+[\w.+-]++)?)""", re.ASCII)
_PARAMETER = re.compile(r'[;\s]([\w*-]++)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"?|([^;\n]*+))')
_DELIMITER_END = re.compile(rb"(--)?[ \t\r]*+(?:\n|\Z)")
_REST_OF_LINE = re.compile(rb"().*+\n?")
_BLANK = re.compile(rb"\s*+")
_ATTACHED_MAIL = ("message/rfc822", "message/global", "message/news")
_MOST_DELIMITERS = 250_000
_LAST_DELIMITERS = 16


class Part(NamedTuple):
    content_type: str
    parameters: dict[str, str]
    encoding: str  # the transfer encoding
    is_attachment: bool
    body: memoryview
    children: "list[Part]"
    subject: bytes = b""  # of an attached mail
    content_id: str = ""

    @property
    def codec(self) -> str | None:
        label = self.parameters.get("charset", "")[:40].split()
        return declared_codec(label[0].strip("'\"")) if label else None

    @property
    def is_mail(self) -> bool:
        return self.content_type in _ATTACHED_MAIL or self.file_name().lower().endswith(".eml")

    def parameter(self, key: str) -> tuple[bytes, str | None]:
        """Return a parameter's bytes, from numbered pieces too, and any codec (RFC 2231)."""
        keys = [name for name in self.parameters if name.startswith(f"{key}*")] or [key]
        keys.sort(key=lambda name: (len(name.rstrip("*")), name))
        value = "".join([self.parameters.get(name, "") for name in keys]).encode("latin-1")
        if not keys[0].endswith("*"):
            return value, None
        from urllib.parse import unquote_to_bytes

        *declared, value = value.split(b"'", 2)
        label = declared[0][:40].decode("latin-1") if declared else ""
        return unquote_to_bytes(value), declared_codec(label)

    def file_name(self, codec: str = "utf-8") -> str:
        if "name" not in "".join(self.parameters):
            return ""
        for key in ("filename", "name"):
            name, name_codec = self.parameter(key)
            if name:
                codec = name_codec or ("utf-8" if is_utf8(name) else codec)
                return " ".join(decode_words(decode_text(name[-1024:], codec), codec).split())
        return ""


class MimeParser:
    """Parts are views of the one buffer. The counts that are left bound the work on a mail."""

    def __init__(self, opens_mail: bool = True) -> None:
        self._opens_mail = opens_mail
        self._parts_left, self._delimiters_left = limits.MIME_PARTS, _MOST_DELIMITERS

    def part(self, data: bytes, start: int, end: int, depth: int = 0, default: str = "") -> Part:
        """Return the part whose headers begin at `start`."""
        return self.part_with_head(data, start, _head_end(data, start, end), end, depth, default)

    def part_with_head(
        self, data: bytes, start: int, head_end: int, end: int, depth: int = 0, default: str = ""
    ) -> Part:
        subject = b""
        part, start = _read_head(data, start, head_end, end, default)
        while self._opens_mail and part.is_mail and self._delimiters_left > 0:
            if part.encoding in ("base64", "quoted-printable"):
                if depth >= limits.MIME_DEPTH or end - start > limits.HTML_BYTES:
                    break
                data = decode_transfer(part.body, part.encoding)
                start, end, depth = 0, len(data), depth + limits.MIME_DEPTH // 4
            self._delimiters_left -= 4
            head_end = _head_end(data, start, end)
            found = re.search(_SUBJECT, b"\n" + data[start:head_end])
            part, start = _read_head(data, start, head_end, end, "")
            subject = found[1][:1024] if found else subject
        if part.content_type.startswith("multipart/") and depth <= limits.MIME_DEPTH:
            # Each level reads the bytes again, so at last every line of dashes is a delimiter.
            is_last = depth == limits.MIME_DEPTH or depth * (end - start) > limits.DOCUMENT_BYTES
            boundary = b"" if is_last else part.parameter("boundary")[0].rstrip()
            spans = self._spans(data, start, end, boundary)
            spans = both_ends(spans, max(self._parts_left // 2, min(self._parts_left, 2)))
            self._parts_left -= len(spans)
            depth = depth + 1 if boundary else limits.MIME_DEPTH + 1
            inner = "message/rfc822" if part.content_type == "multipart/digest" else ""
            part.children.extend([self.part(data, *span, depth, inner) for span in spans])
            part = part if boundary else part._replace(content_type="multipart/mixed")
        return part._replace(subject=subject) if subject else part

    def _spans(self, data: bytes, start: int, end: int, boundary: bytes) -> list[tuple[int, int]]:
        """Return where each part that is not blank begins and ends."""
        spans: list[tuple[int, int]] = []
        delimiter, opened = b"\n--" + boundary, None
        line_end = _DELIMITER_END if boundary else _REST_OF_LINE
        for place in self._places(data, start - 1, end, delimiter):
            if line := line_end.match(data, place + len(delimiter), end):
                if opened is not None:
                    spans.append((opened, place))
                opened = None if line[1] else line.end()
                if line[1] and spans:
                    break
        if opened is not None:
            spans.append((opened, end))
        filled = [span for span in spans if span[0] < span[1] and not _BLANK.fullmatch(data, *span)]
        return filled or [(end, end)] * bool(spans)

    def _places(self, data: bytes, start: int, end: int, delimiter: bytes) -> list[int]:
        places: list[int] = []
        while self._delimiters_left > 0:
            if (found := data.find(delimiter, start, end)) < 0:
                return places
            places.append(found)
            start, self._delimiters_left = found + 1, self._delimiters_left - 1
        last: list[int] = []
        while len(last) < _LAST_DELIMITERS and (end := data.rfind(delimiter, start, end)) >= 0:
            last.append(end)
        return places + last[::-1]


def head_span(message: bytes) -> tuple[int, int]:
    """Return where a mail's header lines are, without any mbox envelope."""
    found = _MAIL_HEAD.match(message, 0, limits.DOCUMENT_BYTES)
    assert found  # the pattern matches the empty string
    return found.span(1) if found.start(1) < found.end(1) else (0, 0)


def _head_end(data: bytes, start: int, end: int) -> int:
    found = _PART_HEAD.match(data, start, end)
    return found.end() if found else start


def _read_head(data: bytes, start: int, head_end: int, end: int, default: str) -> tuple[Part, int]:
    """Return a part without its children, and where its body starts."""
    words: dict[bytes, str] = {}
    parameters: dict[str, str] = {}
    headers = _CONTENT_HEADER.finditer(b"\n" + data[start:head_end])
    for header in islice(headers, _MOST_CONTENT_HEADERS):
        if (name := header[1].lower()) == b"id":
            words[name] = header[2][:_LONGEST_VALUE].strip().decode("latin-1")
        elif name not in words:
            words[name], header_parameters = _split_value(both_ends(header[2], _LONGEST_VALUE))
            parameters |= header_parameters
    content_type = words.get(b"type", default)
    body = head_end + data.startswith(b"\n", head_end) + 2 * data.startswith(b"\r\n", head_end)
    part = Part(
        content_type if "/" in content_type else "text/plain",
        parameters,
        words.get(b"transfer-encoding", ""),
        words.get(b"disposition") == "attachment",
        memoryview(data)[body:end],
        [],
        content_id=words.get(b"id", ""),
    )
    return part, body


@lru_cache(256)
def _split_value(header: bytes) -> tuple[str, dict[str, str]]:
    """Return the first word and the parameters. Latin-1 keeps their bytes for later."""
    value = header.replace(b"\r", b"").decode("latin-1")
    word = _FIRST_WORD.match(re.sub(_COMMENT, r"\1", value) if "(" in value else value)
    assert word  # the pattern matches the empty string
    parameters: dict[str, str] = {}
    for name, quoted, bare in _PARAMETER.findall(value):
        written = quoted.replace("\n", "").replace('\\"', '"') or bare.partition(" (")[0].strip()
        parameters.setdefault(name.lower(), written)
    return "".join(word[1].lower().split()), parameters
