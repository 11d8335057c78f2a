"""Binds the parameters of materials and stages to uniforms, so that they stay editable in the exported shader."""

from collections.abc import Hashable
from copy import copy
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, Literal, NamedTuple, NoReturn, Self

import numpy as np

from ndotl.assets.cube_map import CubeMap
from ndotl.assets.material import Map, Material
from ndotl.assets.texture import Texture
from ndotl.codegen.text.definitions import Definition, DefinitionTable, SourceSection
from ndotl.codegen.text.identifiers import make_unique_name, sanitize_comment
from ndotl.codegen.text.simplification import build_function_call, wrap_node
from ndotl.ir import Array, Symbol, TraceError, create_input
from ndotl.ir.derivatives import has_derivatives
from ndotl.ir.graph import FLOAT, INT, intern_node, walk_graph
from ndotl.ir.symbol import broadcast_node, convert_to_symbol
from ndotl.ir.uniforms import specialized_parameters
from ndotl.shading import ddx, vector
from ndotl.stages.description import describe_parameters
from ndotl.stages.kinds import Stage
from ndotl.tools.export.exporter import Exporter

_MATERIAL_RANGES = dict.fromkeys(("metallic", "roughness", "occlusion_strength", "alpha_cutoff"), (0.0, 1.0))
_MAX_INTEGER = 2**24  # an integer uniform is a float, as Unity's integer properties are


@dataclass
class Uniform:
    key: Hashable  # identifies the parameter that it came from
    label: str
    kind: Literal["float", "integer", "color", "texture", "normal_map", "implicit"]  # the engine sets an implicit one
    value: Any  # a Texture, or an array of one to four floats
    description: str = ""
    range: tuple[float | None, float | None] | None = None
    is_premultiplied: bool = False

    @property
    def is_texture(self) -> bool:
        return self.kind in ("texture", "normal_map")

    @property
    def is_srgb(self) -> bool:
        """Whether a texture's texels must be decoded."""
        return self.value.srgb and self.value.pixels.dtype.kind != "f"


class _UniformName(NamedTuple):
    """An input node's attribute. `specialize_parameters` reads `parameter`."""

    name: str
    parameter: tuple[type, Hashable]

    def __str__(self) -> str:
        return self.name


def trace_external_call(name: str, width: int, *arguments: tuple[Array, int]) -> Array:
    """A call to a shader function that returns `width` floats. Each argument is a value and its width."""
    return wrap_node(build_function_call(name, (broadcast_node(*argument, FLOAT) for argument in arguments), width))


