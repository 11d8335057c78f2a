"""Against pyrender on llvmpipe, which always anti-aliases and reads back image and depth.

`versus_pyrender.py layer` times only `ndotl.pyrender`.
"""

import os
import sys

import numpy as np
import trimesh
from opengl import normalize
from timing import DATA_DIRECTORY, compare_frame_times, compute_mismatch_fraction, make_camera_callback

import ndotl
from ndotl import pyrender as layer

os.environ["PYOPENGL_PLATFORM"] = "egl"
np.infty = np.inf  # pyrender predates NumPy 2

import pyrender  # noqa: E402

MODELS = (
    "stanford-bunny.obj",
    "ogre.obj",
    "teapot.obj",
    "DamagedHelmet.glb",
    "CesiumMilkTruck.glb",
    "Duck.glb",
    "WaterBottle/WaterBottle.gltf",
)


def make_pose(position):
    back, pose = normalize(position), np.eye(4)
    right = normalize(np.cross([0, 1, 0], back))
    pose[:3] = np.transpose([right, np.cross(back, right), back, position])
    return pose


def make_node_churn_program(library, renderer, model, converts_meshes):
    """Each frame adds a camera, a light and the model's nodes, renders them and removes them again."""
    scene = library.Scene(bg_color=[0.0] * 4, ambient_light=[0.1] * 3)
    instances, scale = [model.graph[node] for node in model.graph.nodes_geometry], model.scale

    def convert_meshes():
        return {name: library.Mesh.from_trimesh(geometry) for name, geometry in model.geometry.items()}

    converted = convert_meshes()

    def render_frame(position):
        meshes, pose = convert_meshes() if converts_meshes else converted, make_pose(position)
        nodes = [scene.add(meshes[name], pose=matrix) for matrix, name in instances]
        nodes.append(scene.add(library.PerspectiveCamera(np.radians(45), scale / 100, scale * 10), pose=pose))
        nodes.append(scene.add(library.DirectionalLight(intensity=3.0), pose=pose))
        result = renderer.render(scene, library.RenderFlags.RGBA)
        for node in nodes:
            scene.remove_node(node)
        return result

    return render_frame


def load_centered_model(name):
    """Returns the trimesh scene, the translation that centred it, and a position to view it from."""
    model = trimesh.load_scene(DATA_DIRECTORY / "meshes" / name)
    center = model.bounds.mean(axis=0)
    model.apply_translation(-center)
    return model, center, model.scale * np.array([0.6, 0.5, 1.0])


def measure_layer_speedup(name, size, converts_meshes):
    model, _, eye = load_centered_model(name)
    renderers = {library: library.OffscreenRenderer(*size) for library in (layer, pyrender)}
    programs = [make_node_churn_program(*each, model, converts_meshes) for each in renderers.items()]
    mismatch = compute_mismatch_fraction(*(program(eye)[0] for program in programs), levels=3)
    layer_ms, peer_ms = compare_frame_times(*programs, eye.tolist())
    renderers[pyrender].delete()
    label = f"{name.split('/')[-1]} {size[0]}×{size[1]} {'new meshes' if converts_meshes else 'new nodes'}"
    print(
        f"{label:48} layer {layer_ms:6.2f} ms   pyrender {peer_ms:6.1f} ms   "
        f"{peer_ms / layer_ms:5.1f}x   {mismatch:.2%} past 3 levels",
        flush=True,
    )
    return peer_ms / layer_ms


def print_summary(ratios):
    print(f"geometric mean {np.exp(np.log(ratios).mean()):.1f}x, minimum {min(ratios):.1f}x")


def measure_speedup(name, size, channels):
    model, center, eye = load_centered_model(name)
    scene = pyrender.Scene.from_trimesh_scene(model, bg_color=[0, 0, 0, 1], ambient_light=[0.1] * 3)
    camera = scene.add(pyrender.PerspectiveCamera(np.radians(45), model.scale / 100, model.scale * 10))
    scene.add(pyrender.DirectionalLight(intensity=np.pi))
    peer = pyrender.OffscreenRenderer(*size)

    def render_peer(position):
        scene.set_pose(camera, make_pose(position))
        return peer.render(scene)

    document = {
        "pipeline": {"lighting": "pbr"},
        "scene": {
            "camera": {"position": eye.tolist(), "fov": 45},
            "ambient": [0.1] * 3,
            "lights": [{"type": "directional"}],
            "objects": [{"mesh": str(DATA_DIRECTORY / "meshes" / name), "position": (-center).tolist()}],
        },
        "output": {"size": size, "channels": channels},
    }
    renderer = ndotl.Renderer(document)
    mismatch = ((renderer.render().depth > 0) != (render_peer(eye)[1] > 0)).mean()
    ndotl_ms, peer_ms = compare_frame_times(make_camera_callback(renderer), render_peer, eye.tolist())
    peer.delete()
    label = f"{name.split('/')[-1]} {size[0]}×{size[1]} {'+'.join(channels)}"
    print(
        f"{label:48} ndotl {ndotl_ms:6.2f} ms   pyrender {peer_ms:6.1f} ms   "
        f"{peer_ms / ndotl_ms:5.1f}x   {mismatch:.2%} apart",
        flush=True,
    )
    return peer_ms / ndotl_ms


if __name__ == "__main__":
    if sys.argv[1:] != ["layer"]:
        measure_speedup("stanford-bunny.obj", [256, 256], ["image", "depth", "normal"])
        for size in [512, 512], [1920, 1080]:
            print_summary([measure_speedup(name, size, ["image", "depth"]) for name in MODELS])
    for converts_meshes in False, True:
        print_summary([measure_layer_speedup(name, [640, 480], converts_meshes) for name in MODELS])
