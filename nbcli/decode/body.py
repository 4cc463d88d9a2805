"""Gathers what a mail reader shows of a mail's parts."""

import re
from collections import Counter
from collections.abc import Iterator

from nbcli import limits
from nbcli.decode.charset import codec_for, decode_text, is_utf8, meta_codec
from nbcli.decode.mime import Part
from nbcli.decode.shortening import shortened
from nbcli.decode.transfer import decode_transfer, decode_words, unflowed

_FORMS = {
    "text/html": "html",
    **dict.fromkeys(("application/xhtml+xml", "image/svg+xml"), "html"),
    **dict.fromkeys(("text/enriched", "text/richtext"), "tags"),
    **dict.fromkeys(("text/css", "text/javascript", "application/javascript"), ""),
}
_HTML_NAME = r"(?i)\.(?:[sx]?html?|svg)\Z"
_SIGNATURE = (
    rb"(?i)(?:\xef\xbb\xbf)?\s*+(?:(?P<rtf>\{\\rtf)|(?P<card>begin:v)|(?P<tags><\?xml)"
    rb"|(?P<html><(?:!doctype html|html|head|body|script|meta|div|svg|!--))"
    rb"|(?P<unread>GIF8|%PDF|%!|-----BEGIN (?!PGP SIGNED)))"
)
_CONTROL = rb"[\0-\x08\x0e-\x19]"
_SNIFFED_BYTES = 1024
_LETTER = re.compile(r"[^\W\u115f\u1160\u3164\uffa0]")  # Hangul's fillers are blank
_QUOTED_FROM = r"(?m)^>+From "


