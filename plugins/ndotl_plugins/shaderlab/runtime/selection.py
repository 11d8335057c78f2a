"""Selects the SubShader and the passes that a forward renderer draws, following `UsePass` and `Fallback`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import ndotl
from ndotl import limits
from ndotl_plugins.shaderlab.hlsl.module import suggest_name
from ndotl_plugins.shaderlab.hlsl.source import ShaderError, read_source
from ndotl_plugins.shaderlab.language.model import GrabPass, Pass, ShaderFile, SubShader, UsePass
from ndotl_plugins.shaderlab.language.parser import parse_shaderlab
from ndotl_plugins.shaderlab.project import find_project_root, list_asset_directories
from ndotl_plugins.shaderlab.runtime.includes import LIBRARY_DIRECTORY, read_library_source

URP_LIGHT_MODES = "srpdefaultunlit", "universalforward", "universalforwardonly", "lightweightforward"  # in draw order
_FORWARD_LIGHT_MODES = "forwardbase", "forwardadd"
_UNLIT_LIGHT_MODES = "always", "srpdefaultunlit"
_DRAWN_LIGHT_MODES = "Always", "ForwardBase", "ForwardAdd", "Vertex", "SRPDefaultUnlit", "UniversalForward"
_UNDRAWN_PASS_NAMES = "META", "DEPTHONLY", "DEPTHNORMALS", "GBUFFER", "DEFERRED", "SHADOWCOLLECTOR", "UNIVERSAL2D"
# Unity's own shaders, by name. The others have no ShadowCaster pass.
_CUTOUT_CASTERS = re.compile(r"(legacy shaders/)?(transparent/cutout/|nature/tree)")
_OPAQUE_CASTERS = re.compile(
    r"(legacy shaders/|mobile/|universal render pipeline/)?(reflective/|self-illumin/|lightmapped/)?"
    r"((bumped|parallax|simple|complex) ?)?(diffuse|specular|vertexlit|standard|lit|decal)\b"
)
_SHADER_NAME = re.compile(r'^\s*shader\s*"([^"\n]*)"', re.IGNORECASE | re.MULTILINE)


class PassSelection(NamedTuple):
    subshader: SubShader
    passes: list[Pass]  # in draw order, without shadow casters
    shadow_caster: Pass | None  # one without a program draws the mesh as it is
    grab_textures: frozenset[str]
    is_urp: bool


def get_light_mode(shader_pass: Pass) -> str:
    return shader_pass.tags.get("lightmode", "always").lower()


def read_shader_file(path: Path) -> ShaderFile:
    return parse_shaderlab(read_source(path).text, str(path))


class PassSelector:
    def __init__(self, directory: ndotl.Folder) -> None:
        self._directory = directory

    def select_passes(self, shader: ShaderFile) -> PassSelection:
        """From the first SubShader that has a pass to draw, and is not for another render pipeline."""
        for subshader in shader.subshaders:
            pipeline = subshader.tags.get("renderpipeline", "").lower()
            if pipeline.startswith(("hd", "highdefinition")):
                continue
            items = list(self._expand_passes(subshader, (shader.name,)))
            passes = [item for item in items if isinstance(item, Pass)]
            modes = set(map(get_light_mode, passes))
            is_urp = pipeline.startswith(("universal", "lightweight")) or not modes.isdisjoint(URP_LIGHT_MODES[1:])
            if drawn := _select_urp_passes(passes) if is_urp else _select_forward_passes(passes):
                caster = _find_shadow_caster(passes) or self._find_fallback_caster(shader, (shader.name,))
                names = frozenset(item.texture_name or "_GrabTexture" for item in items if isinstance(item, GrabPass))
                return PassSelection(subshader, drawn, caster, names, is_urp)
        message = "no SubShader has a pass for forward rendering in the built-in pipeline or URP"
        for item in (item for each in shader.subshaders for item in each.passes if isinstance(item, Pass)):
            mode = item.tags.get("lightmode", "")
            if mode not in _DRAWN_LIGHT_MODES and (hint := suggest_name(mode, _DRAWN_LIGHT_MODES, cutoff=0.85)):
                raise ShaderError(item.location, f'{message}, and this one\'s LightMode is "{mode}"{hint}')
        raise ShaderError(shader.location, message)

    def _expand_passes(self, subshader: SubShader, users: tuple[str, ...]) -> Iterator[Pass | GrabPass]:
        """`users` are the shaders that led here."""
        for item in subshader.passes:
            if not isinstance(item, UsePass):
                yield item
            elif item.pass_name not in _UNDRAWN_PASS_NAMES:
                yield from self._find_used_passes(item, users)

    def _find_used_passes(self, use: UsePass, users: tuple[str, ...]) -> list[Pass | GrabPass]:
        shader = self._find_shader(use.shader_name)
        if shader is None:
            if use.pass_name in ("SHADOWCASTER", "CASTER") and (caster := _get_builtin_caster(use.shader_name)):
                return [caster]
            raise ShaderError(
                use.location,
                f'`UsePass`: no shader named "{use.shader_name}" is in the Unity project or beside this file',
            )
        for subshader in shader.subshaders:
            # Another shader's own `UsePass` keeps the name of the pass that it uses.
            named = [
                item
                for item in subshader.passes
                if (item.pass_name if isinstance(item, UsePass) else item.name) == use.pass_name
            ]
            if any(isinstance(item, UsePass) for item in named) and shader.name in users:
                raise ShaderError(use.location, f'`UsePass` of "{use.shader_name}/{use.pass_name}" refers to itself')
            if named:
                passes = self._expand_passes(replace(subshader, passes=named), (*users, shader.name))
                return list(islice(passes, limits.PASSES + 1))
        raise ShaderError(use.location, f'`UsePass`: "{use.shader_name}" has no pass named "{use.pass_name}"')

    def _find_fallback_caster(self, shader: ShaderFile, users: tuple[str, ...]) -> Pass | None:
        name = shader.fallback
        if name is None or name in users:
            return None
        if (caster := _get_builtin_caster(name)) or (fallback := self._find_shader(name)) is None:
            return caster
        users = *users, name
        passes = [
            item for each in fallback.subshaders for item in self._expand_passes(each, users) if isinstance(item, Pass)
        ]
        return _find_shadow_caster(passes) or self._find_fallback_caster(fallback, users)

    def _find_shader(self, name: str) -> ShaderFile | None:
        path = self._shader_paths.get(name)
        return None if path is None else read_shader_file(self._directory.find(str(path)))

    @cached_property
    def _shader_paths(self) -> dict[str, Path]:
        """By name. A file beside the shader takes precedence."""
        directory, paths = self._directory, dict[str, Path]()
        root = find_project_root(directory.root)
        groups = [directory.root.glob("*.shader")]
        groups += (each.rglob("*.shader") for each in (list_asset_directories(root)[:2] if root else ()))
        for path in (path for group in groups for path in sorted(group)):
            if directory.holds(str(path)) and path.is_file() and path.stat().st_size <= limits.SHADER_BYTES:
                for name in _SHADER_NAME.findall(read_source(path).text)[:1]:
                    paths.setdefault(name, path)
        return paths


def _select_forward_passes(passes: list[Pass]) -> list[Pass]:
    """As in Unity, vertex-lit passes are drawn only if there is no forward pass."""
    has_forward = any(get_light_mode(each) == "forwardbase" for each in passes)
    modes = *_UNLIT_LIGHT_MODES, *_FORWARD_LIGHT_MODES, *(() if has_forward else ("vertex",))
    return [each for each in passes if get_light_mode(each) in modes]


def _select_urp_passes(passes: list[Pass]) -> list[Pass]:
    """URP draws the first pass of each light mode."""
    first_passes = {get_light_mode(each).replace("always", "srpdefaultunlit"): each for each in reversed(passes)}
    return [first_passes[mode] for mode in URP_LIGHT_MODES if mode in first_passes]


def _find_shadow_caster(passes: list[Pass]) -> Pass | None:
    return next((each for each in passes if get_light_mode(each) == "shadowcaster"), None)


def _get_builtin_caster(shader_name: str) -> Pass | None:
    is_cutout = _CUTOUT_CASTERS.match(shader_name.lower()) is not None
    if not (is_cutout or _OPAQUE_CASTERS.match(shader_name.lower())):
        return None
    source = read_library_source(LIBRARY_DIRECTORY / "cutout_caster.shader")
    (caster,) = parse_shaderlab(source.text, source.file).subshaders[0].passes
    assert isinstance(caster, Pass)
    return caster if is_cutout else replace(caster, program=None)
