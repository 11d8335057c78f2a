"""The BOP format, with a scene for each model and COCO annotations. Its lengths are millimetres."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ndotl.errors import Error
from ndotl.output.camera import FrameCamera
from ndotl.output.frame import Frame
from ndotl.renderer import Renderer
from ndotl.tools.datasets.bop_models import MILLIMETRES, collect_geometry, encode_ply, measure_model
from ndotl.tools.datasets.writer import ANNOTATION, Annotation, DatasetWriter, encode_json

_MIN_VISIBLE_FRACTION = 0.1  # BOP's evaluation ignores an instance below it
_NO_BOX = [-1, -1, -1, -1]


@dataclass(frozen=True)
class BopWriter(DatasetWriter):
    image_directory = "rgb"
    index_files = "scene_camera.json", "scene_gt.json", "scene_gt_info.json", "scene_gt_coco.json"

    def check_camera(self, camera: FrameCamera) -> None:
        if camera.model != "pinhole" or camera.distortion.any():
            raise Error("BOP describes a pinhole camera without distortion")

    def get_directory(self, model_index: int, model_name: str, is_only_model: bool) -> str:
        return f"train/{model_index + 1:06}"

    def get_paths(self, name: str) -> dict[str, str]:
        path = PurePosixPath(name)
        paths = {key: f"{path.parent}/{key}/{path.name}_000000.png" for key in ("mask", "mask_visib")}
        if not int(path.name):
            paths["model"] = f"models/obj_{path.parent.name}.ply"
        return super().get_paths(name) | paths

    def encode_files(self, name: str, frame: Frame, renderer: Renderer, overrides: dict[str, Any]) -> dict[str, bytes]:
        files, annotation = self.encode_channels(frame), self.annotate_view(frame)
        mask = frame.depth > 0  # nothing occludes a scene's only object, so its two masks are equal
        Image.fromarray(mask * np.uint8(255)).save(file := BytesIO(), "PNG")
        files["mask"] = files["mask_visib"] = file.getvalue()
        if mask[[0, -1]].any() or mask[:, [0, -1]].any() or not mask.any():  # the frame may crop the object
            whole = renderer.annotate_objects(overrides)[0]
            annotation["info"] |= {
                "bbox_obj": whole.amodal_box or _NO_BOX,
                "px_count_all": whole.amodal_pixel_count,
                "visib_fract": whole.visible_fraction,
            }
        if "model" in self.get_paths(name):
            positions, triangles = collect_geometry(renderer.build_scene(overrides).instances)
            files["model"], annotation["model"] = encode_ply(positions, triangles), measure_model(positions)
        return files | {ANNOTATION: encode_json(annotation)}

    def annotate_view(self, frame: Frame) -> Annotation:
        camera, mask = frame.camera, frame.depth > 0
        pixel_count, box = int(mask.sum()), _compute_box(mask)
        return {
            "camera": {"cam_K": camera.K.ravel().tolist(), "depth_scale": MILLIMETRES / frame.depth_scale},
            "pose": {"cam_R_m2c": camera.R.ravel().tolist(), "cam_t_m2c": (camera.t * MILLIMETRES).tolist()},
            "info": {
                "bbox_obj": box,
                "bbox_visib": box,
                "px_count_all": pixel_count,
                "px_count_valid": pixel_count,
                "px_count_visib": pixel_count,
                "visib_fract": float(pixel_count > 0),
            },
            "segmentation": {"size": mask.shape, "counts": _encode_run_lengths(mask)},
            "model_to_world": frame.object_matrices[0].tolist(),
        }

    def encode_index(self, model_name: str, directory: str, views: Mapping[str, Annotation]) -> Sequence[bytes]:
        object_id = int(PurePosixPath(directory).name)
        cameras = {int(stem): view["camera"] for stem, view in views.items()}
        poses = {int(stem): [view["pose"] | {"obj_id": object_id}] for stem, view in views.items()}
        infos = {int(stem): [view["info"]] for stem, view in views.items()}
        return list(map(encode_json, (cameras, poses, infos, _build_coco(model_name, object_id, views))))

    def summarize_model(self, model_name: str, views: Mapping[str, Annotation]) -> Annotation:
        first = next(iter(views.values()))
        model = first.get("model", {}) | {"name": model_name, "model_to_world": first["model_to_world"]}
        return {"model": model, "camera": first["camera"], "shape": first["segmentation"]["size"]}

    def encode_summary(self, summaries: Mapping[str, Annotation]) -> dict[str, bytes]:
        models = {int(PurePosixPath(directory).name): each["model"] for directory, each in summaries.items()}
        first = next(iter(summaries.values()))
        (fx, _, cx, _, fy, cy, *_), (height, width) = first["camera"]["cam_K"], first["shape"]
        camera = {"fx": fx, "fy": fy, "cx": cx, "cy": cy, "width": width, "height": height}
        camera["depth_scale"] = first["camera"]["depth_scale"]
        return {"models/models_info.json": encode_json(models), "camera.json": encode_json(camera)}


def _compute_box(mask: NDArray[np.bool_]) -> list[int]:
    columns, rows = (np.flatnonzero(mask.any(axis=axis)).tolist() for axis in (0, 1))
    return [columns[0], rows[0], columns[-1] - columns[0] + 1, rows[-1] - rows[0] + 1] if rows else _NO_BOX


def _encode_run_lengths(mask: NDArray[np.bool_]) -> list[int]:
    """COCO's uncompressed RLE: column by column, starting with a run of zeros."""
    changes = np.flatnonzero(np.diff(mask.ravel("F"), prepend=False))
    lengths: list[int] = np.diff([0, *changes.tolist(), mask.size]).tolist()
    return lengths


def _build_coco(model_name: str, object_id: int, views: Mapping[str, Annotation]) -> dict[str, Any]:
    images, annotations = [], []
    for stem, view in views.items():
        (height, width), info = view["segmentation"]["size"], view["info"]
        images.append({"id": int(stem), "file_name": f"rgb/{stem}.png", "width": width, "height": height})
        if info["px_count_visib"]:
            annotations.append(
                {
                    "id": int(stem) + 1,
                    "image_id": int(stem),
                    "category_id": object_id,
                    "iscrowd": 0,
                    "ignore": info["visib_fract"] < _MIN_VISIBLE_FRACTION,
                    "area": info["px_count_visib"],
                    "bbox": info["bbox_visib"],
                    "segmentation": view["segmentation"],
                }
            )
    categories = [{"id": object_id, "name": model_name, "supercategory": "object"}]
    return {"info": {}, "licenses": [], "categories": categories, "images": images, "annotations": annotations}