class Body:
    """The text, links and attachments of a mail. Parts of one form share the limits equally."""

    def __init__(self, root: Part, encoding: str | None, was_text: bool) -> None:
        """`was_text` says that the mail came as characters, whatever its parts declare."""
        self.texts: list[str] = []
        self.links: list[str] = []
        self.alts: list[str] = []
        self.attachments: list[str] = []
        self._codec: str | None = None  # of the first part that declares one, or needs one
        self._encoding, self._was_text = encoding, was_text
        self._sharing = Counter(_is_html(leaf) for leaf in _leaves(root)) if root.children else {}
        self._read(root)

    def _read(self, part: Part) -> None:
        if part.subject:
            self.texts.append(self.header_text(part.subject))
        if part.content_type == "multipart/alternative" and part.children:
            self._read_alternatives(part.children)
        elif part.content_type == "multipart/related" and part.children:
            self._read_related(part.children, part.parameters.get("start"))
        elif part.children:
            for child in part.children:
                self._read(child)
        else:
            self._read_leaf(part)

    def header_text(self, head: bytes) -> str:
        """Decode headers. Each is UTF-8 (RFC 6532) or, in older mail, in the body's charset."""
        codec = self._codec or self._encoding
        codec = None if (codec or "").startswith(("utf-16", "utf-32")) else codec
        if is_utf8(head):
            text = head.decode()
        else:
            headers = re.split(rb"\n(?![ \t])", head)
            others = b"\n".join([header for header in headers if not is_utf8(header)])
            other_codec = codec_for(others, codec, is_mail=True)
            text = "\n".join(
                [decode_text(line, "utf-8" if is_utf8(line) else other_codec) for line in headers]
            )
        return decode_words(text, codec) if "=?" in text else text

    def _read_alternatives(self, parts: list[Part]) -> None:
        """Readers prefer HTML, then plain text, and among equals the last (RFC 2046)."""
        for part in sorted(parts, key=_preference)[::-1]:
            if self._shows(part):
                return

    def _read_related(self, parts: list[Part], start: str | None) -> None:
        """The root is displayed, and the other parts only serve it (RFC 2387)."""
        root = next((part for part in parts if part.content_id == start), parts[0])
        is_shown = self._shows(root)
        for part in [part for part in parts if part is not root]:
            if part.is_attachment or not is_shown:
                self._read(part)
            else:
                for leaf in _leaves(part) if part.children else [part]:
                    self._read_leaf(leaf, leaf.is_attachment)

    def _shows(self, part: Part) -> bool:
        """Read a part, and return whether it had a word or an image."""
        texts, links = len(self.texts), len(self.links)
        self._read(part)
        return len(self.links) > links or any(map(_LETTER.search, self.texts[texts:]))

    def _read_leaf(self, part: Part, is_shown: bool = True) -> None:
        self._codec = self._codec or part.codec
        name = part.file_name(self._codec or "utf-8")
        is_text = part.content_type.startswith(("text/", "multipart/"))
        if name or part.is_attachment or not is_text:
            self.attachments.append(f"{part.content_type[:100]}\t{name[-200:]}")
            form = _sniffed_form(part, name)
        else:
            form = _FORMS.get(part.content_type, "plain")
            if form == "plain" and part.content_type != "text/plain":
                form = _sniffed_form(part, name) or form
        if form and is_shown:
            self._read_text(part, form)

    def _read_text(self, part: Part, form: str) -> None:
        data = decode_transfer(part.body, part.encoding)
        codec = part.codec or (meta_codec(data) if form == "html" else None)
        self._codec = self._codec or codec
        if self._was_text and not data.isascii() and part.body == data:
            codec = "utf-8"
        # Before it is cut, which may split a character.
        codec = codec or self._encoding or ("utf-8" if is_utf8(data) else None)
        sharing = self._sharing.get(_is_html(part), 1)
        if form == "html":
            from nbcli.decode.html.guards import shortened_html
            from nbcli.decode.html.page import read_page  # plain mail starts faster without it

            data = shortened_html(data, limits.HTML_BYTES // sharing, limits.MAIL_TAGS // sharing)
            text, links, alts = read_page(self._decode(data, codec), sharing)
            self.links += links
            self.alts += alts
        else:
            text = self._decode(shortened(data, limits.MAIL_TEXT // sharing), codec)
            text = text.replace("\r\n", "\n") if "\r" in text else text
            if form != "plain":
                from nbcli.decode.markup import PROSE_OF

                text = PROSE_OF[form](text)
            elif _deletes_spaces(part):
                text = unflowed(text)
        # Every mbox dialect quotes these lines differently, so no quoting may count.
        self.texts.append(re.sub(_QUOTED_FROM, "From ", text) if ">From " in text else text)

    def _decode(self, data: bytes, codec: str | None) -> str:
        if not codec:
            codec = codec_for(data, None, is_mail=True)
            self._codec = self._codec or codec
        return decode_text(data, codec, is_mail=True)


def _leaves(part: Part) -> Iterator[Part]:
    for child in part.children:
        yield from _leaves(child) if child.children else [child]


def _is_html(part: Part) -> bool:
    return part.content_type == "text/html"


def _preference(part: Part) -> tuple[bool, bool]:
    types = {leaf.content_type for leaf in (part, *_leaves(part)) if not leaf.is_attachment}
    return "text/html" in types, "text/plain" in types


def _deletes_spaces(part: Part) -> bool:
    get = part.parameters.get
    return get("format", "").lower() == "flowed" and get("delsp", "").lower() == "yes"


def _sniffed_form(part: Part, name: str) -> str:
    """Return an attachment's form by its name and content, whatever its type claims."""
    start = decode_transfer(part.body[:_SNIFFED_BYTES], part.encoding)
    if start.startswith((b"\xff\xfe", b"\xfe\xff")) or (part.codec or "").startswith("utf-16"):
        start = decode_text(start, part.codec).encode(errors="replace")
    form = "html" if re.search(_HTML_NAME, name) else _FORMS.get(part.content_type)
    if form is not None:
        return form
    is_other_file = part.is_attachment and name and not name.lower().endswith(".txt")
    if part.content_type == "text/plain" and not is_other_file:
        return "plain"  # the mail reader displays it itself
    if signature := re.match(_SIGNATURE, start):
        return "" if signature["unread"] else str(signature.lastgroup)
    if len(re.findall(_CONTROL, start)) > len(start) // 100:
        return ""
    return "tags" if part.content_type.endswith("xml") else "plain"
