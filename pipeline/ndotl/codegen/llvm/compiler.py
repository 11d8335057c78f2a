"""Compiles LLVM IR to machine code for the host processor."""

import ctypes
import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any
from weakref import WeakValueDictionary

import llvmlite
import llvmlite.binding as llvm

from ndotl.codegen.llvm.builder import IRBuilder, use_builder
from ndotl.codegen.llvm.kernel_cache import load_or_compile_kernel
from ndotl.codegen.llvm.memory import Buffer
from ndotl.codegen.llvm.values import INT, LONG, Value

_log = logging.getLogger("ndotl.compile")

# A retrace that yields the same graph shares the machine code that is already loaded.
_loaded_engines: WeakValueDictionary[str, Any] = WeakValueDictionary()


@dataclass(frozen=True)
class TargetProcessor:
    triple: str
    name: str
    features: str

    @property
    def register_lane_count(self) -> int:
        features = self.features.split(",")
        return 16 if "+avx512bw" in features else 8 if "+avx2" in features else 4

    def create_target_machine(self) -> Any:
        target = llvm.Target.from_triple(self.triple)
        return target.create_target_machine(self.name, self.features, opt=2, codemodel="jitdefault", jit=True)


@cache
def get_host_processor() -> TargetProcessor:
    """The host processor, without the features whose prefixes NDOTL_WITHOUT lists, such as `avx512`."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    disabled_prefixes = tuple(os.environ.get("NDOTL_WITHOUT", "").split())
    features = llvm.get_host_cpu_features()
    enabled = {name: present and not name.startswith(disabled_prefixes) for name, present in features.items()}
    feature_string = ",".join(
        f"{'+' if present else '-'}{name}"
        for name, present in sorted(enabled.items(), key=lambda item: (not item[1], item[0]))
    )
    return TargetProcessor(llvm.get_process_triple(), llvm.get_host_cpu_name(), feature_string)


def _is_bounds_check_enabled() -> bool:
    return bool(os.environ.get("NDOTL_BOUNDS_CHECK"))


def generate_llvm_ir(emit_body: Callable[..., None], signature: str, processor: TargetProcessor) -> str:
    """Calls `emit_body` with a Buffer for each `p` in `signature` and an i32 for each `i`, and returns the module."""
    builder = IRBuilder(processor.register_lane_count, _is_bounds_check_enabled())
    parameters = [
        Buffer(f"%p{index}", LONG) if letter == "p" else Value(INT, 0, f"%p{index}")
        for index, letter in enumerate(signature)
    ]
    with use_builder(builder):
        emit_body(*parameters)
    return builder.format_module(
        ", ".join(f"{'ptr' if letter == 'p' else 'i32'} %p{index}" for index, letter in enumerate(signature))
    )


def compile_llvm_ir(llvm_ir: str, processor: TargetProcessor) -> bytes:
    machine, context = processor.create_target_machine(), llvm.create_context()
    module = llvm.parse_assembly(llvm_ir, context)
    module.triple, module.data_layout = processor.triple, str(machine.target_data)
    module.verify()
    options = llvm.create_pipeline_tuning_options(speed_level=1)
    options.loop_unrolling = options.loop_vectorization = options.slp_vectorization = False  # already vectorized
    pass_builder = llvm.create_pass_builder(machine, options)
    pass_builder.getModulePassManager().run(module, pass_builder)
    return machine.emit_object(module)


class Kernel:
    """A compiled function, callable without the GIL. Its code lives as long as this object."""

    def __init__(self, purpose: str, emit_body: Callable[..., None], signature: str, variant: object) -> None:
        """`str(variant)` is the cache key, so it must cover all that `emit_body` depends on. A hit emits no IR."""

        def compile_kernel() -> bytes:
            _log.info("compiling %s", purpose)
            return compile_llvm_ir(generate_llvm_ir(emit_body, signature, get_host_processor()), get_host_processor())

        cache_key = f"{get_host_processor()} {llvmlite.__version__} {_is_bounds_check_enabled()} {purpose} {variant}"
        self._engine: Any = _loaded_engines.get(cache_key)
        if self._engine is None:
            code = load_or_compile_kernel(cache_key, compile_kernel)
            self._engine = llvm.create_mcjit_compiler(
                llvm.parse_assembly(""), get_host_processor().create_target_machine()
            )
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
            self._engine.finalize_object()
            _loaded_engines[cache_key] = self._engine
        self.address: int = self._engine.get_function_address("kernel")
        parameter_types = (ctypes.c_void_p if letter == "p" else ctypes.c_int32 for letter in signature)
        self._function = ctypes.CFUNCTYPE(None, *parameter_types)(self.address)

    def __call__(self, *arguments: Any) -> None:
        self._function(*arguments)
