"""What modern mail is judged by: who vouches for it, where it points and what it carries."""

import re
from functools import lru_cache

from nbcli.features.categories import category_name
from nbcli.features.occurrences import Occurrences, Spelled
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


def links(view: View) -> Spelled:
    """Find the hosts of links and images, and the domains that they lie in."""
    batch, found = view.batch, []
    for document, head in enumerate(batch.heads):
        urls = batch.links[document] if batch.links else ""
        text = f"{urls}\n{view.texts[document]}" if head else ""
        for host in set(_HOST.findall(text)[:_MOST]):
            host = host.lower().rstrip(".")
            found += [(document, host), (document, _parent(host))]
    return Spelled(found)


def alt_text(view: View) -> list[Occurrences]:
    return [[view.alt_tokens.first()]] if any(view.batch.alts) else []


def attachments(view: View) -> Spelled:
    """Find each attachment's type, its name, and the extension and words in that."""
    found = []
    for document, lines in enumerate(view.batch.attachments):
        for line in lines.split("\n")[:_MOST] if lines else ():
            kind, _, name = map(category_name, line.partition("\t"))
            stem, dot, extension = name.rpartition(".")
            words = re.findall(r"[^\W\d_]+", stem or name)
            features = [kind, name, dot and f"*.{extension}", *(f"*{word}*" for word in words)]
            found += [(document, feature) for feature in features if feature]
    return Spelled(found)


def sender(view: View, *, with_domain: bool = False) -> Spelled:
    """Find whether the sender's name and the address for replies agree with the address."""
    found, domains = [], {}
    for document, value in view.headers.values_of(b"from:"):
        name, domain = _name_and_domain(value)
        domains[document] = _parent(domain)
        if with_domain or not domain:
            found.append((document, f"address at {domain or 'no domain'}"))
        if claimed := set(map(_parent, _DOMAIN.findall(name))) - {domains[document]}:
            found += [(document, f"name claims {other}") for other in ("another domain", *claimed)]
    for document, value in view.headers.values_of(b"reply-to:"):
        if _parent(_name_and_domain(value)[1]) != domains.get(document):
            found.append((document, "replies go to another domain"))
    return Spelled(found)


def authentication(view: View, *, several_hosts: bool = True) -> Spelled:
    """Find the first result of each method that the receiver wrote.

    The receiver writes on top, under its own name (RFC 8601), and a sender may forge the rest.
    One that writes a header for each method may use several hosts of its domain. Those count only
    down to the next Received line, because the receiver may not remove forgeries of them.
    """
    headers, name = view.headers, b"authentication-results:"
    if not (values := headers.values_of(name)):
        return Spelled([])
    hops = headers.named(b"received:").searchsorted(headers.named(name)).tolist()
    receivers: dict[int, tuple[str, int | None]] = {}
    heard: set[tuple[int, str]] = set()
    found = []
    for (document, written), hop in zip(values, hops, strict=True):
        value = _ASIDE.sub("", written)
        host, results = value.partition(";")[0].strip("_"), _RESULT.findall(value)[:_MOST]
        methods = {(document, method) for method, _ in results}
        is_split = several_hosts and len(methods) <= 1
        receiver, shared_hop = receivers.setdefault(document, (host, hop if is_split else None))
        if host == receiver or (hop == shared_hop and _parent(host) == _parent(receiver)):
            found += [
                (document, f"{method}={result}")
                for method, result in results
                if (document, method) not in heard
            ]
            heard |= methods
    return Spelled(found)


def mailing_list(view: View) -> Spelled:
    """RFC 2919 has a list's identifier in angle brackets, after any description."""
    firsts = dict(reversed(view.headers.values_of(b"list-id:"))).items()
    return Spelled(
        [(document, (_LIST.findall(value) or [value.strip("_")])[-1]) for document, value in firsts]
    )


def _name_and_domain(value: str) -> tuple[str, str]:
    """A mailbox is "name <address>" or "address (name)". A name may hold an address itself."""
    name, bracket, address = value.rpartition("<")
    if not bracket:
        address, _, name = value.partition("(")
    domain = _ADDRESS_DOMAIN.search(address)
    return name, domain[1] if domain else ""


@lru_cache(maxsize=4096)
def _parent(host: str) -> str:
    """Return a name's last two parts, or three under the likes of co.uk. Numbers are all alike."""
    parts = host.split(".")
    if parts[-1].isdigit():
        return "a numeric address"
    is_national = len(parts) > 2 and len(parts[-1]) == 2 and parts[-2] in _REGISTRIES
    return ".".join(parts[-3 if is_national else -2 :])
