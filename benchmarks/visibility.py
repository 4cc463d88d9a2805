"""Compares the words that nbcli reads in HTML with those that headless Chromium paints.

The pages name real spam hosts. The browser runs in a network namespace with no way out, with the
pages' scripts off and every request refused. A word is painted if taking away all text changes
the pixels where it lies, so the reference shares no rule with nbcli.
"""

import base64
import email
import io
import json
import random
import re
import subprocess
import tempfile
from collections import Counter
from contextlib import contextmanager

import numpy as np

from benchmarks import harness
from nbcli.decode.charset import declared_codec, decode_text, meta_codec
from nbcli.decode.document import read_document
from tests.decode.hidings import HIDDEN, SHOWN

WIDTH, HEIGHT, TALLEST = 800, 600, 12_000
LEAST_CHANGE, LEAST_HEIGHT = 24, 4  # of 255 in brightness; pixels
WORD = re.compile(r"[^\W_]+")

# Each run of letters, with its boxes. A word that is clipped away may lie over another.
FIND_WORDS = r"""(() => {
  const found = [], walker = document.createTreeWalker(document, NodeFilter.SHOW_TEXT);
  const isClipped = element => element && (isClipped(element.parentElement)
    || (element.clientHeight == 0 && getComputedStyle(element).overflowY == "hidden"
        && getComputedStyle(element).display != "inline"));
  while (walker.nextNode()) {
    const node = walker.currentNode, range = new Range();
    if (isClipped(node.parentElement)) continue;
    for (const word of node.data.matchAll(/[\p{L}\p{N}]+/gu)) {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      const boxes = [...range.getClientRects()].map(r => [r.left, r.top, r.right, r.bottom]);
      found.push([word[0], boxes]);
    }
  }
  return found;
})()"""
ERASE_TEXT = """(() => {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`*, ::before, ::after { -webkit-text-fill-color: transparent !important;
    text-shadow: none !important; background-clip: border-box !important }`);
  document.adoptedStyleSheets = [sheet];
})()"""

STYLES = [
    *("display:none", "display:block", "visibility:hidden", "visibility:visible", "opacity:0"),
    *(
        "opacity:.8",
        "font-size:0",
        "font-size:1px",
        "font-size:14px",
        "font-size:120%",
        "color:red",
    ),
    *("color:#fff", "color:#000", "color:transparent", "color:inherit", "background:#000"),
    *("background:white", "background:red", "position:absolute;left:-9999px", "margin:4px"),
    *("max-height:0;overflow:hidden", "transform:scale(0)", "font:12px serif", "padding:2px"),
]


