"""The callable shaders of a colour pass that draws glass."""

from dataclasses import replace
from typing import Any, NamedTuple

from ndotl.assets.material import Material
from ndotl.ir.callables import CallableShader, ShaderLibrary, Signature
from ndotl.programs import ray_paths
from ndotl.programs.color_target import ColorTarget
from ndotl.programs.fragment import FragmentProgram
from ndotl.programs.glass import SkyLight
from ndotl.programs.pass_shader import LightingInputs
from ndotl.programs.ray_queries import HitShaderTable
from ndotl.render_graph.interfaces import DrawList
from ndotl.render_graph.ray_scene import Shaders, disable_culling


class PathLibrary(NamedTuple):
    """Implements `ShaderLibrary`, on top of the frame's."""

    parent: ShaderLibrary
    shaders: dict[Signature, Shaders]

    @property
    def frame_uniforms(self) -> Any:
        return self.parent.frame_uniforms

    def get_shaders(self, signature: Signature) -> Shaders:
        return self.shaders[signature] if signature in self.shaders else self.parent.get_shaders(signature)


def build_path_shaders(
    draw_list: DrawList, lighting: tuple[LightingInputs, ...], target: ColorTarget
) -> dict[Signature, Shaders]:
    glass = [shader.program_index for shader in draw_list.shaders if shader.material.transmission is not None]
    if not glass:
        return {}
    programs, buffers = list(map(_make_two_sided, draw_list.programs)), draw_list.buffers
    sky_light = SkyLight(programs[glass[0]].passes[0].ambient, lighting[glass[0]].sky)
    table = HitShaderTable(buffers.triangles, draw_list.draws[:, :1].copy())
    # Ambient rays from every surface of every path would dominate the time, and glass reflects little of their light.
    unblocked = [replace(each, visibility=None) for each in lighting]
    return {
        ray_paths.TRACE_PATH: [CallableShader(ray_paths.trace_path, (buffers, table, sky_light))],
        ray_paths.LOOK_UP_BACKGROUND: [CallableShader(ray_paths.look_up_background, (target,))],
        ray_paths.SHADE_HIT: [
            CallableShader(
                ray_paths.shade_hit,
                (programs[index], (unblocked if _is_clear(material) else lighting)[index], material, buffers, table),
            )
            for index, material, *_ in draw_list.shaders
        ],
    }


def _is_clear(material: Material) -> bool:
    return material.transmission is not None and material.transmission > 0.5 and material.transmission_map is None


def _make_two_sided(program: FragmentProgram) -> FragmentProgram:
    return replace(program, passes=tuple(map(disable_culling, program.passes)))
