"""The check that the extra `train` is installed."""

from importlib.util import find_spec

from lowcount.core.errors import MissingExtraError

_MODULES = ("torch", "sklearn", "optuna", "onnx", "onnxscript", "skl2onnx")


def require_training() -> None:
    """Stop, before any long work, if a library that training needs is absent."""
    if missing := [name for name in _MODULES if find_spec(name) is None]:
        cause = f"training needs libraries that are not installed ({', '.join(missing)})"
        raise MissingExtraError(cause, 'Install them with: pip install "lowcount[train]"')
