from types import SimpleNamespace

import numpy as np
import pytest

import ndotl
from ndotl.document.source import DocumentSource
from ndotl.scene.builder import SceneBuilder
from ndotl.scene.view import SceneBounds
from ndotl.stages.registry import Registry


class SceneSource:
    """Builds one source's scenes, given their overrides."""

    def __init__(self, source, registry):
        self.source, self.builder = DocumentSource(source, registry), SceneBuilder(registry)

    def __call__(self, overrides=None):
        return self.builder.build(self.source.document(overrides))


@pytest.fixture
def model_file(tmp_path):
    """A file whose reader returns `.model` and counts `.read_count`: two quads, from (0, 0, 0) to (4, 1, 0)."""
    material = ndotl.Material(color=np.array([0.5, 0.25, 1, 1], np.float32), metallic=0.75, lighting="pbr")
    matrices = np.array([np.eye(4)] * 2)
    matrices[:, :2, 3] = [[0.5, 0.5], [3.5, 0.5]]
    parts = tuple(ndotl.Part(Registry().primitives["quad"].get_mesh(), material, matrix) for matrix in matrices)
    file = SimpleNamespace(path=tmp_path / "model.mock", model=ndotl.Model(parts), read_count=0)
    file.path.write_text("first")
    return file


@pytest.fixture
def open_source(model_file):
    def read_model(path, directory):
        model_file.read_count += 1
        return model_file.model

    registry = Registry()
    registry.readers[".mock"] = read_model
    return lambda source: SceneSource(source, registry)


@pytest.fixture(scope="session")
def make_bounds():
    def build_bounds(points):
        points = np.asarray(points, np.float32).reshape(-1, 3)
        finite = points[np.isfinite(points).all(axis=1)] if len(points) else np.zeros((1, 3))
        return SceneBounds(tuple(finite.min(axis=0).tolist()), tuple(finite.max(axis=0).tolist()), points)

    return build_bounds
