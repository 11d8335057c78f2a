"""The overrides that `--up` and `--variant` stand for."""

from pathlib import Path
from typing import Any

from ndotl.document.models import Document


def get_model_file_overrides(document: Document, **values: str) -> dict[str, Any]:
    """Sets each key of `values` on each object that is a model file."""
    indices = [index for index, config in enumerate(document.scene.objects) if isinstance(config.mesh, Path)]
    return {f"scene.objects.{index}.{key}": value for index in indices for key, value in values.items()}
