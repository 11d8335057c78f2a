"""Instantiates stages for kernels: colours become arrays, textures are loaded, and ints become floats."""

import dataclasses
from functools import lru_cache
from numbers import Real
from operator import is_
from pathlib import Path
from typing import Any, get_args, get_origin

import numpy as np

from ndotl.assets.cube_map import CubeMap
from ndotl.assets.texture import Texture
from ndotl.document.maps import CubeMapConfig
from ndotl.document.models import MapConfig, PipelineConfig, StageConfig
from ndotl.document.values import ColorConfig, ValidationContext
from ndotl.errors import Error
from ndotl.scene.caches import FileSignature, IdentityKey, InternPool
from ndotl.scene.colors import convert_to_working_rgb
from ndotl.scene.textures import TextureLoader
from ndotl.stages.kinds import Stage
from ndotl.stages.parameters import resolve_type_hints
from ndotl.stages.registry import Registry


class StageFactory:
    """Interns stage instances."""

    def __init__(self, registry: Registry, textures: TextureLoader) -> None:
        self._registry, self._textures, self._pool = registry, textures, InternPool()
        self._default_configs: dict[tuple[str, str], StageConfig] = {}

    def get_default_config(self, kind: str, name: str) -> StageConfig:
        """A registered stage with its default parameters."""
        if (kind, name) not in self._default_configs:
            context = ValidationContext(self._registry, Path(), None, {}, {})
            self._default_configs[kind, name] = getattr(PipelineConfig.parse_config({kind: name}, context), kind)
        return self._default_configs[kind, name]

    def get_stage(self, config: StageConfig, linear: bool) -> Any:
        def load_texture(map_config: MapConfig) -> Texture:
            if (map_config.tiling, map_config.offset) != ((1, 1), (0, 0)):
                raise Error(
                    f"the {config.stage.kind} stage '{config.name}' computes its own UVs: remove tiling and offset"
                )
            return self._textures.get_texture(map_config, srgb=linear)

        stage: Any = config.create_stage(
            {
                ColorConfig: lambda color: convert_to_working_rgb(color, linear),
                MapConfig: load_texture,
                CubeMapConfig: self._textures.get_cube_map,
            }
        )
        changes = {}
        for name, hint in _get_parameter_types(stage.__class__).items():
            value = getattr(stage, name)
            changed = _coerce_floats(hint, value if linear else self._disable_decoding(value))
            if changed is not value:
                changes[name] = changed
        return (
            self.replace_parameters(stage, **changes) if changes else self._intern(stage, config.instance is not None)
        )

    def replace_parameters(self, stage: Any, **changes: Any) -> Any:
        return self._intern(dataclasses.replace(stage, **changes), False)

    def get_file_signatures(self, config: StageConfig) -> tuple[FileSignature, ...]:
        groups = (value if isinstance(value, tuple | list) else (value,) for value in config.parameters.values())
        return self._textures.get_file_signatures(value for group in groups for value in group)

    def _disable_decoding(self, value: Any) -> Any:
        """Returns `value` itself unless it is, or lists, an sRGB texture or cube map."""
        if type(value) in (tuple, list):
            items = type(value)(map(self._disable_decoding, value))
            return value if all(map(is_, items, value, strict=True)) else items
        return self._textures.get_undecoded_texture(value) if isinstance(value, Texture | CubeMap) else value

    def _intern(self, stage: Any, is_user_instance: bool) -> Stage:
        fields = _get_parameter_types(stage.__class__)
        if is_user_instance and not vars(stage).keys() <= fields.keys():  # it has state outside its fields
            return stage
        return self._pool.get(
            (stage.__class__, *(_make_hashable(getattr(stage, name)) for name in fields)), lambda: stage
        )


@lru_cache(maxsize=256)
def _get_parameter_types(stage: type[Stage]) -> dict[str, Any]:
    """The type of each of a stage's parameters."""
    if not dataclasses.is_dataclass(stage):
        return {}
    hints = resolve_type_hints(stage, include_extras=False)
    return {field.name: hints[field.name] for field in dataclasses.fields(stage) if field.init}


def _coerce_floats(hint: Any, value: Any) -> Any:
    """Converts ints where `hint` has floats. An int is a kernel constant, so each change would recompile."""
    if type(value) is float or not _has_float(hint):
        return value
    if isinstance(value, Real) and not isinstance(value, bool):
        return float(value)
    if type(value) in (tuple, list):
        hints = get_args(hint) if get_origin(hint) is tuple and ... not in get_args(hint) else [hint] * len(value)
        return tuple(map(_coerce_floats, hints, value, strict=False)) if len(hints) == len(value) else value
    return value


def _has_float(hint: Any) -> bool:
    return hint is float or any(map(_has_float, get_args(hint)))


def _make_hashable(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.ndim <= 1:
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, tuple | list):
        return tuple(map(_make_hashable, value))
    try:
        hash(value)
    except TypeError:
        return IdentityKey(value)
    return type(value), value
