"""Turns selected ShaderLab passes into ndotl passes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import ndotl
from ndotl.shading import DIRECTIONAL
from ndotl_plugins.shaderlab.hlsl.parser import scan_pragmas
from ndotl_plugins.shaderlab.hlsl.source import ShaderError, SourceText
from ndotl_plugins.shaderlab.language.model import Command, Pass, Program
from ndotl_plugins.shaderlab.runtime.includes import (
    LIBRARY_DIRECTORY,
    PRELUDES,
    IncludeResolver,
    read_prelude,
    upgrade_source,
)
from ndotl_plugins.shaderlab.runtime.keywords import PLATFORM_MACROS
from ndotl_plugins.shaderlab.runtime.lights import ForwardBaseLights
from ndotl_plugins.shaderlab.runtime.program import UnityProgram
from ndotl_plugins.shaderlab.runtime.selection import PassSelection, get_light_mode
from ndotl_plugins.shaderlab.runtime.state import RenderState, parse_queue
from ndotl_plugins.shaderlab.runtime.variants import PassProgram, ProgramSpec, check_pragmas, parse_module
from ndotl_plugins.shaderlab.runtime.vertex_plan import can_share_vertices, has_same_varyings
lazy from ndotl_plugins.shaderlab.surface import SURFACE_PRELUDE, generate_surface_passes

_LAST_OPAQUE_QUEUE = 2500  # in the built-in pipeline, later queues receive no shadows
# For a pass without a program. The default vertex stage rounds depth differently, so later passes would z-fight.
_DEPTH_ONLY_SOURCE = """#pragma vertex ndotl_vertex
#pragma fragment ndotl_fragment
float4 ndotl_vertex(float4 position : POSITION) : SV_POSITION { return UnityObjectToClipPos(position); }
float4 ndotl_fragment() : SV_Target { return 0; }"""

type CompiledPass = tuple[Pass, PassProgram | None]


class PassCompiler:
    """Compiles a shader's programs for one material's keywords and one colour space."""

    def __init__(
        self,
        selection: PassSelection,
        directory: ndotl.Folder,
        property_names: frozenset[str],
        keywords: frozenset[str],
        linear: bool,
    ) -> None:
        self._selection, self._directory, self._property_names = selection, directory, property_names
        self._keywords, self._linear = keywords, linear
        self._queue = parse_queue(selection.subshader.tags, selection.subshader.location)
        self.passes = [each for shader_pass in selection.passes for each in self._compile_pass(shader_pass)]
        self._casters = [each for each in self.passes if get_light_mode(each[0]) == "shadowcaster"]
        self.passes = [each for each in self.passes if each not in self._casters]

    def build_passes(self, values: Mapping[str, Any]) -> list[dict[str, Any]]:
        """The items of `pipeline.passes`."""
        if not self._casters and self._selection.shadow_caster:
            self._casters = list(self._compile_pass(self._selection.shadow_caster))
        casts_shadows = self._selection.subshader.tags.get("forcenoshadowcasting", "").lower() != "true"
        passes = [self._build_pass(*each, values) for each in (*self.passes, *self._casters[:casts_shadows])]
        for index, is_same in self._shared_passes.items():
            base, additive = (keys["program"] for keys in passes[index : index + 2])
            if not base.alpha_to_mask:
                reruns = additive.reruns_vertex_function or not is_same
                passes[index]["program"] = replace(base, shares_vertices=True, stores_inputs=reruns)
                passes[index + 1]["program"] = replace(additive, shares_vertices=True, reruns_vertex_function=reruns)
        names = [keys["name"] for keys in passes]
        for index, keys in enumerate(passes):
            keys["name"] += f"_{index}" if keys["name"] in names[:index] else ""
        return passes

    @cached_property
    def _shared_passes(self) -> dict[int, bool]:
        """The index of each pass whose fragments the next, a ForwardAdd pass, can use, and whether its varyings too."""
        return {
            index: has_same_varyings(base.get_variant(), additive.get_variant())
            for index, ((_, base), (_, additive)) in enumerate(pairwise(self.passes))
            if base and additive and additive.is_per_light and not base.is_per_light
            if can_share_vertices(base.get_variant(), additive.get_variant())
        }

    def _build_pass(self, shader_pass: Pass, program: PassProgram | None, values: Mapping[str, Any]) -> dict[str, Any]:
        light_mode, state = get_light_mode(shader_pass), RenderState(shader_pass.state, values)
        name = "".join(
            letter if letter.isalnum() else "_"
            for letter in shader_pass.name or shader_pass.tags.get("lightmode", "Always")
        )
        keys = {
            "name": name if name[:1].isalpha() else f"pass_{name}",
            "queue": self._queue,
            "lights": self._select_lights(shader_pass),
        }
        if program is not None:
            reruns = program.is_per_light and not program.has_fixed_varyings
            keys["program"] = UnityProgram(
                program, self._selection.grab_textures, state.alpha_to_mask, reruns_vertex_function=reruns
            )
        if light_mode == "shadowcaster":
            return keys | {
                "raster": {"use": "triangles", "cull": state.cull},
                "blend": "replace",
                "cast_shadows": "only",
            }
        keys |= state.build_pass_keys(light_mode == "forwardadd") | {"cast_shadows": False}
        if shader_pass.program is None:
            if state.writes_color:
                commands = "".join(f" (`{command}`)" for command in list(shader_pass.legacy_commands)[:1])
                raise ShaderError(
                    shader_pass.location, f"fixed-function passes{commands} are not supported; add a CGPROGRAM"
                )
            keys["color_mask"] = "none"
        return keys

    def _select_lights(self, shader_pass: Pass) -> Any:
        light_mode = get_light_mode(shader_pass)
        if light_mode == "shadowcaster":
            return "none"
        if self._selection.is_urp or light_mode == "vertex":
            return "all"
        if light_mode == "forwardadd":
            return {"use": "ranked", "role": "add"}
        if light_mode != "forwardbase" or "onlydirectional" in shader_pass.tags.get("passflags", "").lower():
            return "main"
        has_additive_pass = any(get_light_mode(each) == "forwardadd" for each, _ in self.passes)
        return ForwardBaseLights() if has_additive_pass else ForwardBaseLights(pixel_lights=1)

    def _compile_pass(self, shader_pass: Pass) -> Iterator[CompiledPass]:
        program, includes = shader_pass.program, shader_pass.includes
        if program is None:
            if get_light_mode(shader_pass) == "shadowcaster":
                yield shader_pass, None
                return
            program, includes = Program("cg", SourceText(_DEPTH_ONLY_SOURCE, str(LIBRARY_DIRECTORY / "depth_only"))), ()
        if program.language not in PRELUDES:
            raise ShaderError(shader_pass.location, "GLSLPROGRAM is not supported; use CGPROGRAM or HLSLPROGRAM")
        prelude = read_prelude(program.language)
        sources = *includes, program.source
        if program.language == "cg":
            sources = tuple(map(upgrade_source, sources))
        pragmas = tuple(pragma for source in sources for pragma in scan_pragmas(source) if pragma.arguments)
        check_pragmas(pragmas)
        light_mode = get_light_mode(shader_pass)
        defines = {**PLATFORM_MACROS, **({} if self._linear else {"UNITY_COLORSPACE_GAMMA": "1"})}
        receives_shadows = self._queue <= _LAST_OPAQUE_QUEUE
        spec = ProgramSpec(
            (*prelude, *sources), pragmas, defines, self._keywords, light_mode, receives_shadows, shader_pass.location,
            tuple(sorted(self._property_names)),
        )  # fmt: skip
        if any(pragma.arguments[0] == "surface" for pragma in pragmas):
            prelude.append(SourceText(SURFACE_PRELUDE, str(LIBRARY_DIRECTORY / "builtin/surface")))
            yield from self._compile_surface_shader(shader_pass, spec._replace(sources=(*prelude, *sources)))
        elif shader_pass.is_implicit:
            raise ShaderError(
                shader_pass.location, "a program must be inside a `Pass`, unless it has `#pragma surface`"
            )
        else:
            yield shader_pass, PassProgram.compile(_add_pass_macro(spec), self._directory)

    def _compile_surface_shader(self, shader_pass: Pass, spec: ProgramSpec) -> Iterator[CompiledPass]:
        pragma = next(pragma for pragma in spec.pragmas if pragma.arguments[0] == "surface")
        module, _ = parse_module(
            _add_pass_macro(spec._replace(light_mode="forwardbase")), DIRECTIONAL, IncludeResolver(self._directory)
        )
        location = pragma.location
        pragmas = [each for each in spec.pragmas if each.arguments[0] not in ("surface", "vertex", "fragment")]
        for generated in generate_surface_passes(pragma, module, self._property_names):
            state = {key: Command(tuple(map(str.lower, words)), location) for key, words in generated.state.items()}
            tags = {**shader_pass.tags, "lightmode": generated.light_mode}
            pass_spec = spec._replace(
                sources=(*spec.sources, SourceText(generated.source, location.file, location.line)),
                pragmas=(*generated.pragmas, *pragmas),
                defines={**spec.defines, **generated.defines},
                light_mode=generated.light_mode.lower(),
            )
            yield (
                replace(shader_pass, tags=tags, state={**shader_pass.state, **state}),
                PassProgram.compile(pass_spec, self._directory),
            )


def _add_pass_macro(spec: ProgramSpec) -> ProgramSpec:
    if spec.light_mode not in ("forwardbase", "forwardadd", "shadowcaster"):
        return spec
    return spec._replace(defines={**spec.defines, f"UNITY_PASS_{spec.light_mode.upper()}": "1"})
