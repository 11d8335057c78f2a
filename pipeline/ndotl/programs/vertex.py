"""Runs a vertex stage or a program's vertex shader, from object space to world space."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ndotl.assets.deformation import SOURCE_VERTEX, Deformation, Deformer
from ndotl.assets.mesh import Mesh
from ndotl.ir import Array, take
from ndotl.programs.camera import CameraUniforms, get_placeholder_camera
from ndotl.programs.triangle import CLIP_SCALE, VARYING_ROW, VertexFormat
from ndotl.shading import normalize, vector
from ndotl.stages.calls import StageError, call_stage, format_stage_location, validate_stage_result
from ndotl.stages.kinds import Program, Vertex
from ndotl.stages.uniforms import Uniforms, get_uniforms, use_uniforms
from ndotl.stages.values import MeshVertex, Transform, get_replaced_names, was_read

_CYCLIC_AXES = np.array([1, 2, 0, 1])
_MAX_NORMAL_SCALE = 1e12  # bounds M⁻ᵀ and its reciprocal, so that a normal's squared length fits in float32
_MESH_ARRAYS = {"normal": "normals", "uv": "uvs", "uv1": "uvs1", "color": "colors", "tangent": "tangents"}
_DEFAULTS = {"uv": (0, 0), "color": (1, 1, 1, 1), "tangent": (1, 0, 0, 1)}
_OBJECT_SPACE = {"object_position": "position", "object_normal": "normal"}


def get_attribute_key(name: str) -> str:
    """A custom attribute's name among the vertex values. One that a built-in value shadows gets another."""
    return f"custom {name}" if name in (*_MESH_ARRAYS, "position", "time") else name


def get_vertex_inputs(mesh: Mesh) -> dict[str, Any]:
    """A mesh's arrays by the names that a vertex stage reads."""
    arrays = {name: array for name, key in _MESH_ARRAYS.items() if (array := getattr(mesh, key)) is not None}
    custom = {get_attribute_key(name): array for name, array in mesh.attributes.items()}
    return custom | arrays | {"position": mesh.positions}


@dataclass(frozen=True, eq=False)
class VertexProgram:
    """A compute program that runs one stage on one mesh under several transforms."""

    stage: Vertex | Program
    transforms: Any  # (I, 22), from `pack_transforms`
    inputs: dict[str, Any]  # from `get_vertex_inputs`
    vertex_format: VertexFormat
    varying_width: int  # of the scene's varyings buffer
    sizes: Any = None  # (I, 1), if the stage reads `model.size`
    camera: CameraUniforms | None = None  # if the stage reads the time or the camera
    properties: dict[str, Any] | None = None  # if it reads the material's
    applies_clip_position: bool = False  # otherwise it gives the world-space position, for bounds
    deformer: Deformer | None = None
    deformation: Deformation | None = None  # of each instance, with a `deformer`

    def __call__(self, instance: Array, index: Array) -> list[Array]:
        """A row for the vertex buffer and, if the format has varyings, one for theirs."""
        camera = self.camera or get_placeholder_camera()
        with use_uniforms(Uniforms(camera.get_frame_parameters, self.properties or {})):
            vertex = self.load_vertex(instance, index)
            output = self.transform_vertex(vertex, self.load_transform(instance, index))

            def get_output(name: str, width: int) -> Array:
                value = getattr(vertex, _OBJECT_SPACE[name]) if name in _OBJECT_SPACE else getattr(output, name)
                return validate_stage_result(self.stage, self._method, value, vertex.position, width)

            position, clip_scale = get_output("position", 3), 1
            if self.applies_clip_position:
                position, clip_scale = camera.unproject_clip_position(get_output("clip_position", 4))
            position = np.where(np.all(np.isfinite(position), axis=-1, keepdims=True), position, np.nan)
            rows = [vector(position, get_output("normal", 3), get_output("uv", 2))]
            columns = []
            for name, width in self.vertex_format.varyings:
                columns += [
                    clip_scale if name == CLIP_SCALE else get_output(name, width),
                    *[0] * (-width % VARYING_ROW),
                ]
        padding = [0] * (self.varying_width - self.vertex_format.width)
        return [*rows, vector(*columns, *padding)] if columns else rows

    @property
    def _method(self) -> str:
        return "shade_vertex" if isinstance(self.stage, Program) else "transform"

    def load_transform(self, instance: Array, index: Array) -> Transform:
        row = np.broadcast_to(take(self.transforms, instance), (len(index), 22))
        return unpack_transform(row, lambda: take(self.sizes, instance))

    def load_vertex(self, instance: Array, index: Array) -> MeshVertex:
        values: dict[str, Any] = {name: lambda table=table: take(table, index) for name, table in self.inputs.items()}
        values["position"] = take(self.inputs["position"], index)
        if self.deformer is not None and self.deformation is not None:
            source = values.pop(SOURCE_VERTEX)().astype(np.int32)
            loaded = {name: take(self.inputs[name], index) for name in values}
            values = self.deformer.deform_vertices(loaded, source, self.deformation, instance)
        values.setdefault("uv1", values.get("uv", _DEFAULTS["uv"]))
        return MeshVertex(**_DEFAULTS | {"vertex_id": lambda: index} | values, time=lambda: get_uniforms().time)

    def transform_vertex(self, vertex: MeshVertex, model: Transform) -> MeshVertex:
        output = call_stage(self.stage, self._method, vertex, model)
        if not isinstance(output, MeshVertex):
            location = format_stage_location(self.stage, self._method)
            raise StageError(f"{location}: must return `vertex.replace(...)`, got {type(output).__name__}")
        if not isinstance(self.stage, Program):
            return output
        standard, replaced = transform_to_world(vertex, model), get_replaced_names(output)
        return output.with_defaults({name: value for name, value in standard.items() if name not in replaced})


