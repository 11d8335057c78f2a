"""Other vector widths and architectures, bounds checks, and agreement with OpenGL."""

import platform
from pathlib import Path

import pytest

from engine.fixtures import start_python, wait_for_output

DIGEST_SCRIPT = """
import hashlib, ndotl
from engine.fixtures import make_showcase_document
document = make_showcase_document(channels=["image", "color", "depth", "normal"])
frame = ndotl.render(document, {"scene.lights.1.shadows": True})
print({name: hashlib.sha256(array).hexdigest() for name, array in frame.channels.items()})
"""
AARCH64_SCRIPT = """
import llvmlite.binding as llvm, ndotl
from engine.fixtures import make_showcase_document
from ndotl.codegen.llvm import compiler

llvm.initialize_all_targets()
llvm.initialize_all_asmprinters()
arm, source = compiler.TargetProcessor("aarch64-unknown-linux-gnu", "neoverse-n1", "+neon"), compiler.generate_llvm_ir

def generate_and_cross_compile(write, signature, processor):
    print(int.from_bytes(compiler.compile_llvm_ir(source(write, signature, arm), arm)[18:20], "little"))
    return source(write, signature, processor)

compiler.generate_llvm_ir = generate_and_cross_compile
ndotl.render(make_showcase_document())
"""
ELF_AARCH64 = "183"


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="needs x86 vector extensions to turn off")
def test_output_is_identical_at_every_vector_width():
    processes = [
        start_python("-c", DIGEST_SCRIPT, NDOTL_WITHOUT=features) for features in ("", "avx512", "avx512 avx2")
    ]
    widest, *narrower = map(wait_for_output, processes)
    assert "image" in widest and narrower == [widest] * 2


def test_kernels_compile_for_aarch64(tmp_path):
    machines = wait_for_output(start_python("-c", AARCH64_SCRIPT, NDOTL_CACHE=str(tmp_path))).split()
    assert len(machines) >= 3 and set(machines) == {ELF_AARCH64}


def test_rasterizer_passes_bounds_checks():
    test_path = Path(__file__).with_name("test_coverage.py")
    wait_for_output(
        start_python("-m", "pytest", test_path, "-q", "-k", "not numpy", "-p", "no:cacheprovider", NDOTL_BOUNDS_CHECK=1)
    )


def test_random_scenes_match_opengl(shared, monkeypatch):
    pytest.importorskip("moderngl", reason="needs OpenGL")
    monkeypatch.syspath_prepend(shared / "yardstick")
    from measure import agree

    assert agree([1, 2, 3, 4]) == 0
