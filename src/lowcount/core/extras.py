"""The optional dependencies, and how to install them."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from importlib.metadata import requires
from importlib.util import find_spec

from lowcount.core.errors import MissingExtraError


def install_advice(extra: str) -> str:
    """A sentence with the command that adds an extra to this environment.

    It names the extra's own packages, because the name `lowcount` in a public index may be anyone's.
    """
    listed = (line.partition(";") for line in requires("lowcount") or ())
    packages = [f'"{name.strip()}"' for name, _, marker in listed if f"'{extra}'" in marker.replace('"', "'")]
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"Install the extra '{extra}' with `{python} -m pip install {' '.join(packages)}`"


def require_extra(extra: str, modules: Iterable[str], job: str) -> None:
    """Stop, before any long work, if one of the modules that a job needs is absent."""
    if missing := [name for name in modules if find_spec(name) is None]:
        cause = f"{job} needs libraries that are not installed ({', '.join(missing)})"
        raise MissingExtraError(cause, install_advice(extra))
