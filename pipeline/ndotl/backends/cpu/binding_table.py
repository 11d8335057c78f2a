"""Finds the kernels for a draw list's shaders, and the tables of addresses through which the tile loop calls them."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ndotl.assets.material import Map, Material
from ndotl.backends.cpu import threads
from ndotl.backends.cpu.cache import retrace_on_concretization, select_trace_scope
from ndotl.backends.cpu.memory_layout import BindingSlot
from ndotl.backends.cpu.shaders import ShaderKernels, compile_shader_kernels
from ndotl.backends.cpu.targets import TargetKernels, compile_target_kernels
from ndotl.codegen.llvm.compiler import Kernel
from ndotl.ir.callables import Signature
from ndotl.ir.uniforms import UniformBlock
from ndotl.render_graph.interfaces import DrawList, RenderTarget


class MaterialBlockCache:
    """Packs each material once, for as long as it lives."""

    def __init__(self, thread_count: int) -> None:
        self._thread_count = thread_count
        self._blocks: WeakKeyDictionary[Material, UniformBlock] = WeakKeyDictionary()

    def __call__(self, materials: Sequence[Material]) -> list[UniformBlock]:
        missing = [material for material in dict.fromkeys(materials) if material not in self._blocks]
        maps = [part for material in missing for part in vars(material).values() if isinstance(part, Map)]
        textures = list(dict.fromkeys(part.texture for part in maps))
        threads.run_for_each(lambda texture: texture.to_kernel_input(), textures, self._thread_count)
        self._blocks.update((material, UniformBlock(material)) for material in missing)
        return [self._blocks[material] for material in materials]


class ShaderBindingTable:
    """A record of `BindingSlot`s for each shader and one for the target. It keeps their referents alive."""

    target_kernels: TargetKernels
    shader_kernels: list[ShaderKernels]
    signatures: frozenset[Signature]

    def __init__(
        self,
        draw_list: DrawList,
        target: RenderTarget,
        samples: int,
        get_blocks: MaterialBlockCache,
        trace_scope: object,
    ) -> None:
        self._trace_scope = trace_scope
        self._draw_list, self._target, self._samples = draw_list, target, samples
        self._geometry = UniformBlock(draw_list.buffers)
        self._materials = get_blocks([shader.material for shader in draw_list.shaders])
        self._program_blocks: list[UniformBlock] | None = None

        # Shaders that differ only in their materials' numbers are one variant, and share kernels.
        variants: dict[tuple[int, Any], int] = {}
        pairs = zip(draw_list.shaders, self._materials, strict=True)
        indices = [
            variants.setdefault((shader.program_index, block.structure), len(variants)) for shader, block in pairs
        ]
        self._variants, self._variant_indices = list(variants), np.array(indices, int)

        count = len(draw_list.shaders)
        self.target = np.zeros((1, BindingSlot.END), np.int64)
        self.shaders = np.zeros((max(count, 1), BindingSlot.END), np.int64)
        self.shaders[:count, BindingSlot.MATERIAL] = [block.address for block in self._materials]
        self.shaders[:count, BindingSlot.DEPTH_TEST] = [shader.test for shader in draw_list.shaders]
        offsets = np.array([shader.depth_offset for shader in draw_list.shaders], np.float32)
        self.shaders[:count, BindingSlot.DEPTH_OFFSET] = offsets.ravel().view(np.int64)
        self.shaders[:, BindingSlot.GEOMETRY] = self._geometry.address

    @retrace_on_concretization
    def bind(self, lighting: tuple[Any, ...], camera_structure: Any) -> None:
        """Compiles and binds the kernels. `lighting` has an item for each program."""
        programs, self._program_blocks = self._program_blocks, None  # a retrace must flatten the stages again
        if programs is None:
            programs = [UniformBlock(program) for program in self._draw_list.programs]
            self._target_block = UniformBlock(self._target)
        target = self._target_block
        scope = select_trace_scope(self._trace_scope, target)
        self.target_kernels = compile_target_kernels(scope, self._samples, camera_structure, target.structure)
        clear, resolve, state = self.target_kernels
        self.target[0, : BindingSlot.TARGET + 1] = clear.address, resolve.address, target.address
        self._lighting_blocks = [UniformBlock(each) for each in lighting]
        self.shader_kernels, rows = [], []
        for index, material in self._variants:
            program, lights = programs[index], self._lighting_blocks[index]
            scope = select_trace_scope(self._trace_scope, program, lights)
            structures = camera_structure, program.structure, lights.structure, material, self._geometry.structure
            self.shader_kernels.append(kernels := compile_shader_kernels(scope, state, *structures))
            slots = {
                BindingSlot.SHADE: _get_kernel_address(kernels.shade_kernel),
                BindingSlot.ALPHA_TEST: _get_kernel_address(kernels.alpha_test_kernel),
                BindingSlot.PROGRAM: program.address,
                BindingSlot.LIGHTING: lights.address,
                BindingSlot.PER_PRIMITIVE: _get_kernel_address(kernels.per_primitive_kernel),
                BindingSlot.READS_STATE: kernels.reads_state,
                BindingSlot.DISCARD_AND_DEPTH: _get_kernel_address(kernels.discard_and_depth_kernel),
            }
            rows.append(list(slots.values()))
        self.signatures = frozenset().union(*(kernels.signatures for kernels in self.shader_kernels))
        if rows:
            self.shaders[:, : BindingSlot.MATERIAL] = np.array(rows)[self._variant_indices]
        self._program_blocks = programs


def _get_kernel_address(kernel: Kernel | None) -> int:
    return kernel.address if kernel else 0
