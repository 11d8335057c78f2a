"""Per-vertex light with an unnormalised normal. The built-in vertex and interpolation stages both normalise."""

from dataclasses import dataclass

import ndotl
from ndotl.shading import Array, interpolate


@dataclass(frozen=True)
class Unnormalized(ndotl.Vertex):
    """Faulty: a normal that shrinks as the object grows, so that scale changes brightness.

    normal = M⁻ᵀn, printed as `mul(normal, _World2Object)`. Use it with `tutorial_gouraud` and `tutorial_diffuse`.
    The corrected stage is `standard`.
    """

    def transform(self, vertex: ndotl.MeshVertex, model: ndotl.Transform) -> ndotl.MeshVertex:
        return vertex.replace(position=model.point(vertex.position), normal=model.normal(vertex.normal))


@dataclass(frozen=True)
class RawGouraud(ndotl.Interpolation):
    """Lights each vertex with the normal from the vertex stage, without normalising it.

    The corrected stage is `gouraud`.
    """

    per_vertex = True
    waives = ("unit_normal",)  # only vertices are lit, and the vertex stage determines their normals' length

    def normal(self, fragment: ndotl.Fragment, weights: Array) -> Array:
        return interpolate(fragment.normals, weights)
