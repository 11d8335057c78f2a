"""The state that all passes of one export share."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ndotl.codegen.text.call_tree import record_call_tree
from ndotl.codegen.text.definitions import Definition, DefinitionTable, SourceSection
from ndotl.codegen.text.functions import STRUCT_TYPES, FunctionWriter
from ndotl.codegen.text.identifiers import join_ascii_words, make_identifier
from ndotl.codegen.text.languages import format_block, format_type_name
from ndotl.ir import BATCH_LENGTH, Array, create_input
from ndotl.programs.vertex import get_vertex_inputs
from ndotl.shading import DIRECTIONAL, POINT, SPOT
from ndotl.tools.export.engine import EngineUniforms
from ndotl.tools.export.exporter import Exporter
from ndotl.tools.export.selection import ExportedObject
from ndotl.tools.export.uniforms import Uniform, UniformTable

# Each field's component count, by struct variable.
STRUCT_FIELDS = {
    "vertex": {"position": 3, "normal": 3, "tangent": 4, "uv": 2, "color": 4, "uv1": 2},
    "surface": {
        "position": 3, "view": 3, "depth": 1, "pixel": 2, "uv": 2, "uv_dx": 2, "uv_dy": 2, "uv1": 2, "uv1_dx": 2,
        "uv1_dy": 2, "face_normal": 3, "normal": 3, "tangent": 3, "bitangent": 3, "albedo": 3, "alpha": 1,
        "specular": 3, "shininess": 1, "emission": 3, "metallic": 1, "roughness": 1, "occlusion": 1,
        "facing": 1, "object_position": 3, "object_normal": 3,
    },
    "light": {
        "type": 1, "position": 3, "range": 1, "distance": 1, "direction": 3, "color": 3, "distance_attenuation": 1,
        "shadow_attenuation": 1, "radiance": 3,
    },
}  # fmt: skip
VERTEX_LIGHT = "vertex light"  # the value of the field `surface.vertex_light`; no stage can name it
LIGHT_TYPE_MACROS = {"LAMP_DIRECTIONAL": DIRECTIONAL, "LAMP_POINT": POINT, "LAMP_SPOT": SPOT}

# The names that the exporter and the targets use in the structs and varyings, which a custom field cannot have.
_RESERVED_FIELDS = {
    "affine_position", "first_normal", "lit_color", "lit_color_behind", "pos", "vertex", "vertex_light_behind"
}  # fmt: skip
_LAMP = """\
struct Lamp
{
    int type; // LAMP_DIRECTIONAL, LAMP_POINT or LAMP_SPOT
    float3 position;
    float3 direction; // in which the light travels
    float3 color; // times intensity
    float range;
    float cos_inner; // of half the angle
    float cos_outer;
};"""
_TRIANGLE_NORMAL = """\
// The triangle's unit normal on the visible side.
float3 triangle_normal(float3 position)
{
    float3 normal = normalize(cross(normalize(ddx(position)), normalize(ddy(position))));
    return dot(normal, camera_ray(position)) > 0.0 ? -normal : normal;
}"""


class LinkedCode(NamedTuple):
    """What some entry points need from the global scope."""

    names: list[str]  # of every reachable definition and struct field
    sections: dict[SourceSection, list[str]]
    uniforms: dict[str, Uniform]


def create_struct_inputs(struct: str) -> dict[str, Array]:
    fields = STRUCT_FIELDS[struct]
    return {name: create_input(f"{struct}.{name}", (BATCH_LENGTH, width)) for name, width in fields.items()}


class ExportContext:
    def __init__(self, exporter: Exporter, exported_object: ExportedObject, uniforms: UniformTable) -> None:
        self.exporter, self.object, self.uniforms = exporter, exported_object, uniforms
        self.definitions: DefinitionTable = uniforms.definitions
        self.writer = FunctionWriter(self.definitions, exporter.language)
        self.linked_uniforms: dict[str, Uniform] = {}
        self.stages_with_tangents: set[int] = set()  # the ids of vertex stages whose tangents some pass reads
        # By struct and field: the name that stages use for it, and its type.
        self.fields = {
            struct: {name: (name, format_type_name(width)) for name, width in widths.items()}
            for struct, widths in STRUCT_FIELDS.items()
        }
        self.fields["surface"]["vertex_light"] = VERTEX_LIGHT, "float3"
        arrays = (item for mesh in exported_object.meshes for item in get_vertex_inputs(mesh).items())
        self.attribute_widths = STRUCT_FIELDS["vertex"] | {name: array.shape[1] for name, array in arrays}
        self.vertex_inputs = {
            name: self.get_field("vertex", name, np.zeros(width, np.float32))
            for name, width in self.attribute_widths.items()
        }
        self.attribute_fields = list(self.fields["vertex"])  # in the order of their locations
        self.definitions.define(
            *(Definition.from_macro(name, str(value)) for name, value in LIGHT_TYPE_MACROS.items()),
            *(Definition(STRUCT_TYPES[struct], "", (), SourceSection.TYPES) for struct in STRUCT_FIELDS),
            Definition("Lamp", _LAMP, tuple(LIGHT_TYPE_MACROS), SourceSection.TYPES),
            Definition("triangle_normal", _TRIANGLE_NORMAL, ("ddx", "camera_ray")),
        )

    @cached_property
    def engine_uniforms(self) -> EngineUniforms:
        material = self.uniforms.bind_material(self.object.material_instance.material)
        return EngineUniforms(material.properties, self.object.sampled_targets)

    def get_field(self, struct: str, name: str, like: Array) -> Array:
        """The input for the field of `struct` that holds the value `name`. A custom one is added on first use."""
        fields, key = self.fields[struct], (name, format_type_name(like.shape[-1], like.dtype))
        field = next((field for field, other in fields.items() if other == key), None)
        fields[field := field or make_identifier(name, {*fields, *_RESERVED_FIELDS})] = key
        return create_input(f"{struct}.{field}", (BATCH_LENGTH, like.shape[-1]), like.dtype)

    def define_function(self, name_hint: str, comment: str, function: Callable[..., Array], **widths: int) -> str:
        """Traces `function` on arrays of these `widths`, defines it as a shader function, and returns its name."""
        inputs = [create_input(name, (BATCH_LENGTH, width)) for name, width in widths.items()]
        result, call = record_call_tree(lambda: function(*inputs))
        types = {name: format_type_name(width) for name, width in widths.items()}
        return self.writer.define_function(name_hint, comment, types, result.node, call)

    def get_texture_file_name(self, uniform_name: str) -> str:
        is_png = self.uniforms.by_name[uniform_name].value.pixels.dtype == np.uint8
        return f"{self.object.name}.{join_ascii_words(uniform_name)}.{'png' if is_png else 'npy'}"

    def link(self, references: Iterable[str]) -> LinkedCode:
        """Collects everything reachable from `references`. Structs get only the fields that are used."""
        names = self.definitions.resolve_references(references)
        for struct, all_fields in self.fields.items():
            struct_type = STRUCT_TYPES[struct]
            fields = [
                f"{type_name} {field};"
                for field, (_, type_name) in all_fields.items()
                if field == "position" or f"{struct}.{field}" in names or f"{struct_type}.{field}" in names
            ]
            text = format_block(f"struct {struct_type}", fields, ";")
            self.definitions.define(Definition(struct_type, text, (), SourceSection.TYPES))
        uniforms = {name: uniform for name, uniform in self.uniforms.by_name.items() if name in names}
        self.linked_uniforms |= uniforms
        sections = {section: self.definitions.collect_definitions(names, section) for section in SourceSection}
        return LinkedCode(names, sections, uniforms)
