"""The kinds of stage. A technique subclasses one as a frozen dataclass, whose fields are its parameters."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np

from ndotl.ir import Array
from ndotl.ir.uniforms import Parameterised
from ndotl.shading import trace_transmittance
from ndotl.stages.assembly import Assembly
from ndotl.stages.occlusion import AmbientRay, RayOcclusion
from ndotl.stages.parameters import Color, Range
from ndotl.stages.program_io import EffectInputs, EffectPass, FragmentInputs, FragmentOutput, Pixel
from ndotl.stages.ray_path import RayPath
from ndotl.stages.selection import Lamps, Receivers, Selection
from ndotl.stages.shadow_views import ShadowCube, ShadowRay, ShadowScene, ShadowView
from ndotl.stages.uniforms import OPAQUE_TARGETS
from ndotl.stages.values import Environment, Fragment, Light, MeshVertex, ShadowTexels, SurfacePoint, Transform
lazy from ndotl.assets.material import Material
lazy from ndotl.assets.mesh import Mesh
lazy from ndotl.assets.sky import Sky


class Stage(Parameterised):
    """The base class of every kind."""

    kind: ClassVar[str]
    obeys: ClassVar[tuple[str, ...]] = ()  # laws that it claims beyond its kind's basic ones
    waives: ClassVar[tuple[str, ...]] = ()  # basic laws that it breaks on purpose


class KindSpec(NamedTuple):
    """A row of the table from which the registry, the document's fields and `ShaderPass` are derived."""

    base: type[Stage]
    default_stage: str
    frame_key: str | None  # its key in `pipeline` if it runs once per frame; None if each pass has one
    is_list: bool  # `frame_key` holds a list of stages


KIND_SPECS: dict[str, KindSpec] = {}


def _declare_kind[T: type[Stage]](
    kind: str, default_stage: str, frame_key: str | None = None, is_list: bool = False
) -> Callable[[T], T]:
    def declare(base: T) -> T:
        base.kind, KIND_SPECS[kind] = kind, KindSpec(base, default_stage, frame_key, is_list)
        return base

    return declare


def get_sampled_targets(stage: Stage) -> frozenset[str]:
    """The opaque targets in the class attribute `reads`. `Stage` omits it, so the name is free for a parameter."""
    names = getattr(type(stage), "reads", ())
    if isinstance(names, property) and isinstance(stage, Program):
        names = names.__get__(stage)
    if not isinstance(names, str | Collection) or "reads" in getattr(stage, "__dict__", ()):
        return frozenset()
    targets = frozenset(map(str, [names] if isinstance(names, str) else names))
    return targets if isinstance(stage, Program) else targets.intersection(OPAQUE_TARGETS)


@_declare_kind("vertex", default_stage="standard")
class Vertex(Stage, ABC):
    """Transforms a mesh's vertices to world space."""

    @abstractmethod
    def transform(self, vertex: MeshVertex, model: Transform) -> MeshVertex:
        """The vertex in world space, made with `vertex.replace`."""


@_declare_kind("raster", default_stage="triangles")
@dataclass(frozen=True, kw_only=True)
class Raster(Stage):
    """Chooses the triangles that are filled, and may reject fragments of them."""

    cull: Literal["back", "front", "none"] | None = None  # unset: `back`, or `none` for a double-sided material

    def assemble(self, mesh: Mesh) -> Assembly:
        """The triangles to rasterize for a mesh. Runs once for each mesh, on real arrays."""
        return Assembly.of(mesh, mesh.triangles, mesh.lines, mesh.points)

    def keep(self, fragment: Fragment) -> Array:
        """False where the fragment is not drawn."""
        return True


@_declare_kind("interpolation", default_stage="phong")
class Interpolation(Stage, ABC):
    """Interpolates a triangle's vertex values at a pixel."""

    per_vertex: ClassVar[bool] = False  # light the vertices and interpolate the colour

    def weights(self, fragment: Fragment) -> Array:
        """Each vertex's weight in the attributes."""
        return fragment.weights

    @abstractmethod
    def normal(self, fragment: Fragment, weights: Array) -> Array:
        """The front side's normal."""