class Browser:
    """Drives Chromium through its DevTools protocol on a pair of pipes."""

    def __init__(self, process):
        self._process, self._number, self._session, self._pending = process, 0, {}, b""
        target = self._call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self._call("Target.attachToTarget", targetId=target, flatten=True)
        self._frame = target
        self._call("Emulation.setScriptExecutionDisabled", value=True)
        self._call("Fetch.enable")
        screen = {"width": WIDTH, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}
        self._call("Emulation.setDeviceMetricsOverride", **screen)

    def painted_words(self, html):
        self._call("Page.navigate", url="about:blank")
        self._call("Page.setDocumentContent", frameId=self._frame, html=html)
        self._picture(WIDTH, HEIGHT)  # meanwhile the images fail, and the layout settles
        height = self._evaluate("document.scrollingElement?.scrollHeight ?? 0")
        if height > TALLEST:
            return None
        width = min(max(self._evaluate("document.scrollingElement?.scrollWidth ?? 0"), WIDTH), 2400)
        before = self._picture(width, height)
        boxes = self._evaluate(FIND_WORDS)
        self._evaluate(ERASE_TEXT)
        changed = abs(before - self._picture(width, height)) >= LEAST_CHANGE
        return [word for word, own in boxes if any(_is_painted(changed, *box) for box in own)]

    def _picture(self, width, height):
        from PIL import Image

        clip = {"x": 0, "y": 0, "width": width, "height": max(height, HEIGHT), "scale": 1}
        shot = self._call(
            "Page.captureScreenshot", clip=clip, captureBeyondViewport=True, optimizeForSpeed=True
        )
        return np.array(Image.open(io.BytesIO(base64.b64decode(shot["data"]))).convert("L"), "i2")

    def _evaluate(self, script):
        return self._call("Runtime.evaluate", expression=script, returnByValue=True)["result"].get(
            "value"
        )

    def _send(self, method, **parameters):
        self._number += 1
        message = {"id": self._number, "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        return self._number

    def _call(self, method, **parameters):
        number = self._send(method, **parameters)
        while True:
            while b"\0" not in self._pending:
                if not (piece := self._process.stdout.read1(1 << 20)):
                    raise SystemExit("Chromium stopped")
                self._pending += piece
            line, _, self._pending = self._pending.partition(b"\0")
            message = json.loads(line)
            if message.get("method") == "Fetch.requestPaused":
                request = message["params"]["requestId"]
                self._send("Fetch.failRequest", requestId=request, errorReason="Aborted")
            elif message.get("id") == number:
                return message["result"]


@contextmanager
def browser():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        flags = "--headless --disable-gpu --hide-scrollbars --remote-debugging-pipe"
        script = f'exec chromium {flags} --user-data-dir="$0" 3<&0 4>&1 >/dev/null 2>&1'
        # As an ordinary user it keeps its own sandbox too.
        command = [
            "unshare",
            "--map-user=1000",
            "--map-group=1000",
            "--net",
            "sh",
            "-c",
            script,
            profile,
        ]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            try:
                yield Browser(process)
            finally:
                process.terminate()


def _is_painted(changed, left, top, right, bottom):
    inside = changed[
        max(round(top), 0) : max(round(bottom), 0), max(round(left), 0) : max(round(right), 0)
    ]
    return inside.any(axis=1).sum() >= LEAST_HEIGHT


def corpus_pages(corpora, count):
    pages = []
    for path in sorted((corpora / "spamassassin").glob("*/*")):
        for part in email.message_from_bytes(path.read_bytes()).walk():
            if part.get_content_type() == "text/html":
                data = part.get_payload(decode=True)
                codec = declared_codec(part.get_content_charset("")) or meta_codec(data)
                pages.append((path.name[:17], decode_text(data, codec)))
    return random.Random(0).sample(pages, count)


def generated_pages(count):
    """Generate pages of elements nested at random, with styles of their own and from a sheet."""
    chance, numbers = random.Random(0), iter(range(10**9))

    def style():
        return ";".join(chance.sample(STYLES, chance.randrange(3))) + chance.choice(
            ["", "", "", "!important"]
        )

    def element(depth):
        tag = chance.choice(["div", "div", "span", "section", "table"])
        inner = "".join(element(depth - 1) for _ in range(chance.randint(1, 3) if depth else 0))
        start = f'<{tag} class={chance.choice("abcdef")} style="{style()}">'
        return f"{start}{'<td>' * (tag == 'table')} word{next(numbers)} {inner} </{tag}>"

    selectors = [".a", ".b", "div.c", ".a .d", "span", ".b > div", "section .e", ".c + .f"]
    for number in range(count):
        sheet = "".join(f"{name}{{{style()}}}" for name in chance.sample(selectors, 3))
        body = "".join(element(3) for _ in range(4))
        yield f"page {number}", f"{'<!doctype html>' * (number % 2)}<style>{sheet}</style>{body}"


def compare(chromium, name, pages, differences):
    totals = Counter()
    for source, html in pages:
        html = re.sub(r"(?i)http-equiv", "data-equiv", html)  # a refresh would leave the page
        if (painted := chromium.painted_words(html)) is None:
            continue
        # A tag may stand inside a word, and the browser's words end at every tag.
        spaced = re.sub(r"(?<=[^\s>])<(?=[a-zA-Z/!])|(?<=>)<(?=[a-zA-Z/!])", " <", html)
        read, shown = Counter(WORD.findall(read_document(spaced, "html").text)), Counter(painted)
        totals.update(pages=1, read=read.total(), shown=shown.total(), both=(read & shown).total())
        if read != shown:
            differences.append(
                (source, list((read - shown).elements()), list((shown - read).elements()))
            )
    shares = (
        f"{totals['both'] / totals[side]:.2%} of {totals[side]:,}" for side in ("shown", "read")
    )
    harness.row(name, totals["pages"], *shares)


def main():
    options = harness.arguments(__doc__)
    harness.require(options.corpora, ["spamassassin"], ["chromium", "unshare"], ["PIL"])
    tricks = [(html[:70], html.replace("{}", "probe") + "<p>end") for html in HIDDEN + SHOWN]
    sets = {
        "SpamAssassin": lambda: corpus_pages(options.corpora, 300),
        "generated": lambda: generated_pages(200),
        "the tests' tricks": lambda: tricks,
    }
    differences = []
    harness.heading("Pages", "Count", "Painted words that are read", "Read words that are painted")
    with browser() as chromium:
        for name, pages in sets.items():
            if re.search(options.only, name):
                compare(chromium, name, pages(), differences)
    harness.heading("Page", "Only read", "Only painted")
    for source, *sides in sorted(differences, key=lambda one: -len(one[1]) - len(one[2]))[:40]:
        harness.row(source, *(f"{len(side)}: {' '.join(side[:6])[:60]}" for side in sides))


if __name__ == "__main__":
    main()
