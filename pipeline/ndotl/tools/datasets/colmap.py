"""A COLMAP text model, with surface points from each view's depth."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ndotl.assets.rig import convert_to_quaternion
from ndotl.errors import Error
from ndotl.output.camera import FrameCamera
from ndotl.output.frame import Frame
from ndotl.tools.datasets.writer import Annotation, DatasetWriter

POINTS_PER_VIEW = 256

_CAMERA_ID = 1


@dataclass(frozen=True)
class ColmapWriter(DatasetWriter):
    index_files = "sparse/0/cameras.txt", "sparse/0/images.txt", "sparse/0/points3D.txt"

    def check_camera(self, camera: FrameCamera) -> None:
        if camera.model not in ("pinhole", "fisheye") or camera.K[0, 1] or camera.distortion[8:].any():
            raise Error("COLMAP describes a fisheye, or a pinhole with up to 8 distortion terms, without skew")

    def annotate_view(self, frame: Frame) -> Annotation:
        camera, covered = frame.camera, np.flatnonzero(frame.depth > 0)
        chosen = np.random.default_rng(0).choice(covered, min(POINTS_PER_VIEW, len(covered)), replace=False)
        rows, columns = np.divmod(np.sort(chosen), frame.size[0])
        return {
            "camera": _describe_camera(camera),
            "pose": [*np.roll(convert_to_quaternion(camera.R), 1).tolist(), *camera.t.tolist()],  # w comes first
            "pixels": (np.column_stack([columns, rows]) + 0.5).tolist(),  # COLMAP's pixel centres are at halves
            "positions": camera.unproject_depth(frame.depth)[rows, columns].round(7).tolist(),
            "colors": frame.image[rows, columns, :3].tolist(),
        }

    def encode_index(self, model_name: str, directory: str, views: Mapping[str, Annotation]) -> Sequence[bytes]:
        images: list[list[Any]] = []
        points: list[list[Any]] = []
        for stem, view in views.items():
            image_id, observations = int(stem) + 1, []
            for index, pixel in enumerate(view["pixels"]):
                point_id, reprojection_error = len(points) + 1, 0
                points.append(
                    [point_id, *view["positions"][index], *view["colors"][index], reprojection_error, image_id, index]
                )
                observations += [*pixel, point_id]
            images += [[image_id, *view["pose"], _CAMERA_ID, f"{stem}.png"], observations]
        cameras = [[_CAMERA_ID, *next(iter(views.values()))["camera"]]]
        return list(map(_encode_rows, (cameras, images, points)))


def _describe_camera(camera: FrameCamera) -> list[Any]:
    (fx, _, cx), (_, fy, cy), _ = camera.K.tolist()
    terms = [*camera.distortion.tolist(), 0.0, 0.0, 0.0]
    if camera.model == "fisheye":
        model, term_count = "OPENCV_FISHEYE", 4
    else:
        model, term_count = ("FULL_OPENCV", 8) if any(terms[4:]) else ("OPENCV", 4) if any(terms) else ("PINHOLE", 0)
    return [model, *camera.size, fx, fy, cx + 0.5, cy + 0.5, *terms[:term_count]]


def _encode_rows(rows: Iterable[list[Any]]) -> bytes:
    return "".join(" ".join(map(str, row)) + "\n" for row in rows).encode()
