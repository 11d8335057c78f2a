"""Groups an object's passes into those that can share one visibility pass."""

from dataclasses import dataclass
from functools import cached_property

from ndotl.raster.coverage import DEPTH_TESTS
from ndotl.render_graph.interfaces import VisibilityPass
from ndotl.scene.scene import ShaderPass

LAST_OPAQUE_QUEUE = 2500  # later queues are sorted from far to near, as in Unity
_NEAREST_TESTS = "less", "less_equal"


@dataclass(frozen=True, eq=False)
class PassGroup:
    """Consecutive passes over the same triangles, where the later ones draw just what the first one drew."""

    order: int
    passes: tuple[ShaderPass, ...]
    sequence: tuple[ShaderPass, ...]  # all the object's passes

    @property
    def state(self) -> ShaderPass:
        """The pass whose raster, depth and stencil state the group has."""
        return self.passes[0]

    @cached_property
    def writes_color(self) -> bool:
        return any(any(each.color_mask) for each in self.passes)

    @cached_property
    def is_primary(self) -> bool:
        """Whether it is the first to write colour, and so stands for the object in data channels."""
        return any(
            each is next((first for first in self.sequence if any(first.color_mask)), None) for each in self.passes
        )

    @cached_property
    def is_shadow_only(self) -> bool:
        return self.state.cast_shadows == "only"

    @cached_property
    def casts_shadows(self) -> bool:
        """By default the primary group does, unless another pass has `cast_shadows`."""
        if self.state.cast_shadows is not None:
            return bool(self.state.cast_shadows)
        return self.is_primary and not any(each.cast_shadows for each in self.sequence)

    @cached_property
    def uses_stencil(self) -> bool:
        """Whether any of the object's passes does. Such objects are drawn one after another, in list order."""
        return any(each.stencil for each in self.sequence)

    @cached_property
    def is_blended_stencil(self) -> bool:
        return self.is_primary and self.uses_stencil and self.state.is_transparent

    @cached_property
    def is_sorted(self) -> bool:
        return self.state.queue > LAST_OPAQUE_QUEUE and not self.uses_stencil

    @cached_property
    def is_sorted_by_object(self) -> bool:
        """Depth writes only make sense in submission order, so such an object is sorted whole, by its centre."""
        return self.is_sorted and any(each.depth_write and each.queue == self.state.queue for each in self.sequence)

    @cached_property
    def reads(self) -> frozenset[str]:
        """The opaque scene's targets that any of the object's passes samples."""
        return frozenset(name for each in self.sequence for name in each.reads)

    @cached_property
    def visibility_pass(self) -> VisibilityPass:
        state = self.state
        if state.depth_write and state.depth_test in _NEAREST_TESTS and not (self.is_sorted or self.uses_stencil):
            return VisibilityPass(test=DEPTH_TESTS[state.depth_test])
        return VisibilityPass(True, self.is_sorted, late_tests=state.depth_write or self.uses_stencil)


def group_passes(passes: tuple[ShaderPass, ...]) -> list[PassGroup]:
    groups: list[PassGroup] = []
    for stages in passes:
        if groups and _can_merge_pass(groups[-1], stages):
            groups[-1] = PassGroup(groups[-1].order, (*groups[-1].passes, stages), passes)
        else:
            groups.append(PassGroup(len(groups), (stages,), passes))
    return groups


def _can_merge_pass(group: PassGroup, stages: ShaderPass) -> bool:
    first = group.state
    is_shared = stages.program.per_light and stages.program.shares_vertices
    if not (is_shared or stages.vertex_stage is first.vertex_stage) or stages.raster is not first.raster:
        return False
    if (stages.queue, stages.depth_offset, stages.cast_shadows) != (
        first.queue,
        first.depth_offset,
        first.cast_shadows,
    ):
        return False
    if group.uses_stencil or group.is_sorted_by_object:
        return False
    if (first.has_fragment_program or stages.has_fragment_program) and not is_shared:
        return False
    if group.is_sorted and stages.depth_test == first.depth_test:
        return True
    draws_nearer = first.depth_test in _NEAREST_TESTS and (group.is_sorted or not group.visibility_pass.layered)
    return draws_nearer and stages.depth_test in ("less_equal", "equal")
