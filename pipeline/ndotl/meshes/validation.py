"""Validates the meshes and models that a caller constructed, since kernels do not check indices."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from ndotl.assets.material import Map, Material
from ndotl.assets.mesh import Mesh
from ndotl.assets.model import Model, Part
from ndotl.errors import Error
from ndotl.meshes.building import make_mesh
from ndotl.meshes.parts import make_part

_ARRAY_FIELDS = "positions", "triangles", "normals", "uvs", "uvs1", "colors", "tangents", "lines", "points"
_DEFAULT_MATERIAL = Material()

# None where the key is its own result, which would otherwise keep it alive.
_valid_models: WeakKeyDictionary[Model | Mesh, Model | None] = WeakKeyDictionary()
_valid_meshes: WeakKeyDictionary[Mesh, Mesh | None] = WeakKeyDictionary()
_valid_materials: WeakKeyDictionary[Material, Material | None] = WeakKeyDictionary()


def mark_valid(model: Model) -> Model:
    """Exempts a model whose meshes came from `make_mesh`, and makes their arrays read-only."""
    for mesh in {each.mesh for part in model.parts for each in (part, *part.variants.values())}:
        for array in (*(getattr(mesh, name) for name in _ARRAY_FIELDS), *mesh.attributes.values()):
            if array is not None:
                array.flags.writeable = False
        _valid_meshes[mesh] = None
    _valid_models[model] = None
    return model


def get_valid_model(source: Model | Mesh) -> Model:
    """A model with validated copies of the arrays. Each source is converted once."""
    if source not in _valid_models:
        if isinstance(source, Mesh):
            # A copy, since the value must not reference its key.
            model = Model((make_part(replace(_get_valid_mesh(source)), _DEFAULT_MATERIAL),))
        else:
            model = replace(source, parts=tuple(map(_validate_part, source.parts)))
        _valid_models[source] = mark_valid(model)
    return _valid_models[source] or source  # type: ignore[return-value]


def validate_material(material: Material) -> Material:
    """Returns `material`, or a copy whose `color` has gained its alpha."""
    if material not in _valid_materials:
        for name, value in vars(material).items():
            if (name == "texture" or name.endswith("_map")) and not isinstance(value, Map | None):
                raise Error(f"a material's {name} must be an ndotl.Map, got {type(value).__name__}")
            if (name in ("color", "specular", "emission") or name.endswith("_color")) and value is not None:
                array = np.asarray(value)
                if array.dtype.kind not in "iuf" or array.shape not in ((3,), (3 + (name == "color"),)):
                    raise Error(f"a material's {name} must be an array of RGB numbers, got {value!r}")
        has_alpha = len(material.color) == 4
        _valid_materials[material] = (
            None if has_alpha else replace(material, color=np.array([*material.color, 1], np.float32))
        )
    return _valid_materials[material] or material


def _validate_part(part: Part) -> Part:
    if not (isinstance(part, Part) and isinstance(part.mesh, Mesh) and isinstance(part.material, Material)):
        raise Error("each of a model's parts must be an ndotl.Part with an ndotl.Mesh and an ndotl.Material")
    matrix = np.array(part.matrix, float)
    if matrix.shape != (4, 4):
        raise Error(f"a part's matrix must have the shape (4, 4), got {matrix.shape}")
    variants = frozendict((name, _validate_part(each)) for name, each in part.variants.items())
    return replace(
        part,
        mesh=_get_valid_mesh(part.mesh),
        material=validate_material(part.material),
        matrix=matrix,
        variants=variants,
    )


def _get_valid_mesh(mesh: Mesh) -> Mesh:
    if mesh not in _valid_meshes:
        arrays = {name: getattr(mesh, name) for name in _ARRAY_FIELDS}
        _valid_meshes[mesh] = make_mesh(**arrays, srgb_colors=mesh.srgb_colors, attributes=mesh.attributes)
    return _valid_meshes[mesh] or mesh
