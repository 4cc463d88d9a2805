"""What modern mail is judged by: who vouches for it, where it points and what it carries."""

import re
from collections.abc import Iterable, Iterator

from nbcli.features.categories import category_name
from nbcli.features.occurrences import Occurrences, by_document
from nbcli.features.tokens import tokenize
from nbcli.features.view import View

_MOST = 200  # links or attachments of one mail, or results in one header
_HOST = re.compile(r"//(?<![^:\n]//)(?:[^\s/\\?#@<>\"]{0,300}@)*([\w.%-]{1,253})")
# Header values come in lower case, with _ for each space.
_ASIDE = re.compile(r'"(?:[^"\\]|\\.)*+"?|\((?:[^()]++|\([^()]*+\)?)*+\)?')  # quoted, or a comment
_RESULT = re.compile(r"(?:^|;)_*(spf|dkim|dmarc|arc)_*=_*([a-z]+)")
_ADDRESS_DOMAIN = re.compile(r"@([^\s_<>()@,;\"']+)")
_DOMAIN = re.compile(r"(?<![a-z0-9.-])(?:[a-z0-9-]+\.)+[a-z]{2,}(?![a-z0-9@-])")
_REGISTRIES = ("ac", "co", "com", "edu", "go", "gob", "gov", "ne", "net", "or", "org")
_LIST = re.compile(r"<([^<>]+)>")


def links(view: View) -> list[Occurrences]:
    """The hosts of links and images, and the domains that they lie in."""
    batch, found = view.batch, []
    for document, head in enumerate(batch.heads):
        urls = batch.links[document] if batch.links else ""
        text = f"{urls}\n{view.texts[document]}" if head else ""
        for host in set(_HOST.findall(text)[:_MOST]):
            host = host.lower().rstrip(".")
            found += [(document, host), (document, _parent(host))]
    return by_document(found)


def alt_text(view: View) -> list[Occurrences]:
    alts = view.batch.alts
    return [[tokenize(alts, textbook=False).first()]] if any(alts) else []


def attachments(view: View) -> list[Occurrences]:
    """Each one's type, its name, and the extension and words in that."""
    found = []
    for document, lines in enumerate(view.batch.attachments):
        for line in lines.split("\n")[:_MOST] if lines else ():
            kind, _, name = map(category_name, line.partition("\t"))
            stem, dot, extension = name.rpartition(".")
            words = re.findall(r"[^\W\d_]+", stem or name)
            own = [kind, name, dot and f"*.{extension}", *(f"*{word}*" for word in words)]
            found += [(document, feature) for feature in own if feature]
    return by_document(found)


def sender(view: View) -> list[Occurrences]:
    """The address's domain, and whether the name and the address for replies agree with it."""
    found, domains = [], {}
    for document, value in view.headers.values_of(b"from:"):
        name, domain = _name_and_domain(value)
        domains[document] = _parent(domain)
        claimed = {_parent(own) for own in _DOMAIN.findall(name)} - {domains[document]}
        found.append((document, f"address at {domain or 'no domain'}"))
        found += [(document, f"name claims {own}") for own in ["another domain"] if claimed]
        found += [(document, f"name claims {own}") for own in claimed]
    for document, value in view.headers.values_of(b"reply-to:"):
        if _parent(_name_and_domain(value)[1]) != domains.get(document):
            found.append((document, "replies go to another domain"))
    return by_document(found)


def authentication(view: View) -> list[Occurrences]:
    return by_document(list(_results(view.headers.values_of(b"authentication-results:"))))


def mailing_list(view: View) -> list[Occurrences]:
    """RFC 2919 has a list's identifier in angle brackets, after any description."""
    firsts = dict(reversed(view.headers.values_of(b"list-id:"))).items()
    return by_document([(own, (_LIST.findall(v) or [v.strip("_")])[-1]) for own, v in firsts])


def _results(headers: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """The receiver writes on top, under its own name (RFC 8601). A sender may forge the rest."""
    receivers: dict[int, str] = {}
    heard: set[tuple[int, str]] = set()
    for document, written in headers:
        value = _ASIDE.sub("", written)
        name = value.partition(";")[0].strip("_")
        if receivers.setdefault(document, name) == name:
            results = _RESULT.findall(value)[:_MOST]
            yield from ((document, f"{a}={b}") for a, b in results if (document, a) not in heard)
            heard.update((document, method) for method, _ in results)


def _name_and_domain(value: str) -> tuple[str, str]:
    """A mailbox is "name <address>" or "address (name)". A name may hold an address itself."""
    name, bracket, address = value.rpartition("<")
    if not bracket:
        address, _, name = value.partition("(")
    domain = _ADDRESS_DOMAIN.search(address)
    return name, domain[1] if domain else ""


def _parent(host: str) -> str:
    """The last two parts of a name, or three under the likes of co.uk. Numbers are all alike."""
    parts = host.split(".")
    if parts[-1].isdigit():
        return "a numeric address"
    is_national = len(parts) > 2 and len(parts[-1]) == 2 and parts[-2] in _REGISTRIES
    return ".".join(parts[-3 if is_national else -2 :])