class UniformTable:
    """Parameters that were specialized under `scope` stay constants."""

    def __init__(self, exporter: Exporter, scope: type, has_integer_uniforms: bool = True) -> None:
        self.exporter, self.definitions = exporter, DefinitionTable()
        self.by_name: dict[str, Uniform] = {}
        self.constants: dict[str, None] = {}  # descriptions of the parameters that are compile-time constants
        self._scope, self._has_integer_uniforms = scope, has_integer_uniforms

    def declare(self, name_hint: str, uniform: Uniform) -> str:
        """Returns the uniform's name, which is the same for every uniform with its key."""
        name = next((name for name, existing in self.by_name.items() if existing.key == uniform.key), None)
        if name is None:
            name = make_unique_name(name_hint, self.definitions)
            self.by_name[name] = uniform
            declaration = self.exporter.declare_uniform(name, uniform)
            self.definitions.define(Definition(name, declaration, (), SourceSection.UNIFORMS))
        return name

    def bind_stage(self, stage: Stage, name: str) -> Any:
        """A copy of `stage` whose parameters are symbols."""
        owner = stage.kind if stage.kind in ("fog", "tonemap") else name
        try:
            parameters = {parameter.name: parameter for parameter in describe_parameters(type(stage))}
        except NameError:  # an annotation uses a name that is imported only for type checkers
            parameters = {}
        bound_stage = copy(stage)
        for attribute, value in _get_attributes(stage).items():
            uniform = Uniform((id(stage), attribute), f"{owner} {attribute}", "float", value)
            if parameter := parameters.get(attribute):
                uniform.kind = "color" if parameter.type == "color" else "float"
                uniform.description, uniform.range = sanitize_comment(parameter.doc), parameter.range
            object.__setattr__(bound_stage, attribute, bound_value := self.bind_value(uniform, owner, attribute))
            if parameter and _has_constant(bound_value):
                self.constants[sanitize_comment(f"{name} {attribute} = {value}")] = None
        return bound_stage

    def bind_material(self, material: Material, has_maps: bool = True) -> Any:
        changes: dict[str, Any] = {}
        for name, value in vars(material).items():
            if name == "properties":
                changes[name] = {key: self._bind_property(key, item) for key, item in value.items()}
                continue
            kind: Any = "color" if isinstance(value, np.ndarray) else "normal_map" if name == "normal_map" else "float"
            uniform = Uniform(("material", name), name, kind, value, range=_MATERIAL_RANGES.get(name))
            is_removed = isinstance(value, Map) and not has_maps
            changes[name] = None if is_removed else self.bind_value(uniform, "material", name)
        return replace(material, **changes)

    def bind_value(self, uniform: Uniform, owner: str, attribute: str) -> Any:
        """`uniform.value` with symbols in place of its numbers and textures, as far as uniforms can hold them."""
        value, name_hint = uniform.value, self.exporter.get_uniform_name(owner, attribute)

        def bind_item(key: object, item: Any) -> Any:
            item_uniform = replace(uniform, key=(uniform.key, key), label=f"{uniform.label} {key}", value=item)
            return self.bind_value(item_uniform, owner, f"{attribute}_{key}")

        if isinstance(value, Map):
            return self._bind_map(uniform, name_hint, value)
        if isinstance(value, Texture):
            return _TextureProxy(self, self.declare(name_hint, replace(uniform, kind="texture")))
        if isinstance(value, CubeMap):
            return _UnsupportedValue(f"`{attribute}` is a cube map, which exported shaders do not bind")
        if _is_float_vector(value):  # one uniform, read as the same type of sequence
            symbol = self.bind_value(replace(uniform, value=np.array(value)), owner, attribute)
            return type(value)(symbol[index] for index in range(len(value))) if isinstance(symbol, Symbol) else value
        if type(value) in (tuple, list):
            return type(value)(bind_item(index, item) for index, item in enumerate(value))
        if type(value) is dict:
            return {key: bind_item(key, item) for key, item in value.items()}
        if isinstance(value, Stage):
            return self.bind_stage(value, f"{owner}_{attribute}")
        is_numeric = isinstance(value, int | float | np.floating | np.ndarray) and not isinstance(value, bool)
        if not is_numeric or uniform.key in specialized_parameters.get(self._scope, ()):
            return value
        array = np.asarray(value)
        if array.ndim > 1 or not 1 <= array.size <= 4 or array.dtype.kind not in "fi" or not np.isfinite(array).all():
            return value
        is_integer = array.dtype.kind == "i"
        if is_integer and (array.ndim or abs(array) > _MAX_INTEGER or not self._has_integer_uniforms):
            return value
        uniform = replace(uniform, kind="integer" if is_integer else uniform.kind, value=array.astype(FLOAT).ravel())
        symbol = create_input(_UniformName(self.declare(name_hint, uniform), (self._scope, uniform.key)), array.shape)
        return Symbol(intern_node("integer_uniform", (symbol.node,), 1, INT), ()) if is_integer else symbol

    def _bind_property(self, name: str, value: Any) -> Any:
        bound_value = self.bind_value(Uniform(("property", name), name, "float", value), "property", name)
        if _has_constant(bound_value):
            self.constants[sanitize_comment(f"property {name} = {value}")] = None
        return bound_value

    def _bind_map(self, uniform: Uniform, name_hint: str, map: Map) -> Map:
        """Unity gives each texture a Tiling and Offset, `_ST`, for which a shader cannot declare a default."""
        kind: Any = "normal_map" if uniform.kind == "normal_map" else "texture"
        name, key = self.declare(name_hint, replace(uniform, kind=kind, value=map.texture)), (uniform.key, "tiling")
        texture: Any = _TextureProxy(self, name, allows_implicit_lod=True)
        if map.transform is not None and map.transform[[1, 3]].any():
            return Map(texture, map.uv_set, map.transform)
        if map.transform is not None:
            description = "the UV's scale in xy, and its offset in zw"
            tiling = Uniform(key, f"{uniform.label} tiling", "float", map.transform[[0, 4, 2, 5]], description)
            tiling_name = self.declare(self.exporter.get_uniform_name("material", tiling.label), tiling)
        elif self.exporter.language.is_glsl:
            return Map(texture, map.uv_set)
        else:
            tiling_name = self.declare(f"{name}_ST", Uniform(key, "", "implicit", np.ones(4, FLOAT)))
        st = create_input(tiling_name, (4,))
        return _TiledMap(texture, map.uv_set, vector(st[0], 0, st[2], 0, st[1], st[3]), st)


