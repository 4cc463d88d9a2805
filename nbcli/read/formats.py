"""What kind of file this is shows in its name and its first bytes."""

import codecs
import os
import re
from collections.abc import Sequence

from nbcli.decode.document import starts_as_mail
from nbcli.errors import InputError
from nbcli.read.mailboxes import starts_as_mbox
from nbcli.settings import LABEL_NAMES, column_key

LABEL_PREFIX = "__label__"  # as fastText writes a line's label
WIDE_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

_MAIL_FILE = re.compile(rb"[^\s:]+(?:\.emlx?|:2,[A-Za-z]*)")
_LONGEST_HEADER = 1 << 16
_BY_SUFFIX = {
    "csv": "csv",
    "tsv": "tsv",
    "tab": "tsv",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "json": "json",
    "eml": "mail",
    "emlx": "emlx",
    "html": "html",
    "htm": "html",
}
_WORKBOOKS = ("xlsx", "xlsm", "xlsb", "xls", "ods")
_CONTAINERS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # zip, and Office's before it
_IN_WORKBOOK = rb"xl/work(?:book|sheets)|opendocument\.spreadsheet|W\0o\0r\0k\0b\0o\0o\0k\0"
_MARKUP = rb"(?i)[\xef\xbb\xbf\xfe\xff\s]*(?:<[a-z!?]|MIME-Version:)"
_JSON_ARRAY = rb"(?:\xef\xbb\xbf)?\s*\[\s*(?:\{|\]\s*$)"
_JSON_LINES = rb"\s*\{.*\}\s*\n\s*\{"
_UNSUPPORTED = {
    rb"%PDF-": "PDF is not supported; convert it to text first, as with pdftotext",
    rb"PK\x03\x04": "Word and zip files are not supported; save as text, or unzip",
    rb"\xd0\xcf\x11\xe0": ("Word and Outlook .msg files are not supported; save as text or .eml"),
    rb"!BDN": "Outlook .pst files are not supported; convert to mbox first, as with readpst",
    rb"\{\\rtf": "RTF is not supported; save it as text",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP": "an image, not a document",
    rb'\{\s*"format": ?"nbcli"': "an nbcli model, not a document",
}
_SIGNATURES = re.compile(b"|".join(b"(%s)" % signature for signature in _UNSUPPORTED), re.DOTALL)


def why_unreadable(start: bytes) -> str | None:
    if signature := _SIGNATURES.match(start):
        return list(_UNSUPPORTED.values())[(signature.lastindex or 1) - 1]
    if start.find(b"\0", 0, 1024) >= 0 and _is_binary(start[:1024]) and not starts_as_mail(start):
        return "binary data, not a document (if it is UTF-16 text, give --encoding)"
    return None


def lists_files(start: bytes) -> bool:
    """Say whether this is what find, ls or notmuch prints."""
    start = start[:_LONGEST_HEADER].removeprefix(codecs.BOM_UTF8)
    *lines, _ = re.split(rb"\0|\r?\n", start + b"\n", maxsplit=10)
    paths = list(filter(None, lines))
    if paths and all(map(_MAIL_FILE.fullmatch, paths)):  # even from another folder
        return True
    return all(map(os.path.lexists, paths)) and any(
        b"/" in path or os.path.isfile(path) for path in paths
    )


def binary_table(suffix: str, start: bytes, named: bool) -> str | None:
    """Return the kind of such a table. A `named` file that only claims to be one is damaged."""
    if start.startswith(b"PAR1\x15") or (suffix == "parquet" and start and named):
        return "parquet"
    if start.startswith(_CONTAINERS):
        has_sheets = suffix in _WORKBOOKS or (not suffix and re.search(_IN_WORKBOOK, start))
        return "workbook" if has_sheets else None
    if suffix in _WORKBOOKS and re.match(_MARKUP, start[:1024].replace(b"\0", b"")):
        raise InputError(
            "it is a web page or XML under the name of a workbook; "
            "open it in a spreadsheet, and save it as .xlsx or .csv"
        )
    # Many programs export delimited text under the name .xls.
    return "workbook" if suffix in _WORKBOOKS and suffix != "xls" and start and named else None


def guess_format(suffix: str, start: bytes) -> str:
    """Return one of `ReadAs`, "emlx", "html", or "auto" for a mail or a text."""
    known = _BY_SUFFIX.get(suffix, "auto")
    if suffix in (*_WORKBOOKS, "parquet"):
        return "tsv"
    if (
        known == "json"
        and start
        and not (re.match(_JSON_ARRAY, start) or re.match(_JSON_LINES, start))
    ):
        return "auto"
    return "mbox" if known in ("auto", "mail") and starts_as_mbox(start) else known


def guess_records(
    start: bytes, columns: Sequence[str] | None, labelled: bool = False
) -> str | None:
    """Return the format of a table whose file has no telling name.

    Given `columns`, it is a table only if its first line names some of them or, if it must be
    `labelled`, names a label column.
    """
    if starts_as_mail(start):
        return None
    line = start[:_LONGEST_HEADER].partition(b"\n")[0].decode(errors="replace").lstrip("\ufeff")
    if is_array := re.match(_JSON_ARRAY, start):
        line = start[:_LONGEST_HEADER].decode(errors="replace").replace("\n", "")
    form = "json" if is_array or line.startswith("{") else "tsv" if "\t" in line else "csv"
    cells = {column_key(cell.strip(' "\r')) for cell in re.split(r'[,;\t{]|":', line)}
    if columns is None or (labelled and len(cells) > 1 and cells & LABEL_NAMES):
        return form
    keys = set(map(column_key, columns))
    has_rows = b"\n" in start.rstrip() or len(cells) > 1
    may_be_prose = form == "csv" and re.search("[,;] ", line)
    is_named = len(cells & keys) >= (2 if may_be_prose else 1)
    return form if has_rows and is_named else None


def _is_binary(start: bytes) -> bool:
    """An export may leave a stray NUL in text, but not many."""
    return len(re.findall(rb"[\0-\x08\x0e-\x1a]", start)) > max(len(start) // 32, 1)