@_declare_kind("surface", default_stage="material")
class Surface(Stage, ABC):
    """Evaluates the material at a surface point."""

    # True for a class, but not its subclasses, that samples the maps at the mesh's UVs and takes alpha from `texture`.
    # Atlases are then padded, and minified cut-outs keep their coverage.
    is_standard: ClassVar[bool] = False

    @abstractmethod
    def describe(self, surface: SurfacePoint, material: Material) -> SurfacePoint:
        """The point to light. `surface` arrives with the vertex colour and the material's numbers, but no maps."""


@_declare_kind("lights", default_stage="all")
class Lights(Stage, ABC):
    """Chooses the lights that a pass draws."""

    @abstractmethod
    def select(self, lamps: Lamps, receivers: Receivers) -> Selection:
        """Runs on real arrays, whenever a light or an object has changed."""

    def at_vertex(self, normal: Array, light: Light) -> Array:
        """What one of `Selection.vertex`'s lights adds to the ambient light at a vertex."""
        return light.radiance * np.maximum(np.sum(normal * light.direction, axis=-1, keepdims=True), 0)


@_declare_kind("lighting", default_stage="lambert")
class Lighting(Stage):
    """Turns light and a surface into a colour."""

    def direct(self, surface: SurfacePoint, light: Light) -> Array:
        """The RGB that one light adds. A model that does not override it has only the base term."""
        return np.zeros_like(surface.albedo)

    def indirect(self, surface: SurfacePoint, environment: Environment) -> Array:
        """The base term: the RGB that is there with no light."""
        return surface.albedo * environment.diffuse(surface.normal) * surface.occlusion + surface.emission


@_declare_kind("attenuation", default_stage="unity")
class Attenuation(Stage, ABC):
    """Dims a point or spot light with distance."""

    @abstractmethod
    def factor(self, distance: Array, range: Array) -> Array:
        """The fraction of the light that arrives. It is taken as 0 from `range` on."""


@_declare_kind("cone", default_stage="smooth")
class Cone(Stage, ABC):
    """Dims a spot light away from its axis."""

    @abstractmethod
    def factor(self, cos_angle: Array, cos_inner: Array, cos_outer: Array) -> Array:
        """The fraction of the light at an angle off the axis. It is taken as 0 outside `cos_outer`."""


@_declare_kind("ambient", default_stage="sh9")
class Ambient(Stage, ABC):
    """Turns the scene's sky into light on a surface."""

    @abstractmethod
    def diffuse(self, sky: Sky, normal: Array) -> Array:
        """What a white Lambert surface with this normal shows."""

    def specular(self, sky: Sky, direction: Array, roughness: Array) -> Array:
        """What a reflection in this direction shows."""
        return self.diffuse(sky, direction)


@_declare_kind("occlusion", default_stage="traced", frame_key="occlusion")
class Occlusion(Stage, ABC):
    """Finds what blocks ambient light, for `scene.ambient.shadows` and `scene.ambient.occlusion`."""

    @abstractmethod
    def trace_ray(self, ray: AmbientRay) -> RayOcclusion:
        """What lies between a surface point and the sky in one direction."""


@_declare_kind("refraction", default_stage="traced")
class Refraction(Stage, ABC):
    """Finds the light that a material with transmission lets through and reflects."""

    traces_rays: ClassVar[bool] = True  # if not, glass is exported, and shows the environment

    @abstractmethod
    def transmit(self, surface: SurfacePoint, path: RayPath) -> Array:
        """`Environment.transmitted`, as a sum of `path`'s rays. Inside a solid, it is all of the surface's light."""

    def reflect(self, surface: SurfacePoint, path: RayPath, direction: Array, roughness: Array, light: Array) -> Array:
        """`Environment.specular`, whose `light` is given as it is for any other material."""
        return light

    def compute_absorption(self, surface: SurfacePoint) -> Array:
        """The RGB coefficient σ of the Beer–Lambert law, exp(−σ · distance)."""
        if "attenuation_color" not in surface:
            return np.zeros(3, np.float32)
        return -np.log(np.clip(surface.attenuation_color, 1e-30, 1)) / surface.attenuation_distance


