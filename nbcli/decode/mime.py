"""The readable parts of a mail's body."""

from collections.abc import Iterator

from fast_mail_parser import MimeStructureError, ParseError, PyLazyMimePart, parse_email_tree

from nbcli import limits
from nbcli.decode.guards import check_mime
from nbcli.decode.part import Part, declared_charset, is_text
from nbcli.errors import LimitError


def text_parts(message: bytes) -> list[Part]:
    """Every part that a mail reader shows as text, attached messages included."""
    check_mime(message)
    try:
        try:
            return list(_strict_parts(parse_email_tree(message, mode="lazy")))
        except MimeStructureError:
            raise
        except ParseError:
            # A mail reader shows broken mail too, and so does the standard library.
            from nbcli.decode.broken import lenient_parts

            return list(lenient_parts(message))
    except (MimeStructureError, RecursionError):
        raise LimitError(
            f"its MIME parts are nested over {limits.MIME_DEPTH} deep; leave it out"
        ) from None


def _strict_parts(part: PyLazyMimePart) -> Iterator[Part]:
    if children := part.children:
        if part.is_message:
            yield Part(_header(children[0], "subject").encode(), "utf-8")
        for child in children:
            yield from _strict_parts(child)
    elif part.content_type == "message/global":
        raise ParseError("an attached message that only the standard library opens")
    elif is_text(part.content_type):
        if part.content is None:
            raise ParseError("a multipart whose boundary is missing")
        if not part.content.strip() and [""] in part.headers.values():
            raise ParseError("text taken for headers, as no blank line comes before it")
        charset = declared_charset(_header(part, "content-type"))
        yield Part(part.content, charset, part.content_type == "text/html")


def _header(part: PyLazyMimePart, name: str) -> str:
    for written, values in part.headers.items():
        if written.lower() == name:
            return values[0]
    return ""
