"""Compiles the callable shaders that a dispatch invokes, and builds the directory through which kernels find them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ndotl.backends.cpu.cache import memoize_kernel, retrace_on_concretization, select_trace_scope
from ndotl.backends.cpu.kernel_io import broadcast_results, load_planes, store_planes
from ndotl.codegen.llvm.compiler import Kernel
from ndotl.codegen.llvm.invocation import CALLEE_SIGNATURE, RECORD_SLOTS, load_directory, unpack_mask
from ndotl.codegen.llvm.lowering import lower_graph
from ndotl.codegen.llvm.memory import Buffer
from ndotl.codegen.llvm.values import INT, Value
from ndotl.ir import BATCH_LENGTH, create_input
from ndotl.ir.callables import (
    CALL_LANES,
    MAX_SIGNATURES,
    CallableShader,
    Signature,
    find_signatures,
    get_shader_library,
)
from ndotl.ir.graph import serialize_graph
from ndotl.ir.uniforms import UniformBlock, get_array_address, unflatten_structure


class _ShaderTable(NamedTuple):
    shaders: Sequence[CallableShader]
    frame_structure: Any
    records: Any  # (shaders, RECORD_SLOTS)
    signatures: frozenset[Signature]  # that these shaders invoke in turn
    references: Any  # to the kernels and blocks that `records` points at


class Linker:
    """Keeps each signature's table until the library's shaders change."""

    def __init__(self, trace_scope: object) -> None:
        self._trace_scope = trace_scope
        self._tables: dict[Signature, _ShaderTable] = {}

    def link_shaders(self, signatures: frozenset[Signature], header: UniformBlock) -> None:
        """`header` is the first uniform block of a dispatch that invokes `signatures`."""
        if (library := get_shader_library()) is None:
            return
        frame_block, directory = UniformBlock(library.frame_uniforms), np.zeros(MAX_SIGNATURES, np.int64)
        directory[0] = frame_block.address
        pending, linked = set(signatures), dict[Signature, _ShaderTable]()
        while pending:
            signature = pending.pop()
            shaders, table = library.get_shaders(signature), self._tables.get(signature)
            if not table or table.shaders is not shaders or table.frame_structure != frame_block.structure:
                table = self._tables[signature] = self._build_table(signature, shaders, frame_block.structure)
            linked[signature] = table
            directory[signature.slot] = get_array_address(table.records) if shaders else 0
            pending |= table.signatures - linked.keys()
        header.set_directory(directory, frame_block, linked)

    @retrace_on_concretization
    def _build_table(
        self, signature: Signature, shaders: Sequence[CallableShader], frame_structure: Any
    ) -> _ShaderTable:
        records, kernels = np.zeros((len(shaders), RECORD_SLOTS), np.int64), []
        sources = {id(each): each for shader in shaders if not shader.native_record for each in shader.uniforms}
        blocks = {key: UniformBlock(source) for key, source in sources.items()}
        signatures: set[Signature] = set()
        for record, shader in zip(records, shaders, strict=True):
            addresses = shader.native_record
            if not addresses:
                own_blocks = [blocks[id(each)] for each in shader.uniforms]
                scope = select_trace_scope(self._trace_scope, *own_blocks)
                structures = frame_structure, *(block.structure for block in own_blocks)
                kernel, invoked = _compile_callee(scope, signature, shader.function, *structures)
                addresses = [kernel.address, *(block.address for block in own_blocks)]
                kernels.append(kernel)
                signatures |= invoked
            record[: len(addresses)] = addresses
        return _ShaderTable(shaders, frame_structure, records, frozenset(signatures), (kernels, blocks))


@memoize_kernel
def _compile_callee(
    trace_scope: object, signature: Signature, function: Callable[..., Sequence[Any]], *structures: Any
) -> tuple[Kernel, frozenset[Signature]]:
    uniforms = [unflatten_structure(structure, block) for block, structure in enumerate(structures, start=1)]
    inputs = [
        create_input(("argument", index), (BATCH_LENGTH, width), dtype)
        for index, (width, dtype) in enumerate(signature.inputs)
    ]
    roots = broadcast_results(function(*uniforms, *inputs), signature.outputs)

    def emit_body(header: Buffer, record: Buffer, arguments: Buffer, results: Buffer, mask: Value) -> None:
        addresses = load_directory(header)[0], *(record[slot] for slot in range(1, len(structures)))
        blocks = [header, *(Buffer.from_address(address, INT, is_invariant=True) for address in addresses)]
        bindings = load_planes(inputs, arguments, CALL_LANES)
        values = lower_graph(roots, blocks, bindings, CALL_LANES, emit_active_mask=lambda: unpack_mask(mask))
        store_planes(values, results, CALL_LANES)

    variant = signature, len(structures), serialize_graph(roots)
    return Kernel(f"a shader for {signature.name}", emit_body, CALLEE_SIGNATURE, variant), find_signatures(roots)