@_declare_kind("shadow", default_stage="pcf")
class Shadow(Stage, ABC):
    """Filters a light's depth map."""

    @abstractmethod
    def visibility(self, texels: ShadowTexels) -> Array:
        """From 0 in full shadow to 1 in full light."""

    def trace_visibility(self, ray: ShadowRay) -> Array:
        """What every texel holds where no map is accurate, and for a light that has a size: one number, or RGB."""
        return trace_transmittance(ray.origin, ray.direction, ray.distance)


class TracedShadow(Shadow):
    """Uses `trace_visibility` everywhere, and no depth map."""

    def visibility(self, texels: ShadowTexels) -> Array:
        return texels.lit(0, 0)


@_declare_kind("shadow_map", default_stage="fitted", frame_key="shadow_map")
class ShadowMap(Stage, ABC):
    """Chooses the views from which each light's depth maps are rendered."""

    @abstractmethod
    def select_views(self, lamps: Lamps, scene: ShadowScene) -> Mapping[int, ShadowCube | Sequence[ShadowView]]:
        """By light index. A point uses the first of a light's views that covers it. Runs on real arrays."""

    def get_texel_tolerance(self) -> float | None:
        """Scales the texel size past which rays replace the maps. With None, only translucent casters are traced."""
        return None


@_declare_kind("fog", default_stage="none")
@dataclass(frozen=True, kw_only=True)
class Fog(Stage, ABC):
    """Fades surfaces into a colour with distance."""

    color: Color = (0.5, 0.5, 0.5)  # what distant surfaces fade to

    @abstractmethod
    def visibility(self, surface: SurfacePoint) -> Array:
        """From 0 where only fog shows to 1 where there is none."""


@_declare_kind("blend", default_stage="replace")
class Blend(Stage, ABC):
    """Combines a draw's colour with what is already there."""

    @abstractmethod
    def combine(self, source: Array, destination: Array) -> Array:
        """Premultiplied RGBA, from a `source` with straight alpha and a premultiplied `destination`."""


@_declare_kind("tonemap", default_stage="clamp", frame_key="tonemap")
@dataclass(frozen=True, kw_only=True)
class Tonemap(Stage, ABC):
    """Maps colours to the displayable range."""

    exposure: Annotated[float, Range(-32, 32)] = 0.0  # in stops, applied before `map`

    @abstractmethod
    def map(self, color: Array) -> Array:
        """RGB from 0 to 1, before encoding."""


@_declare_kind("program", default_stage="forward")
class Program(Stage):
    """Replaces a pass's vertex shading, its fragment shading or both. The other stages supply the rest."""

    per_light: ClassVar[bool] = False  # `shade_fragment` runs, and is blended, once for each of the pass's lights
    shares_vertices: ClassVar[bool] = False  # if `per_light`, it may be shaded on the pass before's fragments
    discards_or_writes_depth: ClassVar[bool] = True  # False promises that `shade_fragment` does neither
    applies_fog: ClassVar[bool] = False  # the fog stage applies only through `inputs.apply_fog`

    def shade_vertex(self, vertex: MeshVertex, model: Transform) -> MeshVertex:
        """`vertex.replace(...)` with a `clip_position` or a world-space `position`, and any varyings."""
        return vertex

    def shade_fragment(self, surface: SurfacePoint, inputs: FragmentInputs) -> Array | FragmentOutput:
        """RGBA with straight alpha."""
        return inputs.shade_forward()


@_declare_kind("effect", default_stage="none", frame_key="effects", is_list=True)
class Effect(Stage):
    """Post-processes `color`, before tone mapping."""

    def shade_pixel(self, pixel: Pixel, inputs: EffectInputs) -> Array:
        """Premultiplied RGBA."""
        return inputs.color.sample(pixel.uv)

    def get_passes(self) -> Sequence[EffectPass]:
        """The full-screen passes that it runs, in order. Called on the real parameters."""
        return [EffectPass(self)]


KINDS = {kind: spec.base for kind, spec in KIND_SPECS.items()}
PASS_KINDS = tuple(kind for kind, spec in KIND_SPECS.items() if spec.frame_key is None)
