"""What every benchmark needs: its arguments, its inputs, and running programs."""

import argparse
import importlib.util
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

NBCLI = str(Path(sys.executable).with_name("nbcli"))

# Programs run as a user would have them: with cached bytecode and buffered output.
for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED", "NBCLI_MODEL"):
    os.environ.pop(name, None)


def arguments(description, *switches):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "corpora", type=lambda path: Path(path).resolve(), help="see docs/benchmarks.md"
    )
    parser.add_argument("--only", default="", help="run the rows whose name matches this pattern")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each command")
    parser.add_argument("--keep", type=Path, help="keep generated inputs here, for the next run")
    for switch, meaning in switches:
        action = "store" if switch == "--beside" else "store_true"
        parser.add_argument(switch, action=action, help=meaning)
    return parser.parse_args()


def require(corpora, paths=(), programs=(), modules=()):
    missing = [f"{corpora / path}" for path in paths if not (corpora / path).exists()]
    missing += [f"the program {name}" for name in programs if not shutil.which(name)]
    missing += [f"the module {name}" for name in modules if not importlib.util.find_spec(name)]
    if missing:
        sys.exit("Missing (see docs/benchmarks.md):\n  " + "\n  ".join(missing))


@contextmanager
def workplace(keep):
    """Work in a scratch folder."""
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    before = Path.cwd()
    with tempfile.TemporaryDirectory() as scratch:
        folder = keep.resolve() if keep else Path(scratch)
        folder.mkdir(exist_ok=True)
        os.chdir(folder)
        try:
            yield folder
        finally:
            os.chdir(before)


def run(*command, stdin=None, codes=(0,)):
    done = subprocess.run([str(word) for word in command], input=stdin, capture_output=True)
    if done.returncode not in codes:
        sys.exit(f"{command[:6]} exited {done.returncode}: {done.stderr.decode()[-500:]}")
    return done.stdout


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
