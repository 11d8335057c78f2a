"""An object without its pose: the meshes and material instances of its parts."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ndotl.assets.clips import Clip
from ndotl.assets.material import Material
from ndotl.assets.mesh import Mesh
from ndotl.assets.model import Part
from ndotl.document import models
from ndotl.document.values import FieldError
from ndotl.errors import Error
from ndotl.meshes.orientation import PairedMaterial
from ndotl.meshes.parts import make_part
from ndotl.scene.caches import FileSignature, InternPool
from ndotl.scene.materials import MaterialFactory
from ndotl.scene.model_loader import LoadedModel, ModelLoader
from ndotl.scene.passes import PassFactory
from ndotl.scene.scene import MaterialInstance
from ndotl.scene.settings import SceneSettings
from ndotl.scene.shaders import ShaderFactory
from ndotl.scene.textures import TextureLoader
from ndotl.scene.transforms import MIRROR_X, TO_Y_UP

_IDENTITY = np.eye(4)


@dataclass(eq=False)
class Prototype:
    loaded_model: LoadedModel
    meshes: list[Mesh]
    material_instances: list[MaterialInstance]
    root_matrix: NDArray[np.float64]  # from the model's space to the object's
    matrices: NDArray[np.float64]  # (P, 4, 4) from each part's space to the object's
    files: tuple[FileSignature, ...]
    keep_alive: Any  # the objects whose ids are in its pool key
    clip: Clip | None = None  # of `loaded_model.rig`


class PrototypeFactory:
    """Interns prototypes, so that objects that differ only in pose share one."""

    def __init__(
        self,
        model_loader: ModelLoader,
        materials: MaterialFactory,
        passes: PassFactory,
        textures: TextureLoader,
        shaders: ShaderFactory,
    ) -> None:
        self._model_loader, self._materials, self._passes, self._textures = model_loader, materials, passes, textures
        self._shaders, self._pool = shaders, InternPool()

    def get_prototype(
        self, config: models.ObjectConfig, pipeline: models.PipelineConfig, settings: SceneSettings
    ) -> Prototype:
        pipeline, mesh = config.pipeline or pipeline, config.mesh
        source_key = mesh if isinstance(mesh, str) else id(mesh), id(config.material), id(pipeline)
        key = (
            source_key,
            config.up,
            config.fit,
            config.crease_angle,
            config.variant,
            config.animation,
            config.cast_shadows,
            config.receive_shadows,
            settings,
        )
        return self._pool.get(key, lambda: self._build_prototype(config, pipeline, settings))

    def _build_prototype(
        self, config: models.ObjectConfig, pipeline: models.PipelineConfig, settings: SceneSettings
    ) -> Prototype:
        is_animated = config.animation is not None
        loaded = self._model_loader.load(config.mesh, config.crease_angle, settings.unity, config.variant, is_animated)
        clip = _get_clip(loaded, config.animation)
        values = (
            [*vars(config.material).values(), *(config.material.properties or {}).values()] if config.material else []
        )
        files = loaded.files + self._textures.get_file_signatures([*values, *(pipeline.properties or {}).values()])
        binding = self._shaders.bind_shader(config.material, pipeline, settings.linear)
        keep_alive = config.mesh, config.material, pipeline, binding
        by_material = {}
        for part in loaded.model.parts:
            if part.material not in by_material:
                base = _get_base_material(part, config.material)
                if binding is None:
                    material = self._materials.get_material(
                        base, config.material, settings.linear, settings.is_product_shot
                    )
                    part_pipeline = pipeline
                else:
                    material = self._shaders.get_material(binding, base, config.material, settings.linear)
                    part_pipeline = self._shaders.build_pipeline(binding, material, pipeline, settings.linear)
                sequence = self._passes.get_pass_sequence(part_pipeline, material, settings)
                shadows = config.cast_shadows, config.receive_shadows
                by_material[part.material] = self._pool.get(
                    (material, sequence, shadows), partial(MaterialInstance, material, sequence.passes, *shadows)
                )
                files += sequence.files
        files += binding.loaded.files if binding else ()
        needs_tangents = binding is not None and binding.loaded.shader.uses_tangents
        part_instances = [by_material[part.material] for part in loaded.model.parts]
        meshes = [
            self._model_loader.prepare_mesh(part.mesh, instance.material, settings.linear, needs_tangents)
            for part, instance in zip(loaded.model.parts, part_instances, strict=True)
        ]
        root = _compute_root_matrix(loaded, config, settings)
        matrices = loaded.matrices if root is _IDENTITY else root @ loaded.matrices
        return Prototype(loaded, meshes, part_instances, root, matrices, files, keep_alive, clip)


def _get_base_material(part: Part, config: models.MaterialConfig | None) -> Material:
    if config is None or config.base is None:
        return part.material
    if isinstance(part.material, PairedMaterial):  # its faces already have a copy for each side
        return PairedMaterial(**vars(config.base) | {"double_sided": False})
    return make_part(part.mesh, config.base).material


def _get_clip(loaded: LoadedModel, key: str | int | None) -> Clip | None:
    if key is None:
        return None
    if loaded.rig is None:
        raise FieldError("the model has no animation clips", "animation")
    try:
        return loaded.rig.get_clip(key)
    except Error as error:
        raise FieldError(str(error), "animation") from None


def _compute_root_matrix(
    loaded: LoadedModel, config: models.ObjectConfig, settings: SceneSettings
) -> NDArray[np.float64]:
    root = _IDENTITY
    if config.fit is not None:
        low, high = (loaded.rest or loaded).bounds
        scale = config.fit / ((high - low).max() or config.fit)
        root = np.diag([scale, scale, scale, 1])
        root[:3, 3] = -scale * (low + high) / 2
    elif (unit := loaded.model.unit or 1) != 1:
        root = np.diag([unit, unit, unit, 1])
    if (up := config.up or loaded.model.get_up_axis(settings.is_bare_model)) != "y":
        root = TO_Y_UP[up] @ root
    return MIRROR_X @ root if settings.unity and loaded.imported else root