def transform_to_world(vertex: MeshVertex, model: Transform) -> dict[str, Any]:
    """Lazy world-space values for those that a program leaves alone."""
    return {
        "position": lambda: model.point(vertex.position),
        "normal": lambda: normalize(model.normal(vertex.normal)),
        "tangent": lambda: vector(
            normalize(model.direction(vertex.tangent[..., :3])), vertex.tangent[..., 3:] * model.handedness
        ),
    }


class VertexReflection(NamedTuple):
    """What a vertex stage reads and writes."""

    outputs: dict[str, int]  # the width of each value that it sets
    dependencies: frozenset[str]  # among "size", "time", "camera" and "properties"

    def build_format(self, mesh: Mesh, requested: frozenset[str]) -> VertexFormat:
        """Object-space values and the mesh's custom attributes are stored only if they are `requested`."""
        widths = {name: array.shape[1] for name, array in get_vertex_inputs(mesh).items()}
        optional = dict.fromkeys(_OBJECT_SPACE, 3) | {
            key: widths[key] for key in map(get_attribute_key, mesh.attributes)
        }
        varyings: dict[str, int] = {name: widths[name] for name in ("color", "tangent", "uv1") if name in widths}
        varyings |= {name: width for name, width in optional.items() if name in requested}
        varyings |= {name: width for name, width in self.outputs.items() if name not in _FIXED_OUTPUTS}
        if "clip_position" in self.outputs:
            varyings |= {CLIP_SCALE: 1} | ({"position": 3} if "position" in self.outputs else {})
        return VertexFormat(tuple(varyings.items()), tuple(name for name in optional if name not in varyings))


_FIXED_OUTPUTS = "position", "normal", "uv", "clip_position"


def reflect_vertex_stage(stage: Vertex | Program, mesh: Mesh, properties: dict[str, Any]) -> VertexReflection:
    """Runs the stage on one vertex with the mesh's attributes."""
    inputs = {name: np.ones((1, array.shape[1]), np.float32) for name, array in get_vertex_inputs(mesh).items()}
    program = VertexProgram(stage, _IDENTITY_TRANSFORM, inputs, VertexFormat(), 0, np.ones((1, 1), np.float32))
    first, uniforms = np.zeros((1, 1), np.int32), Uniforms(get_placeholder_camera().get_frame_parameters, properties)
    vertex, model = program.load_vertex(first, first), program.load_transform(first, first)
    with np.errstate(all="ignore"), use_uniforms(uniforms):
        output = program.transform_vertex(vertex, model)
        shapes = {name: np.shape(getattr(output, name)) for name in sorted(get_replaced_names(output))}
    outputs = {name: shape[1] for name, shape in shapes.items() if len(shape) == 2}
    if not isinstance(stage, Program) or was_read(vertex, "tangent"):
        outputs.pop("tangent", None)  # derived from the mesh's, so stored only if the mesh has tangents
    outputs |= {name: 4 for name in ("color", "tangent") if name in outputs}
    dependencies = uniforms.dependencies | ({"size"} if was_read(model, "size") else set())
    return VertexReflection(outputs, frozenset(dependencies | ({"camera"} if "clip_position" in outputs else set())))


def pack_transforms(matrices: Any) -> Any:
    """M, M⁻ᵀ, translation and handedness of each matrix. A singular M gets its normalised cofactors for M⁻ᵀ."""
    linear = matrices[:, :3, :3]
    tiled = matrices[:, _CYCLIC_AXES[:, None], _CYCLIC_AXES]
    cofactors = tiled[:, :3, :3] * tiled[:, 1:, 1:] - tiled[:, :3, 1:] * tiled[:, 1:, :3]
    determinant = np.sum(cofactors[:, 0] * linear[:, 0], axis=-1)
    handedness = np.where(determinant < 0, -1.0, 1.0)
    mean_square = np.sum(cofactors**2, axis=(1, 2)) / 3
    norm = np.sqrt(mean_square)
    norm = np.maximum(norm, 1e-300)
    divisor = np.clip(np.abs(determinant), norm / _MAX_NORMAL_SCALE, norm * _MAX_NORMAL_SCALE)
    cofactors *= (handedness / np.where(determinant == 0, norm, divisor))[:, None, None]
    columns = [linear.reshape(-1, 9), cofactors.reshape(-1, 9), matrices[:, :3, 3], handedness[:, None]]
    with np.errstate(over="ignore"):
        return np.concatenate(columns, axis=1).astype(np.float32)


def unpack_transform(row: Array, get_size: Callable[[], Array]) -> Transform:
    """From a row of `pack_transforms`."""
    parts = [row[..., start : start + 3] for start in range(0, 21, 3)]
    rows, normal_rows = tuple(parts[:3]), tuple(parts[3:6])
    return Transform(
        rows=rows, normal_rows=normal_rows, translation=parts[6], handedness=row[..., 21:22], size=get_size
    )


_IDENTITY_TRANSFORM = pack_transforms(np.eye(4)[None])
