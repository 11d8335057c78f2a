"""Resolves a pipeline's passes for a material, filling in every default."""

from dataclasses import dataclass
from typing import Any

from ndotl.assets.material import Material
from ndotl.document import models
from ndotl.document.pass_state import QUEUES
from ndotl.scene.caches import FileSignature, FileStatCache, InternPool
from ndotl.scene.scene import ShaderPass
from ndotl.scene.settings import SceneSettings
from ndotl.scene.stages import StageFactory
from ndotl.stages.calls import overrides_method
from ndotl.stages.kinds import PASS_KINDS, Lighting, Program
from ndotl.stages.registry import DEFAULT_STAGES

_DEFAULT_PASSES = (models.PassConfig.model_construct(),)


@dataclass(frozen=True, eq=False)
class PassSequence:
    """Wraps a tuple of passes, which cannot be weakly referenced itself."""

    passes: tuple[ShaderPass, ...]
    files: tuple[FileSignature, ...]


def is_unlit(lighting: Lighting) -> bool:
    """Whether a lighting model has no direct term, as `unlit` and `normals` do."""
    return type(lighting).direct is Lighting.direct


class PassFactory:
    """Interns passes and pass sequences."""

    def __init__(self, stages: StageFactory, file_stats: FileStatCache) -> None:
        self._stages, self._file_stats, self._pool = stages, file_stats, InternPool()

    def get_pass_sequence(
        self, pipeline: models.PipelineConfig, material: Material, settings: SceneSettings
    ) -> PassSequence:
        key = pipeline, material.lighting, material.alpha == "blend", material.double_sided, settings
        return self._pool.get(
            key, lambda: self._build_sequence(pipeline, material, settings), self._file_stats.is_up_to_date
        )

    def _build_sequence(
        self, pipeline: models.PipelineConfig, material: Material, settings: SceneSettings
    ) -> PassSequence:
        passes, files = list[ShaderPass](), list[FileSignature]()
        for index, pass_config in enumerate(pipeline.passes or _DEFAULT_PASSES):
            stage_configs = self._select_stage_configs(pipeline, pass_config, index == 0, material, settings)
            queue = passes[-1].queue if passes else QUEUES["transparent" if material.alpha == "blend" else "geometry"]
            passes.append(self._get_pass(pass_config, index, stage_configs, material, settings.linear, queue))
            files += (
                signature for config in stage_configs.values() for signature in self._stages.get_file_signatures(config)
            )
        parts = tuple(passes), tuple(files)
        return self._pool.get(parts, lambda: PassSequence(*parts))

    def _select_stage_configs(
        self,
        pipeline: models.PipelineConfig,
        pass_config: models.PassConfig,
        is_first: bool,
        material: Material,
        settings: SceneSettings,
    ) -> dict[str, models.StageConfig]:
        blend = "add" if not is_first else "alpha" if material.alpha == "blend" else "replace"
        defaults = DEFAULT_STAGES | {"blend": blend, "lighting": material.lighting or DEFAULT_STAGES["lighting"]}
        if settings.lights_from_model:
            defaults["attenuation"] = "inverse_square"  # their intensities are physical
        return {
            kind: _get_nonempty_config(getattr(pass_config, kind))
            or _get_nonempty_config(getattr(pipeline, kind))
            or self._stages.get_default_config(kind, defaults[kind])
            for kind in PASS_KINDS
        }

    def _get_pass(
        self,
        pass_config: models.PassConfig,
        index: int,
        stage_configs: dict[str, models.StageConfig],
        material: Material,
        linear: bool,
        default_queue: int,
    ) -> ShaderPass:
        stages = {kind: self._stages.get_stage(config, linear) for kind, config in stage_configs.items()}
        if stages["raster"].cull is None:
            stages["raster"] = self._stages.replace_parameters(
                stages["raster"], cull="none" if material.double_sided else "back"
            )
        is_replace_blend = isinstance(stages["blend"], self._stages.get_default_config("blend", "replace").stage)
        depth_write = (index == 0 or is_replace_blend) and material.alpha != "blend"
        has_fragment_program = overrides_method(stages["program"], Program, "shade_fragment")
        has_explicit_unlit = _get_nonempty_config(pass_config.lighting) is not None and is_unlit(stages["lighting"])
        color_mask = "" if pass_config.cast_shadows == "only" else pass_config.color_mask
        render_state: dict[str, Any] = {
            "name": pass_config.name or str(index),
            "depth_test": pass_config.depth_test,
            "depth_write": depth_write if pass_config.depth_write is None else pass_config.depth_write,
            "depth_offset": pass_config.depth_offset,
            "color_mask": tuple(letter in color_mask for letter in "rgba"),
            "cast_shadows": pass_config.cast_shadows,
            "stencil": pass_config.stencil,
            "queue": default_queue if pass_config.queue is None else pass_config.queue,
            "is_transparent": material.alpha == "blend" or (has_fragment_program and not is_replace_blend),
            "base": (index == 0 or has_explicit_unlit) if pass_config.base is None else pass_config.base,
        }
        return self._pool.get(
            (*map(id, stages.values()), *render_state.values()), lambda: ShaderPass(**stages, **render_state)
        )


def _get_nonempty_config(config: models.StageConfig | None) -> models.StageConfig | None:
    """None for `{}`, which remains after an override removes a stage's last parameter."""
    return config if config and (config.has_name or config.parameters) else None
