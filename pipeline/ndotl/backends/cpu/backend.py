"""Allocates a render pass's working memory and runs its kernels."""

import ctypes
from collections.abc import Sequence
from math import ceil
from time import perf_counter
from typing import Any

import numpy as np

from ndotl import limits
from ndotl.backends.cpu import compute, threads
from ndotl.backends.cpu.binding_table import MaterialBlockCache, ShaderBindingTable
from ndotl.backends.cpu.binning import compile_binning_kernel
from ndotl.backends.cpu.linking import Linker
from ndotl.backends.cpu.memory_layout import (
    CLIPPED_TRIANGLE_WORDS,
    PAGE_WORDS,
    BindingSlot,
    FrameSlot,
    FunctionSlot,
    Workspace,
)
from ndotl.backends.cpu.output_allocator import OutputAllocator
from ndotl.backends.cpu.tile import TileKernelKey
from ndotl.backends.cpu.tile_loop import compile_tile_kernel
from ndotl.errors import Error
from ndotl.ir.uniforms import UniformBlock, get_array_address
from ndotl.programs.camera import CameraUniforms
from ndotl.raster.coverage import TILE_HEIGHT, TILE_WIDTH, get_max_sample_offset
from ndotl.render_graph.interfaces import CompiledRenderPass, DrawList, RenderTarget
from ndotl.scene.caches import IdentityMemoizer

_BATCH_SIZE = 2048  # triangles that a thread claims at a time
_MIN_SECONDS_PER_THREAD = 150e-6  # with less work, waking a worker costs more than it saves
_SharedSlots = ctypes.c_int64 * FrameSlot.END


