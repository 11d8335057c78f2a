from pathlib import Path

import numpy as np
import pytest

import ndotl
from export.gl_host import render_with_opengl
from ndotl.shading import linear_to_srgb
from ndotl.stages.registry import Registry

REFUSED = {
    "edges": "makes its own triangles",
    "glass": "casts rays through glass",
    "points": "makes its own triangles",
    "wireframe": "edge_distance",
    "hero": "edge_distance",
}
MATCAP = ndotl.Texture.from_file(Path(__file__).parents[2] / "pipelines/assets/matcap_jade.png", mipmaps=None)
OVERRIDES = {
    # On a silhouette, the normal's derivatives, and so the mip level, depend on which neighbours are subtracted.
    "matcap": {"pipeline.lighting.texture": MATCAP},
    # Likewise for fwidth, which fades waves that are a few pixels long.
    "water": {"scene.objects.water.pipeline.program.wavelength": 30},
    # Likewise for the mip level of a floor at a grazing angle.
    "depth_of_field": {"scene.objects.floor.material.texture": None},
    # The header leaves these shadows to the engine too.
    "product_shot": {"scene.ground": False, "scene.ambient.occlusion": False},
    "ambient_shadows": {"scene.ambient.shadows": False, "scene.background": "black"},
    # The background is the engine's as well.
    "skybox": {"scene.background": "black"},
    # A GPU sorts whole objects, so intersecting panes are moved apart. Exports have no coverage-preserving mip levels.
    "transparency": {
        "scene.objects.blue.position": [0.4, 0.5, 0.8],
        "scene.objects.screen.material.texture.filter": "bilinear",
    },
    "billboard": {f"scene.objects.{index}.material.texture.filter": "bilinear" for index in range(6)},
}
# These filter by UV derivatives, which a GPU takes from neighbouring pixels and ndotl computes analytically.
FILTERED = "height_map", "normal_map", "occlusion", "surface_shader", "hologram", "portal", "triplanar", "water"
VARIANTS = [
    ("normal_map", {"pipeline.interpolation": "gouraud", "pipeline.raster.cull": "none"}),
    ("mixed_lights", {"pipeline.interpolation": "gouraud", "pipeline.raster.cull": "front"}),
    ("blinn_phong", {"scene.camera.orthographic": 3, "pipeline.interpolation": "faceted"}),
    ("light_ranking", {"pipeline.interpolation": "gouraud", "pipeline.fog": {"use": "exp2", "density": 0.1}}),
]


@pytest.mark.parametrize(("name", "changes"), [*((name, {}) for name in sorted(Registry().pipelines)), *VARIANTS])
def test_glsl_matches_renderer_or_is_refused(name, changes):
    document = ndotl.Renderer(name, engine="numpy").source.document()
    width, height = document.output.size
    overrides = {"output.size": [200, 200 * height // width], "output.samples": 1} | OVERRIDES.get(name, {}) | changes
    overrides["output.channels"] = ["color", "image", "object_id"]
    # The header leaves effects and shadows to the engine.
    overrides["pipeline.effects"] = []
    overrides |= {f"scene.lights.{index}.shadows": False for index in range(len(document.scene.lights or ()))}
    try:
        color, image = render_with_opengl(name, overrides)
    except ndotl.Error as error:
        assert REFUSED.get(name, "no reason") in str(error)
        return
    frame = ndotl.render(name, overrides, engine="numpy")
    covered = frame.object_id != 0
    levels = np.abs(linear_to_srgb(color.clip(0, 4)) - linear_to_srgb(frame.color.clip(0, 4))).max(axis=-1) * 255
    assert covered.mean() > 0.05
    for errors in levels, np.abs(image.astype(int) - frame.image).max(axis=-1) * covered:
        assert (errors > 3).sum() <= (10 if name in FILTERED else 2)
        assert (errors > 1).sum() <= (covered.sum() / 200 if name in FILTERED else 3)
