"""The input of the render graph. A field that no override changed is the same object as in the previous frame."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, make_dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from ndotl.assets.deformation import Deformation
from ndotl.assets.material import Material
from ndotl.assets.mesh import Mesh
from ndotl.assets.sky import Sky
from ndotl.document.ambient import AmbientConfig
from ndotl.document.pass_state import DepthTest, StencilConfig
from ndotl.document.studio import GroundConfig
from ndotl.scene.view import ORIGIN, SceneBounds, Vector, View
from ndotl.stages import kinds
from ndotl.stages.calls import StageError, format_stage_location, overrides_method
from ndotl.stages.channels import Channel, ChannelFormat
from ndotl.stages.selection import Lamps
from ndotl.stages.uniforms import OPAQUE_TARGETS

_PassStages: Any = make_dataclass(
    "_PassStages", [(kind, kinds.KINDS[kind]) for kind in kinds.PASS_KINDS], frozen=True, eq=False
)


@dataclass(frozen=True, eq=False)
class ShaderPass(_PassStages):  # type: ignore[misc]
    """Render state, and a stage for each of `PASS_KINDS` as an attribute. `raster.cull` is never None."""

    name: str
    depth_test: DepthTest
    depth_write: bool
    depth_offset: tuple[float, float]
    color_mask: tuple[bool, bool, bool, bool]
    stencil: StencilConfig | None
    queue: int
    cast_shadows: bool | Literal["only"] | None
    base: bool
    is_transparent: bool  # the fragment's alpha is used; otherwise it is 1

    def replace_stages(self, **stages: Any) -> Self:
        return replace(self, **stages)

    @property
    def vertex_stage(self) -> kinds.Vertex | kinds.Program:
        return self.program if overrides_method(self.program, kinds.Program, "shade_vertex") else self.vertex

    @property
    def has_fragment_program(self) -> bool:
        return overrides_method(self.program, kinds.Program, "shade_fragment")

    @property
    def has_standard_surface(self) -> bool:
        """Whether it samples the material's maps only at the interpolated UVs."""
        return bool(vars(type(self.surface)).get("is_standard")) and not self.has_fragment_program

    @property
    def has_program_tests(self) -> bool:
        """Whether its fragment program may discard or write depth."""
        return self.has_fragment_program and self.program.discards_or_writes_depth

    @cached_property
    def reads(self) -> frozenset[str]:
        """The opaque scene's targets that its stages sample."""
        if unknown := kinds.get_sampled_targets(self.program).difference(OPAQUE_TARGETS):
            location = format_stage_location(self.program, "shade_fragment")
            choices, names = " and ".join(OPAQUE_TARGETS), ", ".join(sorted(unknown))
            raise StageError(f"{location}: `reads` may list {choices}, got {names}")
        return frozenset(name for kind in kinds.PASS_KINDS for name in kinds.get_sampled_targets(getattr(self, kind)))


@dataclass(frozen=True, eq=False)
class MaterialInstance:
    """A material and its passes. Material instances, pass tuples and stages are interned."""

    material: Material
    passes: tuple[ShaderPass, ...]
    cast_shadows: bool = True
    receive_shadows: bool = True


@dataclass(frozen=True, eq=False)
class Instances:
    """The I meshes to draw, in the document's order: one for each object, or for each part of a model file."""

    meshes: tuple[Mesh, ...]
    material_instances: tuple[MaterialInstance, ...]
    matrices: NDArray[np.float64]  # (I, 4, 4)
    objects: NDArray[np.int32]  # (I,) the object's index in `scene.objects`
    ids: NDArray[np.int32]  # (I,) its `id`
    layers: NDArray[np.int32]  # (I,) bit masks
    first_triangle_ids: NDArray[np.int32]  # (I,) the `triangle_id` of the mesh's first triangle
    origin: Vector = ORIGIN  # the floating origin; `matrices` are not relative to it
    deformations: Mapping[int, Deformation] = frozendict()  # by the index of each skinned or morphed instance
    rest: Instances | None = None  # the same in their default pose, if any are animated

    @cached_property
    def sizes(self) -> NDArray[np.float32]:
        """(I, 1) the diameter of each instance's object, from its parts' bounding boxes in the default pose."""
        if self.rest is not None:
            return self.rest.sizes
        corners = np.array([mesh.box_corners for mesh in self.meshes]) @ self.matrices[:, :3, :3].mT
        corners += self.matrices[:, None, :3, 3]
        _, first_indices, owners, counts = np.unique_all(self.objects)
        centres = np.add.reduceat(corners.mean(axis=1), first_indices) / counts[:, None]
        radii = np.linalg.norm(corners - centres[owners, None], axis=-1).max(axis=1)
        return 2 * np.maximum.reduceat(radii, first_indices)[owners, None].astype(np.float32)


@dataclass(frozen=True, eq=False)
class Illumination:
    lamps: Lamps
    sky: Sky


@dataclass(frozen=True, eq=False)
class OutputSettings:
    samples: int
    linear: bool  # `color_space` is `linear`
    channels: tuple[str, ...]
    tonemap: kinds.Tonemap
    background: NDArray[np.float32]  # premultiplied RGBA: (4,), or (H·W, 4) for an image
    effects: tuple[kinds.Effect, ...]
    shadow_map: kinds.ShadowMap
    data_channels: Mapping[str, type[Channel]]  # every registered one, and the requested ones with an argument
    skybox_blur: float | None  # None unless the background is the environment
    ambient: AmbientConfig  # only its own fields, not a subclass's
    ground: GroundConfig | None
    occlusion: kinds.Occlusion
    alpha_threshold: float
    data_offset: tuple[float, float]

    @cached_property
    def formats(self) -> Mapping[str, ChannelFormat]:
        return frozendict({name: channel.get_format() for name, channel in self.data_channels.items()})

    @cached_property
    def has_labels(self) -> bool:
        """Whether a requested channel holds ids that have names."""
        return any("labels" in self.data_channels[name].reads for name in self.channels if name in self.data_channels)


@dataclass(frozen=True, eq=False)
class Scene:
    instances: Instances
    view: Callable[[SceneBounds], View]  # framing depends on the vertex stages' output
    illumination: Callable[[View], Illumination]  # the studio rig rotates with the camera
    output: OutputSettings
    time: float = 0.0
    placements: tuple[Any, ...] = (), ()  # the fields of `FramePoses` after its view
    prototypes: Sequence[Any] = ()  # each object's `Prototype`
    build_flow_target: Callable[[], Scene] | None = None  # the second state, for optical flow
