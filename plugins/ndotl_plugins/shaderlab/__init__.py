"""The front end for Unity shaders: ShaderLab files, their Cg and HLSL programs, and `.mat` files."""

from pathlib import Path

import ndotl
lazy from ndotl_plugins.shaderlab.loader import load_shader
lazy from ndotl_plugins.shaderlab.materials.loader import load_material
lazy from ndotl_plugins.shaderlab.project import allow_project


def _load_shader_file(path: Path, directory: ndotl.Folder) -> ndotl.Shader:
    return load_shader(path, allow_project(directory))


def _load_material_file(path: Path, directory: ndotl.Folder) -> ndotl.Shader:
    return load_material(path, allow_project(directory))


SHADER_LOADERS = {".shader": _load_shader_file, ".mat": _load_material_file}
