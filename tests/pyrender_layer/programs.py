"""Offscreen programs that take either library as `pyrender`. Each returns a scene and the arguments of `render`."""

import numpy as np
import trimesh
from PIL import Image

SIZE = 160, 120
PROGRAMS = {}


def register_program(function):
    PROGRAMS[function.__name__.removeprefix("build_")] = function
    return function


def make_pose(position=(0, 0, 0), angles=(0, 0, 0)):
    return trimesh.transformations.compose_matrix(translate=position, angles=angles)


def make_ball(radius=0.5):
    return trimesh.creation.icosphere(2, radius)


def make_scene(pyrender, camera=None, **options):
    scene = pyrender.Scene(**options)
    scene.add(camera or pyrender.PerspectiveCamera(0.8), pose=make_pose((0.1, 1.2, 2.5), (-0.45, 0.03, 0.02)))
    scene.add(pyrender.DirectionalLight([1.0, 0.9, 0.8], 3), pose=make_pose(angles=(-0.9, 0.5, 0)))
    return scene


def add_shapes(pyrender, scene):
    box = pyrender.Mesh.from_trimesh(trimesh.creation.box((0.6, 0.7, 0.5)), smooth=False)
    material = pyrender.MetallicRoughnessMaterial(
        baseColorFactor=(200, 90, 60), metallicFactor=0.3, roughnessFactor=0.4
    )
    ball = pyrender.Mesh.from_trimesh(make_ball(), material)
    return scene.add(box, pose=make_pose((-0.5, 0, 0), (0.2, 0.6, 0))), scene.add(ball, pose=make_pose((0.4, 0, -0.2)))


def make_floor(pyrender, **keys):
    positions = [[-1.5, -0.6, 1], [1.5, -0.6, 1], [1.5, -0.6, -1.5], [-1.5, -0.6, -1.5]]
    keys.setdefault("material", pyrender.MetallicRoughnessMaterial(metallicFactor=0.0))
    return pyrender.Mesh([pyrender.Primitive(positions, [[0, 1, 0]] * 4, indices=[[0, 1, 2], [0, 2, 3]], **keys)])


def make_pattern(seed):
    coarse = np.random.default_rng(seed).integers(40, 256, (4, 4, 3), np.uint8)
    return np.array(Image.fromarray(coarse).resize((64, 64), Image.BICUBIC))


@register_program
def build_default_materials(pyrender):
    scene = make_scene(pyrender, ambient_light=[0.1, 0.1, 0.2])
    add_shapes(pyrender, scene)
    return (scene,)


@register_program
def build_body_overlay(pyrender):
    scene = make_scene(pyrender, pyrender.IntrinsicsCamera(150, 140, 71.3, 64.2), bg_color=[0.0, 0.0, 0.0, 0.0])
    add_shapes(pyrender, scene)
    return scene, pyrender.RenderFlags.RGBA


@register_program
def build_weak_perspective(pyrender):
    class WeakPerspectiveCamera(pyrender.Camera):
        def get_projection_matrix(self, width=None, height=None):
            return np.array([[0.7, 0, 0, 0.1], [0, 0.9, 0, -0.2], [0, 0, -1, 0], [0, 0, 0, 1]])

    scene = pyrender.Scene(bg_color=[255, 128, 0, 64], ambient_light=(0.3, 0.3, 0.3))
    scene.add(WeakPerspectiveCamera(zfar=1000.0))
    scene.add(pyrender.PointLight(intensity=4), pose=make_pose((0, 1, 1.5)))
    add_shapes(pyrender, scene)
    return scene, pyrender.RenderFlags.RGBA


@register_program
def build_orthographic_depth(pyrender):
    scene = make_scene(pyrender, pyrender.OrthographicCamera(1, 1, zfar=10))
    add_shapes(pyrender, scene)
    return scene, pyrender.RenderFlags.DEPTH_ONLY


@register_program
def build_node_graph(pyrender):
    scene = make_scene(pyrender)
    box, ball = add_shapes(pyrender, scene)
    child = pyrender.Node(mesh=box.mesh, translation=[0.9, 0.2, 0], rotation=[0, 0.6, 0, 0.8], scale=[0.5, 1, 0.7])
    scene.add_node(parent := pyrender.Node(children=[child], matrix=make_pose((0, 0.1, 0), (0, 0, 0.3))))
    scene.add_node(pyrender.Node(mesh=ball.mesh, translation=[0, 0.3, 0], scale=[-0.6, 0.6, 0.6]), parent)
    scene.set_pose(box, make_pose((-0.9, -0.2, 0.3), (1, 0, 0)))
    scene.remove_node(ball)
    scene.main_camera_node.scale = [1.5, 1.5, 1.5]
    poses = [make_pose((x, -0.5, 0.6)) for x in (-0.3, 0.1, 0.5)]
    scene.add(pyrender.Mesh.from_trimesh(make_ball(0.15), poses=np.array(poses)))
    return (scene,)


@register_program
def build_many_lights(pyrender):
    scene = make_scene(pyrender)
    add_shapes(pyrender, scene)
    scene.add(make_floor(pyrender))
    for index in range(6):
        position = np.array([np.cos(index), 0.7, np.sin(index)]) * (1 + 0.1 * index)
        scene.add(pyrender.PointLight(np.eye(3)[index % 3], 0.8), pose=make_pose(position))
    spot = pyrender.SpotLight(intensity=6, innerConeAngle=0.2, outerConeAngle=0.5)
    scene.add(spot, pose=make_pose((0, 1.5, 1), (-1.1, 0, 0)))
    return (scene,)


