"""The check that the extra `train` is installed."""

from lowcount.core.extras import require_extra

_MODULES = ("torch", "sklearn", "optuna", "onnx", "onnxscript", "skl2onnx")


def require_training() -> None:
    """Stop, before any long work, if a library that training needs is absent."""
    require_extra("train", _MODULES, "training")
