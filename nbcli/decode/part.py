"""One readable part of a mail."""

import re
from typing import NamedTuple

_CHARSET = re.compile(r"""charset\*?\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)


class Part(NamedTuple):
    content: bytes
    charset: str | None
    is_html: bool = False


def declared_charset(declaration: str) -> str | None:
    found = _CHARSET.search(declaration)
    return found[1] if found else None


def is_text(content_type: str) -> bool:
    """A multipart without parts, and a type that is none, are shown as text."""
    return content_type.startswith(("text", "multipart")) or "/" not in content_type
