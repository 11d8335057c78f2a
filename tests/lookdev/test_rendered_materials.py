"""Materials rendered through the document, the scene and both backends."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndotl

pytestmark = pytest.mark.parametrize("engine", ["numpy", "compiled"])


def render_frame(engine, lighting, mesh, material, **scene):
    camera = {"position": [0, 0, 2], "orthographic": 1}
    document = {
        "pipeline": {"lighting": lighting},
        "scene": {"camera": camera, "objects": [{"mesh": mesh, "material": material}], **scene},
        "output": {"size": [16, 16], "samples": 1, "channels": ["image", "color"]},
    }
    return ndotl.render(document, engine=engine)


def test_texel_bytes_round_trip_when_unlit(engine):
    values = np.arange(256, dtype=np.uint8).reshape(16, 16)
    pixels = np.dstack([values, values.T, 255 - values])
    assert_array_equal(render_frame(engine, "unlit", "quad", {"texture": pixels}).image[..., :3], pixels)


@pytest.mark.parametrize(("metallic", "roughness"), [(0, 0), (1, 1), (0.5, 0.4)])
def test_white_furnace_conserves_energy(engine, metallic, roughness):
    material, furnace = {"metallic": metallic, "roughness": roughness}, {"environment": np.ones((4, 8, 3))}
    color = render_frame(engine, "pbr", "sphere", material, ambient=furnace, background="transparent").color
    covered = color[color[..., 3] > 0]
    assert len(covered) > 150
    assert_allclose(covered, 1, atol=1e-3)


def test_normal_map_tilts_toward_the_light(engine):
    material = {"normal_map": np.full((2, 2, 3), (128, 204, 230), np.uint8)}
    lights = [{"type": "directional", "direction": [0, -0.6, -0.8]}]
    assert_allclose(render_frame(engine, "lambert", "quad", material, lights=lights).color, 1, atol=2e-3)


def test_the_default_rig_is_bright_but_never_clips_white(engine):
    assert 0.9 < render_frame(engine, "lambert", "sphere", {}).color[..., :3].max() <= 1
