"""Libraries that only some jobs need."""

import shlex
import sys
from importlib.util import find_spec

from nbcli.errors import InputError

# For each extra in pyproject.toml, the module that it brings and the requirement.
EXTRAS = {
    "excel": ("python_calamine", "python-calamine>=0.12"),
    "parquet": ("pyarrow", "pyarrow>=17"),
    "sklearn": ("sklearn", "scikit-learn>=1.6"),
}


def advice(extra: str) -> str:
    """It names the library, because the nbcli on PyPI is another program."""
    command = shlex.join([sys.executable, "-m", "pip", "install"])
    if "pipx" in sys.prefix:
        command = "pipx inject nbcli"
    elif not find_spec("pip"):
        command = shlex.join(["uv", "pip", "install", "--python", sys.executable])
    return f"it needs nbcli's [{extra}] extra; run: {command} {shlex.quote(EXTRAS[extra][1])}"


def require(extra: str) -> None:
    if not find_spec(EXTRAS[extra][0]):
        raise InputError(advice(extra))
