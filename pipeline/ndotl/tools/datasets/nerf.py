"""NeRF's transforms.json, with the keys that Instant NGP and Nerfstudio add."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ndotl.errors import Error
from ndotl.output.camera import FrameCamera
from ndotl.output.frame import Frame
from ndotl.tools.datasets.writer import Annotation, DatasetWriter, encode_json

_LENSES = {
    "pinhole": ("OPENCV", ("k1", "k2", "p1", "p2", "k3")),
    "fisheye": ("OPENCV_FISHEYE", ("k1", "k2", "k3", "k4")),
}


@dataclass(frozen=True)
class NerfWriter(DatasetWriter):
    background = "transparent"
    index_files = ("transforms.json",)

    def check_camera(self, camera: FrameCamera) -> None:
        if camera.model not in _LENSES or camera.K[0, 1] or camera.distortion[5:].any():
            raise Error("transforms.json describes a fisheye, or a pinhole with up to 5 distortion terms, without skew")

    def annotate_view(self, frame: Frame) -> Annotation:
        camera = frame.camera
        ((fx, _, cx), (_, fy, cy), _), (width, height) = camera.K.tolist(), camera.size
        model, term_names = _LENSES[camera.model]
        shared = {
            "camera_angle_x": 2 * math.atan(width / (2 * fx)),
            "camera_angle_y": 2 * math.atan(height / (2 * fy)),
            "camera_model": model,
            "fl_x": fx,
            "fl_y": fy,
            "cx": cx + 0.5,
            "cy": cy + 0.5,
            "w": width,
            "h": height,
            **dict(zip(term_names, camera.distortion.tolist(), strict=False)),
            "is_fisheye": camera.model == "fisheye",
            "integer_depth_scale": 1 / frame.depth_scale,
            "model_to_world": frame.object_matrices[0].tolist(),
        }
        return {"shared": shared, "matrix": camera.matrix.tolist()}

    def encode_index(self, model_name: str, directory: str, views: Mapping[str, Annotation]) -> Sequence[bytes]:
        frames = [
            {
                "file_path": f"images/{stem}.png",
                "depth_file_path": f"depth/{stem}.png",
                "transform_matrix": view["matrix"],
            }
            for stem, view in views.items()
        ]
        return [encode_json(next(iter(views.values()))["shared"] | {"frames": frames})]
