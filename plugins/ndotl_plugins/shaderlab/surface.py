"""Generates the vertex and fragment shaders of a surface shader's passes, as HLSL."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ndotl_plugins.shaderlab.hlsl.source import ShaderError
from ndotl_plugins.shaderlab.hlsl.syntax import Function, Pragma, Struct, Variable
from ndotl_plugins.shaderlab.surface_analysis import writes_normal
from ndotl_plugins.shaderlab.surface_options import parse_surface_options
lazy from ndotl_plugins.shaderlab.hlsl.module import Module, suggest_name

SURFACE_PRELUDE = '#include "ndotl_surface.cginc"\n'

# Source and destination factors of color in the base pass, then the source factor in the additive pass.
_BLEND_FACTORS = {
    "alpha:blend": ("SrcAlpha", "OneMinusSrcAlpha", "SrcAlpha"),
    "alpha:fade": ("SrcAlpha", "OneMinusSrcAlpha", "SrcAlpha"),
    "alpha:premul": ("One", "OneMinusSrcAlpha", "One"),
    "decal:blend": ("SrcAlpha", "OneMinusSrcAlpha", "SrcAlpha"),
    "decal:add": ("One", "One", "One"),
}
_UV_MEMBER = re.compile(r"uv([2-4]?)(\w+)")


@dataclass(frozen=True)
class GeneratedPass:
    """Parse `SURFACE_PRELUDE`, the user's program and `source`, in that order, with `defines` added."""

    light_mode: str  # ForwardBase, ForwardAdd or ShadowCaster
    source: str  # one line without directives, so that an error in it is on the line of `#pragma surface`
    state: Mapping[str, tuple[str, ...]]  # ShaderLab commands in lower case, which override the SubShader's
    defines: Mapping[str, str]
    pragmas: Sequence[Pragma]  # entry points and `multi_compile` shortcuts, which replace `#pragma surface`


def generate_surface_passes(pragma: Pragma, module: Module, property_names: Collection[str]) -> list[GeneratedPass]:
    """Return the passes for `pragma`. `module` is `SURFACE_PRELUDE` followed by the user's program."""
    generator = _PassGenerator(pragma, module, property_names)
    light_modes = ["ForwardBase"]
    if "noforwardadd" not in generator.flags:
        light_modes.append("ForwardAdd")
    if "addshadow" in generator.flags:
        light_modes.append("ShadowCaster")
    return [generator.generate_pass(light_mode) for light_mode in light_modes]