def _is_float_vector(value: Any) -> bool:
    return type(value) in (tuple, list) and 2 <= len(value) <= 4 and {*map(type, value)} in ({float}, {int, float})


def _has_constant(bound_value: Any) -> bool:
    if type(bound_value) in (tuple, list, dict):
        return any(map(_has_constant, bound_value.values() if type(bound_value) is dict else bound_value))
    return not isinstance(bound_value, Symbol | Map | _TextureProxy | _UnsupportedValue | Stage | None)


def _get_attributes(stage: Stage) -> dict[str, Any]:
    names = [parameter.name for parameter in fields(stage)] if is_dataclass(stage) else list[str]()
    return {name: getattr(stage, name) for name in names} | getattr(stage, "__dict__", {})


@dataclass(frozen=True)
class _UnsupportedValue:
    reason: str

    def __getattr__(self, name: str) -> NoReturn:
        raise TraceError(self.reason)


@dataclass(frozen=True, eq=False)
class _TextureProxy:
    uniforms: UniformTable
    name: str
    allows_implicit_lod: bool = False  # it is sampled in uniform control flow, where the GPU can take derivatives
    coverage: bool = False

    def as_coverage(self) -> Self:
        return replace(self, coverage=True)

    def sample(
        self, uv: Array, uv_dx: Array | None = None, uv_dy: Array | None = None, is_mesh_uv: bool = False
    ) -> Array:
        language = self.uniforms.exporter.language
        if uv_dx is None or uv_dy is None:
            texture = self.uniforms.by_name[self.name].value
            is_divergent = self.uniforms.exporter.has_divergent_light_loop and _depends_on_light(uv)
            if is_divergent or not has_derivatives() or (texture.mipmaps is None and texture.magnify == texture.minify):
                return self.sample_level(uv, 0)
            ddx(uv)  # raises an error where no derivative is defined
            return self._trace_sample(language.sample_format, (uv, 2))
        if self.allows_implicit_lod and (is_mesh_uv or _is_mesh_uv(uv, uv_dx, uv_dy)):
            return self._trace_sample(language.sample_format, (uv, 2))
        return self._trace_sample(language.sample_gradient_format, (uv, 2), (uv_dx, 2), (uv_dy, 2))

    def sample_level(self, uv: Array, level: Array) -> Array:
        return self._trace_sample(self.uniforms.exporter.language.sample_level_format, (uv, 2), (level, 1))

    def _trace_sample(self, call_format: str, *arguments: tuple[Array, int]) -> Array:
        uniform, nodes = self.uniforms.by_name[self.name], tuple(broadcast_node(*item, FLOAT) for item in arguments)
        rgba = wrap_node(intern_node("sample", nodes, 4, FLOAT, (self.name, call_format)))
        if uniform.kind == "normal_map" and "normal_map_color" in self.uniforms.definitions:
            return trace_external_call("normal_map_color", 4, (rgba, 4))
        if self.coverage and np.ptp(uniform.value.pixels[..., 3]):
            uniform.is_premultiplied = True
            if "straight_alpha" in self.uniforms.definitions:
                return trace_external_call("straight_alpha", 4, (rgba, 4))
        return rgba


@dataclass(frozen=True, eq=False)
class _TiledMap(Map):
    tiling: Array = field(default=None)

    def sample(self, uv: Array, uv_dx: Array, uv_dy: Array) -> Array:
        texture: Any = self.texture
        scale, offset = self.tiling[:2], self.tiling[2:]
        return texture.sample(uv * scale + offset, uv_dx * scale, uv_dy * scale, _is_mesh_uv(uv, uv_dx, uv_dy))


def _depends_on_light(value: Array) -> bool:
    inputs = (node for node in walk_graph([convert_to_symbol(value).node]) if node.op == "input")
    return any(str(node.attribute).startswith(("light.", "lamp.")) for node in inputs)


def _is_mesh_uv(*coordinates: Array) -> bool:
    """Whether `coordinates` are one of the surface's UV sets and its two derivatives, unmodified."""
    names = [value.node.attribute if isinstance(value, Symbol) else None for value in coordinates]
    return names[1:] == [f"{names[0]}_dx", f"{names[0]}_dy"]
