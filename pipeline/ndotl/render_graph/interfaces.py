"""The interface between the render graph and a backend."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ndotl.assets.material import Material
from ndotl.ir import Array
from ndotl.programs.camera import CameraUniforms
from ndotl.programs.fragment import FragmentProgram
from ndotl.programs.triangle import GeometryBuffers


class VisibilityPass(NamedTuple):
    """Resolves visibility for a subset of the triangles, then shades them."""

    layered: bool = False  # every fragment that passes is shaded, not only the nearest
    sort_by_depth: bool = False  # layers go from far to near, not in the triangles' order
    late_tests: bool = False  # layers are tested in their order, since they write depth or use stencil
    test: int = 0  # the depth test, if not `layered`; otherwise each draw has its own


class ShaderBinding(NamedTuple):
    program_index: int
    material: Material
    test: int
    depth_offset: tuple[float, float]


@dataclass(frozen=True, eq=False)
class DrawList:
    """Triangles and their shaders, independent of the camera."""

    buffers: GeometryBuffers
    visibility_passes: tuple[VisibilityPass, ...]
    ranges: NDArray[np.int32]  # (R, 3) first triangle, end, visibility pass
    draws: NDArray[np.int32]  # (D, 3) its shader, and the first and end triangle of the draws around it that share it
    shaders: tuple[ShaderBinding, ...]
    programs: tuple[FragmentProgram, ...]
    states: NDArray[np.int32] | None = None  # (D, 4) each draw's DepthStencilState, if any pass has late tests
    is_shadow_pass: bool = False  # for a shadow map: both sides of every triangle, and no lines or points

    @property
    def has_depth_layers(self) -> bool:
        """Whether some triangles lie on coplanar ones, and must be drawn over them."""
        return self.buffers.layer_spacing > 0 and not self.is_shadow_pass

    @cached_property
    def no_lighting(self) -> tuple[None, ...]:
        """For programs that need none. Its identity is stable, so a render pass does not rebind."""
        return (None,) * len(self.programs)


class RenderTarget(Protocol):
    """A sample's state before anything is drawn, and the arrays that the samples become."""

    @property
    def outputs(self) -> list[tuple[int, Any]]:
        """Each array's components and type."""

    def get_clear_values(self, camera: CameraUniforms, grid: Array) -> list[Array]: ...

    def resolve_samples(
        self, camera: CameraUniforms, grid: Array, samples: Sequence[Sequence[Array]]
    ) -> list[Array]: ...


# Draws with a camera, a width and height, and each program's lighting. Returns H×W×components arrays.
CompiledRenderPass = Callable[[CameraUniforms, tuple[int, int], tuple[Any, ...]], list[NDArray[Any]]]


class Backend(Protocol):
    def compile_render_pass(self, draw_list: DrawList, target: RenderTarget, samples: int) -> CompiledRenderPass: ...

    def dispatch_compute(
        self, outputs: Sequence[NDArray[Any]], program: Any, count: int, instance_count: int = 1, stride: int = 0
    ) -> None:
        """Sets row `instance * stride + index` of the outputs to `program(instance, index)`."""
