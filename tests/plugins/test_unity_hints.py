"""Unity's names and HLSL's habits get errors that give ndotl's spelling."""

import re

import pytest

import ndotl
from ndotl.stages.registry import Registry
from ndotl.testing import check_laws

PLUGIN = """
import math
import numpy as np
import ndotl
from ndotl.shading import dot
class Mine(ndotl.Lighting):
    def direct(self, surface, light):
        x = dot(surface.normal, light.direction)
        return {}
@ndotl.hookimpl
def ndotl_stages(): return dict(mine=Mine)
"""


@pytest.mark.parametrize(
    ("expression", "hint"),
    [
        ("max(0, x)", "np.maximum"),
        ("min(x, 1)", "np.minimum"),
        ("np.max(0, x)", "np.maximum"),
        ("x if x > 0 else 0", "np.where"),
        ("(x > 0) and (x < 1)", "&, | and ~"),
        ("math.sqrt(x)", "np.sqrt"),
        ("np.dot(surface.normal, light.direction)", "ndotl.shading.dot"),
        ("saturate(x)", "import saturate from ndotl.shading"),
        ("float3(x, x, x)", "use vector"),
        ("surface.albedo.bgr", "[..., [2, 1, 0]]"),
        ("surface.smoothness", "'roughness', which is 1 - smoothness"),
        ("surface.viewDir", "did you mean 'view'"),
    ],
)
def test_stage_error_has_hint(tmp_path, expression, hint):
    (plugin := tmp_path / "mine.py").write_text(PLUGIN.format(expression))
    scene = {"objects": [{"mesh": "sphere"}], "lights": [{"direction": [0, 0, -1]}]}
    document = {"pipeline": {"lighting": "mine"}, "scene": scene, "output": {"size": 16}}
    with pytest.raises(ndotl.Error, match=rf"mine\.py:9: .*{re.escape(hint)}"):
        ndotl.render(document, plugins=plugin, engine="numpy")
    assert hint in check_laws(Registry(plugin).stage("lighting", "mine"))[0].words


@pytest.mark.parametrize(
    ("key", "value", "hint"),
    [
        ("scene.objects.0.material.smoothness", 0.5, "'roughness', which is 1 - smoothness"),
        ("scene.objects.0.material._MainTex", "a.png", "did you mean 'texture'"),
        ("scene.camera.fieldOfView", 60, "did you mean 'fov'"),
        ("pipeline.lighting", "Standard", "did you mean 'pbr'"),
    ],
)
def test_document_error_has_hint(key, value, hint):
    with pytest.raises(ndotl.Error, match=hint):
        ndotl.render("lambert", {key: value}, engine="numpy")
