"""CPU time on one thread: anisotropic against trilinear frames and compilation, and atlas padding while loading."""

import sys
import time

import numpy as np

import ndotl
from ndotl.assets.loading import load_model
from ndotl.assets.model_textures import specialize_material
from ndotl_plugins.readers import READERS

IMAGE = np.random.default_rng(0).integers(0, 256, (1024, 1024, 3), np.uint8)
VIEWS = {
    "magnified": ("quad", 0.2, [0, 0, 0.8]),
    "isotropic": ("quad", 2, [0, 0, 0.8]),
    "sphere": ("sphere", 1, [0, 0, 1.2]),
    "grazing": ("quad", 2, [0, -0.6, 0.15]),
}


def measure_milliseconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return (time.process_time() - start) * 1e3


def compare_filters():
    for name, (mesh, tiling, eye) in VIEWS.items():
        renderers = []
        for mode in "trilinear", "anisotropic":
            texture = {"image": IMAGE, "tiling": [tiling] * 2, "filter": mode}
            scene = {
                "objects": [{"mesh": mesh, "material": {"texture": texture}}],
                "camera": {"position": eye, "look_at": [0, 0, 0]},
                "lights": [{"direction": [0, 0, -1]}],
            }
            renderers.append(ndotl.Renderer({"scene": scene, "output": {"size": 512, "samples": 1}}, threads=1))
        first = [measure_milliseconds(each.render) for each in renderers]
        frames = np.min([[measure_milliseconds(each.render) for each in renderers] for _ in range(15)], axis=0)
        print(
            f"{name:10} trilinear {frames[0]:5.2f} ms, anisotropic {frames[1]:5.2f} ms; first frames {np.rint(first)}"
        )


def build_textures(path, is_padded):
    for part in load_model(path, READERS)[0].parts:
        material = specialize_material(part.material) if is_padded else part.material
        for value in vars(material).values():
            if isinstance(value, ndotl.Map):
                value.texture.to_kernel_input()


if __name__ == "__main__":
    compare_filters()
    for path in sys.argv[1:]:
        times = np.min(
            [[measure_milliseconds(build_textures, path, flag) for flag in (0, 1)] for _ in range(2)], axis=0
        )
        print(f"{path}: loads in {times[0]:.0f} ms, and in {times[1]:.0f} ms with padding")