class _PassGenerator:
    def __init__(self, pragma: Pragma, module: Module, property_names: Collection[str]) -> None:
        self.location, self.module, self.property_names = pragma.location, module, property_names
        options = parse_surface_options(pragma)
        self.flags, self.names = options.flags, options.names
        self.surface = self._find_function(options.surface_function, "surface function", 2)
        self.input, self.output = (self._find_struct(parameter) for parameter in self.surface.parameters)
        self.output_fields = {field.name for field in self.output.fields}
        self.is_tangent_space = writes_normal(self.surface, module.functions)

        self.lighting = self._find_function(f"Lighting{options.lighting_model}", "lighting function", 2, 3, 4)
        self.uses_gi = self.lighting.parameters[-1].type_name == "UnityGI"
        if self.uses_gi:
            self._find_function(f"{self.lighting.name}_GI", "global illumination function", 3)
        if (lighting_type := self.lighting.parameters[0].type_name) != self.output.name:
            message = (
                f"`{self.lighting.name}` takes {lighting_type}, but `{self.surface.name}` writes {self.output.name}"
            )
            raise ShaderError(self.location, message)
        if "finalcolor" in self.names:
            self._find_function(self.names["finalcolor"], "finalcolor function", 3)

        self.vertex = (
            self._find_function(self.names["vertex"], "vertex function", 1, 2) if "vertex" in self.names else None
        )
        self.vertex_type = self._find_struct(self.vertex.parameters[0]).name if self.vertex else "appdata_full"
        self.has_custom_data = self.vertex is not None and len(self.vertex.parameters) == 2

        self.transparency = options.transparency
        if self.transparency in ("alpha", "alpha:auto"):
            self.transparency = "alpha:premul" if "Smoothness" in self.output_fields else "alpha:fade"

    def generate_pass(self, light_mode: str) -> GeneratedPass:
        lines = [*self._generate_declarations(), *self._generate_vertex_shader()]
        lines += ["float4 ndotl_fragment(NdotlVaryings varyings, float facing : VFACE) : SV_Target {"]
        lines += self._generate_surface_call()
        lines += ["return 0;"] if light_mode == "ShadowCaster" else self._generate_lighting(light_mode)
        conditions = {
            "NDOTL_TANGENT_SPACE_NORMAL": self.is_tangent_space,
            "NDOTL_NO_AMBIENT": "noambient" in self.flags,
            "_ALPHAPREMULTIPLY_ON": self.transparency == "alpha:premul",
            "_ALPHABLEND_ON": self.transparency in ("alpha:blend", "alpha:fade"),
            f"UNITY_PASS_{light_mode.upper()}": True,
        }
        defines = {name: "1" for name, is_defined in conditions.items() if is_defined}
        shortcut = {"ForwardBase": "fwdbase", "ForwardAdd": "fwdadd", "ShadowCaster": "shadowcaster"}[light_mode]
        if light_mode == "ForwardAdd" and self._receives_shadows(light_mode):
            shortcut += "_fullshadows"
        directives = [("vertex", "ndotl_vertex"), ("fragment", "ndotl_fragment"), (f"multi_compile_{shortcut}",)]
        pragmas = [Pragma(self.location, arguments) for arguments in directives]
        return GeneratedPass(light_mode, " ".join([*lines, "}"]), self._get_state(light_mode), defines, pragmas)

    def _get_state(self, light_mode: str) -> dict[str, tuple[str, ...]]:
        """Alpha has separate factors, since an image file keeps the coverage that a display ignores."""
        source, destination, additive_source = _BLEND_FACTORS.get(self.transparency or "", ("One", "Zero", "One"))
        if light_mode == "ForwardAdd":
            return {"zwrite": ("Off",), "blend": (additive_source, "One", "Zero", "One")}
        if light_mode == "ForwardBase" and self.transparency:
            return {"zwrite": ("Off",), "blend": (source, destination, "One", "OneMinusSrcAlpha")}
        return {}

    def _receives_shadows(self, light_mode: str) -> bool:
        if "noshadow" in self.flags or (self.transparency or "").startswith("alpha"):
            return False
        return light_mode == "ForwardBase" or "fullforwardshadows" in self.flags

    def _generate_declarations(self) -> Iterator[str]:
        for field in self.input.fields:
            if (uv := self._match_uv_member(field)) and f"{uv[1]}_ST" not in self.module.globals:
                yield f"float4 {uv[1]}_ST;"
        if (cutoff := self.names.get("alphatest")) and cutoff not in self.module.globals:
            if cutoff not in self.property_names:
                raise ShaderError(self.location, f"`alphatest:{cutoff}` names neither a property nor a variable")
            yield f"float {cutoff};"
        yield "struct NdotlVaryings { float4 position : SV_POSITION;"
        for index, (type_name, name, _) in enumerate(self._list_varyings()):
            yield f"{type_name} {name} : TEXCOORD{index};"
        yield "};"

    def _list_varyings(self) -> Iterator[tuple[str, str, str]]:
        """Yield each varying's type, name and expression in the vertex shader."""
        yield "float3", "world_position", "mul(unity_ObjectToWorld, float4(v.vertex.xyz, 1)).xyz"
        yield "float3", "world_normal", f"UnityObjectToWorldNormal({self._get_attribute('normal')})"
        if self.is_tangent_space:
            tangent = self._get_attribute("tangent")
            yield "float3", "world_tangent", f"UnityObjectToWorldDir({tangent}.xyz)"
            handedness = f"{tangent}.w * unity_WorldTransformParams.w"
            yield "float3", "world_bitangent", f"{handedness} * cross(varyings.world_normal, varyings.world_tangent)"
        for field in self.input.fields:
            if expression := self._get_vertex_expression(field):
                yield field.type_name, f"input_{field.name}", expression

    def _get_vertex_expression(self, field: Variable) -> str | None:
        if self._get_fragment_expression(field):
            return None
        if uv := self._match_uv_member(field):
            attribute, texture = uv
            return f"float4({self._get_attribute(attribute)}.xy * {texture}_ST.xy + {texture}_ST.zw, 0, 0)"
        if field.name == "screenPos":
            return "ComputeScreenPos(varyings.position)"
        if field.semantic in ("COLOR", "COLOR0"):
            return self._get_attribute("color")
        return f"custom_data.{field.name}" if self.has_custom_data else None

    def _get_fragment_expression(self, field: Variable) -> str | None:
        if field.semantic in ("VFACE", "SV_ISFRONTFACE"):
            return "facing" if field.semantic == "VFACE" else "facing > 0"
        if field.name == "ndotl_tangent_frame":  # from INTERNAL_DATA
            return "tangent_frame" if self.is_tangent_space else "0"
        # Once Normal is written, Unity leaves these three for WorldNormalVector and WorldReflectionVector to finish.
        vectors = {
            "viewDir": ("view_direction", "normalize(mul(tangent_frame, view_direction))"),
            "worldNormal": ("varyings.world_normal", "(float3)0"),
            "worldRefl": ("reflect(-view_direction, varyings.world_normal)", "-view_direction"),
            "worldPos": ("varyings.world_position",) * 2,
        }
        return f"float4({vectors[field.name][self.is_tangent_space]}, 1)" if field.name in vectors else None

    def _match_uv_member(self, field: Variable) -> tuple[str, str] | None:
        """Return `("texcoord1", "_MainTex")` for `uv2_MainTex`."""
        match = _UV_MEMBER.fullmatch(field.name)
        if match is None or not (match[2] in self.property_names or match[2].startswith("_")):
            return None
        return f"texcoord{int(match[1]) - 1}" if match[1] else "texcoord", match[2]

    def _generate_vertex_shader(self) -> Iterator[str]:
        yield f"NdotlVaryings ndotl_vertex({self.vertex_type} v) {{"
        if self.vertex and self.has_custom_data:
            yield f"{self.input.name} custom_data = ({self.input.name})0; {self.vertex.name}(v, custom_data);"
        elif self.vertex:
            yield f"{self.vertex.name}(v);"
        yield f"NdotlVaryings varyings; varyings.position = UnityObjectToClipPos({self._get_attribute('vertex')});"
        for _, name, expression in self._list_varyings():
            yield f"varyings.{name} = {expression};"
        yield "return varyings; }"

    def _generate_surface_call(self) -> Iterator[str]:
        yield "float3 view_direction = normalize(UnityWorldSpaceViewDir(varyings.world_position));"
        yield f"{self.input.name} surface_input = ({self.input.name})0;"
        if self.is_tangent_space:
            yield "float3x3 tangent_frame = {varyings.world_tangent, varyings.world_bitangent, varyings.world_normal};"
        for field in self.input.fields:
            if expression := self._get_fragment_expression(field):
                yield f"surface_input.{field.name} = {expression};"
            elif self._get_vertex_expression(field):
                yield f"surface_input.{field.name} = varyings.input_{field.name};"
        yield f"{self.output.name} surface = ({self.output.name})0;"
        yield f"surface.Normal = {'float3(0, 0, 1)' if self.is_tangent_space else 'varyings.world_normal'};"
        if "Occlusion" in self.output_fields:
            yield "surface.Occlusion = 1;"
        yield f"{self.surface.name}(surface_input, surface);"
        if cutoff := self.names.get("alphatest"):
            yield f"clip(surface.Alpha - {cutoff});"
        if self.is_tangent_space:
            yield "surface.Normal = normalize(mul(surface.Normal.xyz, tangent_frame));"

    def _generate_lighting(self, light_mode: str) -> Iterator[str]:
        is_base = light_mode == "ForwardBase"
        shadow = " * light.shadow_attenuation" if self._receives_shadows(light_mode) else ""
        yield "NdotlLight light = ndotl_get_pass_light(varyings.world_position);"
        yield f"float attenuation = light.distance_attenuation{shadow};"
        view = "normalize(view_direction + light.direction)" if "halfasview" in self.flags else "view_direction"
        if self.uses_gi:
            yield f"UnityGI gi = ndotl_make_gi(light.direction, surface.Normal, {1 if is_base else 'attenuation'});"
            if is_base:
                gi_input = "ndotl_make_gi_input(gi.light, varyings.world_position, view_direction, attenuation)"
                yield f"{self.lighting.name}_GI(surface, {gi_input}, gi);"
            arguments = ["surface", view, "gi"]
        else:
            arguments = ["surface", "light.direction", view, "attenuation"]
        if len(self.lighting.parameters) < len(arguments):
            arguments.remove(view)
        yield f"float4 color = {self.lighting.name}({', '.join(arguments)});"
        if is_base and not self.uses_gi and "noambient" not in self.flags:
            yield "color.rgb += surface.Albedo * ndotl_sample_ambient(normalize(varyings.world_normal));"
        if is_base and "Emission" in self.output_fields:
            yield "color.rgb += surface.Emission;"
        # As in Unity, a finalcolor function takes over the fog.
        if "finalcolor" in self.names:
            yield f"{self.names['finalcolor']}(surface_input, surface, color);"
        elif "nofog" not in self.flags:
            yield f"color.rgb = ndotl_apply_fog(color.rgb, {'unity_FogColor.rgb' if is_base else '0'});"
        if not self.transparency and "keepalpha" not in self.flags:
            yield "color.a = 1;"
        yield "return color;"

    def _get_attribute(self, name: str) -> str:
        if not any(field.name == name for field in self.module.structs[self.vertex_type].fields):
            raise ShaderError(self.location, f"the vertex struct `{self.vertex_type}` needs a member named `{name}`")
        return f"v.{name}"

    def _find_function(self, name: str, role: str, *parameter_counts: int) -> Function:
        overloads = [function for function in self.module.functions.get(name, ()) if function.body is not None]
        if not overloads:
            hint = suggest_name(name, self.module.functions, cutoff=0.85)
            raise ShaderError(self.location, f"the {role} `{name}` is not defined{hint}")
        matches = [function for function in overloads if len(function.parameters) in parameter_counts]
        if not matches:
            counts = " or ".join(map(str, parameter_counts))
            raise ShaderError(self.location, f"the {role} `{name}` must take {counts} parameters")
        return matches[-1]

    def _find_struct(self, parameter: Variable) -> Struct:
        self.module.resolve_type(parameter)  # reports an unknown type
        if parameter.type_name not in self.module.structs:
            raise ShaderError(parameter.location, f"`{parameter.name}` must be a struct, not {parameter.type_name}")
        return self.module.structs[parameter.type_name]
