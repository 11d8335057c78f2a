"""The fixed textures, skies, materials, lights, meshes and camera that stages are tested with."""

from functools import cache

import numpy as np

from ndotl.assets.cube_map import CubeMap
from ndotl.assets.material import Map, Material
from ndotl.assets.mesh import Mesh
from ndotl.assets.render_texture import RenderTexture
from ndotl.assets.sky import Sky
from ndotl.assets.texture import Texture
from ndotl.programs.camera import CameraUniforms
from ndotl.scene.view import View
from ndotl.shading import Array, normalize
from ndotl.stages.selection import Lamps


def make_read_only(values: Array, dtype: type = np.float32) -> Array:
    array: Array = np.array(values, dtype)
    array.flags.writeable = False
    return array


@cache
def make_texture() -> Texture:
    return Texture.from_pixels(np.random.default_rng(0).integers(1, 256, (4, 4, 4), np.uint8), srgb=False)


@cache
def make_cube_map() -> CubeMap:
    return CubeMap.from_faces(list(np.random.default_rng(0).integers(1, 256, (6, 4, 4, 4), np.uint8)), srgb=False)


def generate_color_target(height: int, width: int) -> Array:
    """Returns premultiplied RGBA in blocks of 2 × 2 pixels: black, saturated, very bright and translucent."""
    palette = np.array(
        [(0, 0, 0, 1), (1, 1, 1, 1), (1, 0, 0, 1), (0.1, 0.3, 0.6, 1), (100, 50, 20, 1), (0.25, 0.5, 0.125, 0.5)]
    )
    rows, columns = np.indices((height, width)) // 2
    return make_read_only(palette[(2 * rows + columns) % len(palette)])


@cache
def make_opaque_targets() -> dict[str, RenderTexture]:
    """The bottom row of each target is empty."""
    color, depth = np.array(generate_color_target(8, 8)), np.geomspace(100, 0.1, 64).reshape(8, 8, 1)
    color[-1] = depth[-1] = 0
    return {
        "opaque_color": RenderTexture.from_array(make_read_only(color), filtered=True),
        "opaque_depth": RenderTexture.from_array(make_read_only(depth), filtered=False),
    }


@cache
def make_camera(time: float) -> CameraUniforms:
    """Looks down −Z, with every test case's surface position and pixel in view."""
    view = View((0.3, 0.7, 48.1), (1, 0, 0), (0, 1, 0), (0, 0, 1), 1024, 1024, 0, 512, 512, 0.1, 1000, 1024, 1024)
    camera = CameraUniforms.from_view(view, time=time)
    camera.parameters.flags.writeable = False
    return camera


@cache
def make_skies() -> dict[str, Sky]:
    return {
        "a uniform sky": Sky.uniform([0.25, 0.5, 1]),
        "a gradient": Sky.gradient([4, 0, 0], [0, 1, 0], [0, 0, 1]),
        "the studio": Sky.studio(),
    }


@cache
def make_materials() -> dict[str, Material]:
    noise = Map(make_texture())
    return {"no maps": Material(), "maps": Material(texture=noise, normal_map=noise, roughness_map=noise)}


@cache
def make_light_sets() -> dict[str, Lamps]:
    return {
        "no lights": _generate_lights(0),
        "one point light": _generate_lights(1),
        "twelve lights": _generate_lights(12),
    }


def _generate_lights(light_count: int) -> Lamps:
    generator, index = np.random.default_rng(0), np.arange(light_count)
    return Lamps(
        type=make_read_only(np.resize([1, 0, 2, 1], light_count), np.int32),
        position=make_read_only(generator.uniform(-4, 4, (light_count, 3)) * (index > 0)[:, None]),
        direction=make_read_only(normalize(generator.normal(size=(light_count, 3)))),
        color=make_read_only(generator.uniform(0, 2, (light_count, 3)) * (index != 3)[:, None]),
        range=make_read_only(generator.uniform(2, 20, light_count)),
        cos_inner=make_read_only(np.full(light_count, 0.9)),
        cos_outer=make_read_only(np.resize([0.5, 0.5, 0.9], light_count)),
        shadows=make_read_only(index % 5 == 1, np.bool_),
        layers=make_read_only(np.resize([-1, 1, 2], light_count), np.int32),
        importance=make_read_only(np.resize([0, 0, 0, 1, -1], light_count), np.int32),
    )


@cache
def make_meshes() -> dict[str, Mesh]:
    positions = make_read_only([[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]])
    no_triangles = make_read_only(np.empty((0, 3)), np.int32)
    normals = make_read_only([[0, 0, 1]] * 4)
    return {
        "two triangles": Mesh(positions, make_read_only([[0, 1, 2], [2, 1, 3]], np.int32), normals),
        "a line and a point": Mesh(
            positions,
            no_triangles,
            normals,
            lines=make_read_only([[0, 1]], np.int32),
            points=make_read_only([3], np.int32),
        ),
    }
