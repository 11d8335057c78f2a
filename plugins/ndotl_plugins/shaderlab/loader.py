"""Loads a `.shader` file as an `ndotl.Shader`."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import ndotl
from ndotl_plugins.shaderlab.hlsl.source import ShaderError
from ndotl_plugins.shaderlab.language.model import ShaderFile
from ndotl_plugins.shaderlab.runtime.effect import UnityEffect
from ndotl_plugins.shaderlab.runtime.inspection import find_uniform_names, is_image_effect
from ndotl_plugins.shaderlab.runtime.passes import PassCompiler
from ndotl_plugins.shaderlab.runtime.properties import describe_property, find_property_keywords
from ndotl_plugins.shaderlab.runtime.selection import PassSelector, read_shader_file
from ndotl_plugins.shaderlab.runtime.state import RenderState


def load_shader(path: Path, directory: ndotl.Folder) -> ndotl.Shader:
    """`directory` confines the files that the shader includes or refers to."""
    return UnityShader(read_shader_file(path), directory)


class UnityShader(ndotl.Shader):
    def __init__(self, file: ShaderFile, directory: ndotl.Folder) -> None:
        self._file, self._directory = file, directory
        self._selection = PassSelector(directory).select_passes(file)
        self._compilers: dict[tuple[frozenset[str], bool], PassCompiler] = {}
        self.properties = {declaration.name: describe_property(declaration) for declaration in file.properties}
        self.is_effect = is_image_effect(self._selection, self.properties)

    @cached_property
    def uniform_names(self) -> frozenset[str]:  # type: ignore[override]
        return frozenset(find_uniform_names(self._selection, self._directory)) - self.properties.keys()

    def build_pipeline(self, values: Mapping[str, Any], keywords: frozenset[str], linear: bool) -> Mapping[str, Any]:
        return {"passes": self._get_compiler(values, keywords, linear).build_passes(values)}

    def build_effect(self, values: Mapping[str, Any], keywords: frozenset[str], linear: bool) -> ndotl.Effect:
        effects = []
        for shader_pass, program in self._get_compiler(values, keywords, linear).passes:
            if program is None or shader_pass.program is None or shader_pass.is_implicit:
                raise ShaderError(shader_pass.location, "an image effect's pass needs a vertex and a fragment function")
            blend = frozendict(RenderState(shader_pass.state, values).get_blend(False))
            effects.append((program, blend))
        return UnityEffect(tuple(effects), dict(values))

    def _get_compiler(self, values: Mapping[str, Any], keywords: frozenset[str], linear: bool) -> PassCompiler:
        key = keywords.union(find_property_keywords(self._file.properties, values)), linear
        if key not in self._compilers:
            self._compilers[key] = PassCompiler(self._selection, self._directory, frozenset(self.properties), *key)
        return self._compilers[key]