class CpuBackend:
    def __init__(self, thread_count: int | None) -> None:
        self.threads = thread_count or threads.count_usable_cores()
        self.trace_scope = object()
        self.linker = Linker(self.trace_scope)
        self.materials = MaterialBlockCache(self.threads)
        self.pages, self.clipped_triangles, self.layers = 0, 1024, 4  # capacities, grown on demand
        self._pools: dict[str, Any] = {}

    def compile_render_pass(self, draw_list: DrawList, target: RenderTarget, samples: int) -> CompiledRenderPass:
        return _CpuRenderPass(self, draw_list, target, samples)

    def dispatch_compute(
        self, outputs: Sequence[Any], program: Any, count: int, instance_count: int = 1, stride: int = 0
    ) -> None:
        compute.dispatch_compute(
            outputs, program, count, instance_count, stride, self.threads, self.trace_scope, self.linker
        )

    def reserve_buffer(self, name: str, words: int) -> Any:
        """Working memory of at least this size, aligned to a cache line, shared by every render pass."""
        if len(self._pools.get(name, ())) < max(words, 1):
            memory = np.empty(words + 32, np.int32)
            self._pools[name] = memory[-get_array_address(memory) % 64 // 4 :][: max(words, 1), None]
        return self._pools[name]

    def grow_buffers(self, shared: Any) -> None:
        """Grows whichever buffers the frame in `shared` overflowed."""
        if shared[FrameSlot.PAGES] * PAGE_WORDS > limits.TILE_ENTRIES:
            raise Error(f"the tiles' lists of triangles need more than the limit of {limits.TILE_ENTRIES:,} entries")
        if shared[FrameSlot.LAYER_OVERFLOW] and self.layers >= limits.LAYERS:
            raise Error(f"more surfaces blend in one pixel than the limit of {limits.LAYERS:,}")
        self.pages = max(self.pages, shared[FrameSlot.PAGES] * 3 // 2)
        self.clipped_triangles = max(self.clipped_triangles, shared[FrameSlot.CLIPPED_TRIANGLES] * 3 // 2)
        self.layers *= 4 if shared[FrameSlot.LAYER_OVERFLOW] else 1


class _CpuRenderPass:
    """Kernels are looked up again only when the lighting or the kind of camera changes."""

    def __init__(self, backend: CpuBackend, draw_list: DrawList, target: RenderTarget, samples: int) -> None:
        self.backend, self.draw_list, self.samples = backend, draw_list, samples
        self.allocators = [OutputAllocator(*output_format) for output_format in target.outputs]
        self.binding_table = ShaderBindingTable(draw_list, target, samples, backend.materials, backend.trace_scope)
        self.batches = _split_ranges(draw_list.ranges)
        self._bind = IdentityMemoizer(self.binding_table.bind)
        self.workspace_key: Any = None
        self.estimated_thread_count: float = backend.threads  # from the latest frames' times

    def __call__(self, camera: CameraUniforms, size: tuple[int, int], lighting: tuple[Any, ...]) -> list[Any]:
        camera_block = UniformBlock(camera)
        self._bind(lighting, camera_structure=camera_block.structure)
        if self.binding_table.signatures:
            self.backend.linker.link_shaders(self.binding_table.signatures, camera_block)
        outputs = [allocate(*size) for allocate in self.allocators]
        key = size, id(camera.jitter), self.binding_table.shader_kernels
        while True:
            # Only a finished frame leaves the bins empty, and Ctrl-C may end one anywhere below.
            previous_key, self.workspace_key = self.workspace_key, None
            if previous_key != key:
                self._build_workspace(size, camera.jitter)
            shared = _SharedSlots(camera_block.address, *size, *map(get_array_address, outputs))
            self._run_kernels(shared, camera_block)
            camera_block.check_loop_overrun()
            # No tile is started if the bins overflowed.
            if shared[FrameSlot.NEXT_TILE] and not shared[FrameSlot.LAYER_OVERFLOW]:
                self.workspace_key = key
                return outputs
            self.backend.grow_buffers(shared)

    def _run_kernels(self, shared: Any, camera_block: UniformBlock) -> None:
        """This thread starts at once and returns when the frame is done. Workers join when they wake."""
        kernel, workspace = self.kernel, self.workspace
        references = camera_block, self.tile_kernel  # what a worker that wakes after the frame may still read

        def run_kernel(thread: int, references: Any = references) -> None:
            kernel(workspace.address, shared, thread)

        count = min(ceil(self.estimated_thread_count), self.backend.threads)
        try:
            if workers := [threads.submit_task(run_kernel, thread) for thread in range(1, count)]:
                threads.set_worker_affinity()
        finally:  # even after Ctrl-C, so that no worker is still writing when the outputs are freed
            start_time = perf_counter()
            run_kernel(0)
        self.estimated_thread_count = max((perf_counter() - start_time) * count / _MIN_SECONDS_PER_THREAD, count / 2)
        for worker in workers:
            worker.cancel()

    def _build_workspace(self, size: tuple[int, int], jitter: Any) -> None:
        backend, draw_list, shader_kernels = self.backend, self.draw_list, self.binding_table.shader_kernels
        key = TileKernelKey(
            samples=self.samples,
            state_words=sum(width for width, _ in self.binding_table.target_kernels.state),
            layered=any(each.layered for each in draw_list.visibility_passes),
            has_discard=any(kernels.alpha_test_kernel for kernels in shader_kernels),
            jittered=jitter is not None,
            late_tests=draw_list.states is not None,
            has_depth_offset=any(any(shader.depth_offset) for shader in draw_list.shaders),
            has_depth_layers=draw_list.has_depth_layers,
            has_program_tests=any(kernels.discard_and_depth_kernel for kernels in shader_kernels),
        )
        tile_count = ceil(size[0] / TILE_WIDTH) * ceil(size[1] / TILE_HEIGHT)
        bin_count = backend.threads * len(draw_list.visibility_passes) * tile_count
        triangle_count = len(draw_list.buffers.triangles)
        layers = backend.layers if key.layered else 1
        page_count = max(backend.pages, 2 * bin_count + triangle_count // 64 + 64)
        pages = backend.reserve_buffer("pages", page_count * PAGE_WORDS)
        clipped_triangles = backend.reserve_buffer(
            "clipped triangles", backend.clipped_triangles * CLIPPED_TRIANGLE_WORDS
        )
        per_primitive_words = max((kernels.per_primitive_words for kernels in shader_kernels), default=0)
        function_table = np.array([[0, threads.get_yield_address()]], np.int64)
        workspace = Workspace(
            vertices=draw_list.buffers.vertices,
            triangles=draw_list.buffers.triangles,
            draws=_to_nonempty_table(draw_list.draws, 3),
            states=_to_nonempty_table(() if draw_list.states is None else draw_list.states, 4),
            sort_points=draw_list.buffers.sort_points,
            batches=_to_nonempty_table(self.batches, 3),
            visibility_passes=_to_nonempty_table(draw_list.visibility_passes, 4),
            shaders=self.binding_table.shaders.view(np.int32),
            target=self.binding_table.target.view(np.int32),
            function_table=function_table.view(np.int32),
            bin_heads=np.zeros((max(bin_count, 1), 1), np.int32),
            pages=pages,
            clipped_triangles=clipped_triangles,
            per_primitive_data=backend.reserve_buffer("per-primitive data", triangle_count * per_primitive_words),
            scratch=backend.reserve_buffer("scratch", backend.threads * sum(key.get_scratch_sizes(layers))),
            jitter=np.zeros((1, 2), np.float32) if jitter is None else jitter,
            threads=np.int32(backend.threads),
            batch_count=np.int32(len(self.batches)),
            visibility_pass_count=np.int32(len(draw_list.visibility_passes)),
            max_pages=np.int32(len(pages) // PAGE_WORDS),
            max_clipped_triangles=np.int32(len(clipped_triangles) // CLIPPED_TRIANGLE_WORDS),
            max_layers=np.int32(layers),
            per_primitive_words=np.int32(per_primitive_words),
            layer_spacing=draw_list.buffers.layer_spacing,
            max_sample_offset=np.int32(get_max_sample_offset(self.samples, key.jittered)),
            is_shadow_pass=np.int32(draw_list.is_shadow_pass),
        )
        self.estimated_thread_count = backend.threads  # earlier times do not predict another size or shader
        self.workspace = UniformBlock(workspace)
        self.kernel = compile_binning_kernel(self.workspace.structure)
        self.tile_kernel = compile_tile_kernel(self.workspace.structure, key)
        function_table[0, FunctionSlot.TILES] = self.tile_kernel.address
        self.binding_table.shaders[:, BindingSlot.PER_PRIMITIVE_DATA] = get_array_address(workspace.per_primitive_data)
        self.binding_table.shaders[:, BindingSlot.PER_PRIMITIVE_WORDS] = per_primitive_words


def _split_ranges(ranges: Any) -> Any:
    """Splits `ranges` into batches of at most `_BATCH_SIZE` triangles."""
    counts = -(-(ranges[:, 1] - ranges[:, 0]) // _BATCH_SIZE)
    batches = np.repeat(ranges, counts, axis=0)
    batches[:, 0] += (np.arange(len(batches)) - np.repeat(np.cumsum(counts) - counts, counts)) * _BATCH_SIZE
    batches[:, 1] = np.minimum(batches[:, 1], batches[:, 0] + _BATCH_SIZE)
    return batches


def _to_nonempty_table(rows: Any, width: int) -> Any:
    """Kernels take no empty tables."""
    return np.asarray(rows, np.int32) if len(rows) else np.zeros((1, width), np.int32)
