"""Some libraries are needed only for some jobs, and are installed as extras."""

import shlex
import sys
from importlib.util import find_spec

from nbcli.errors import InputError

# For each extra in pyproject.toml, the modules that it brings and their requirements.
EXTRAS = {
    "excel": {"openpyxl": "openpyxl>=3.1", "python_calamine": "python-calamine>=0.12"},
    "parquet": {"pyarrow": "pyarrow>=17"},
    "sklearn": {"sklearn": "scikit-learn>=1.6"},
}


def advice(extra: str) -> str:
    """The advice names the libraries, because the nbcli on PyPI is another program."""
    command = shlex.join([sys.executable, "-m", "pip", "install"])
    if "pipx" in sys.prefix:
        command = "pipx inject nbcli"
    elif not find_spec("pip"):
        command = shlex.join(["uv", "pip", "install", "--python", sys.executable])
    return f"it needs nbcli's [{extra}] extra; run: {command} {shlex.join(EXTRAS[extra].values())}"


def require(extra: str, module: str) -> None:
    if not find_spec(module):
        raise InputError(advice(extra))