@register_program
def build_open_mesh(pyrender):
    scene, ball = make_scene(pyrender, ambient_light=0.05), make_ball(0.8)
    bowl = trimesh.Trimesh(ball.vertices, ball.faces[ball.triangles_center[:, 1] < 0])
    bowl.visual.vertex_colors = np.rint(127 + 150 * bowl.vertices).astype(np.uint8)
    scene.add(pyrender.Mesh.from_trimesh(bowl))
    scene.add(pyrender.Mesh([pyrender.Primitive([[0.7, 0, 0], [1.3, 0, 0], [1, 0.7, -0.5]])]))
    return scene, pyrender.RenderFlags.SKIP_CULL_FACES


@register_program
def build_textures(pyrender):
    scene = make_scene(pyrender, ambient_light=0.1)
    material = pyrender.MetallicRoughnessMaterial(
        baseColorTexture=make_pattern(0),
        metallicRoughnessTexture=make_pattern(1) // 2 + 120,
        normalTexture=make_pattern(2) // 4 + np.uint8([96, 96, 190]),
        occlusionTexture=make_pattern(3),
        emissiveTexture=make_pattern(4),
        emissiveFactor=[0.3, 0.2, 0.4],
    )
    scene.add(make_floor(pyrender, material=material, texcoord_0=[[0, 0], [1, 0], [1, 1], [0, 1]]))
    return (scene,)


@register_program
def build_flat(pyrender):
    scene, ball, box = make_scene(pyrender), make_ball(), trimesh.creation.box()
    ball.visual = trimesh.visual.TextureVisuals(ball.vertices[:, :2] + 0.5, image=Image.fromarray(make_pattern(5)))
    box.visual.face_colors = np.random.default_rng(0).integers(0, 256, (12, 3), np.uint8)
    scene.add(pyrender.Mesh.from_trimesh(ball), pose=make_pose((0.6, 0, 0)))
    scene.add(pyrender.Mesh.from_trimesh(box, smooth=False), pose=make_pose((-0.6, 0, 0), (0, 0.4, 0)))
    return scene, pyrender.RenderFlags.FLAT


@register_program
def build_segmentation(pyrender):
    scene = make_scene(pyrender)
    box, ball = add_shapes(pyrender, scene)
    scene.add(make_floor(pyrender))
    return scene, pyrender.RenderFlags.SEG, {box: 7, ball: (255, 40, 3)}


@register_program
def build_translucency(pyrender):
    scene = make_scene(pyrender, bg_color=[0.2, 0.3, 0.4, 0.5])
    add_shapes(pyrender, scene)
    material = pyrender.MetallicRoughnessMaterial(alphaMode="BLEND", baseColorFactor=[0.2, 0.9, 0.4, 0.3])
    scene.add(pyrender.Mesh.from_trimesh(make_ball(0.35), material), pose=make_pose((0, 0.4, 0.8)))
    return scene, pyrender.RenderFlags.RGBA


@register_program
def build_wireframe(pyrender):
    scene = make_scene(pyrender, ambient_light=0.2)
    scene.add(pyrender.Mesh.from_trimesh(trimesh.creation.icosphere(1, 0.8)))
    return scene, pyrender.RenderFlags.ALL_WIREFRAME


@register_program
def build_double_sided_wireframe(pyrender):
    scene = make_scene(pyrender, ambient_light=0.2)
    double_sided = pyrender.MetallicRoughnessMaterial(doubleSided=True, metallicFactor=0.0)
    scene.add(pyrender.Mesh.from_trimesh(trimesh.creation.icosphere(0, 0.6), double_sided, wireframe=True))
    return (scene,)


@register_program
def build_points(pyrender):
    scene, generator = make_scene(pyrender, ambient_light=0.3), np.random.default_rng(0)
    scene.add(pyrender.Mesh.from_points(generator.normal(0, 0.4, (300, 3)), generator.random((300, 3))))
    return (scene,)


@register_program
def build_shadows(pyrender):
    """The lit faces are at angles where pyrender's shadow map has no acne."""
    scene = make_scene(pyrender, ambient_light=0.1)
    scene.add(make_floor(pyrender))
    tile = pyrender.Mesh.from_trimesh(trimesh.creation.box((0.5, 0.01, 0.5)), smooth=False)
    scene.add(tile, pose=make_pose((0.3, 0.2, 0.6), (0.2, 0, -0.1)))
    return scene, pyrender.RenderFlags.SHADOWS_DIRECTIONAL


def render_programs(pyrender, names=PROGRAMS, size=SIZE, **options):
    """Returns the arrays as `NAME.color` and `NAME.depth`."""
    renderer, arrays = pyrender.OffscreenRenderer(*size, **options), {}
    for name in names:
        result = renderer.render(*PROGRAMS[name](pyrender))
        channels = zip(("color", "depth"), result, strict=True) if isinstance(result, tuple) else [("depth", result)]
        arrays |= {f"{name}.{channel}": array for channel, array in channels}
    renderer.delete()
    return arrays


if __name__ == "__main__":
    import os
    import sys

    os.environ |= {"PYOPENGL_PLATFORM": "egl", "GALLIVM_PERF": "nopt"}  # llvmpipe then compiles its shaders faster
    np.infty = np.inf  # pyrender predates NumPy 2
    import pyrender

    np.savez(sys.argv[1], **render_programs(pyrender))
