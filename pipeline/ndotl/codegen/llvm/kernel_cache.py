"""Caches machine code on disk. A stale, corrupt or unwritable entry only causes a recompilation."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from platformdirs import user_cache_path

_MAX_ENTRY_COUNT = 2000


def _hash_generator_sources() -> bytes:
    """A digest of the source files that generate kernels."""
    package = Path(__file__).parents[2]
    directories = "codegen/llvm", "raster", "ir", "backends/cpu", "bvh"
    # iterdir raises if a directory has moved, where glob would silently leave it out of the digest.
    paths = [path for directory in directories for path in (package / directory).iterdir() if path.suffix == ".py"]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).digest()


_GENERATOR_DIGEST = _hash_generator_sources()


def load_or_compile_kernel(cache_key: str, compile_kernel: Callable[[], bytes]) -> bytes:
    """Returns the object code for `cache_key`, which must cover all that the code depends on."""
    name = hashlib.sha256(_GENERATOR_DIGEST + cache_key.encode()).hexdigest()[:40]
    path = Path(os.environ.get("NDOTL_CACHE") or user_cache_path("ndotl")) / "kernels" / name

    def prepend_checksum(code: bytes) -> bytes:
        return hashlib.sha256(name.encode() + code).digest() + code

    with suppress(OSError):
        if (contents := path.read_bytes()) == prepend_checksum(contents[32:]):
            return contents[32:]
    code = compile_kernel()
    with suppress(OSError):
        _store_entry(path, prepend_checksum(code))
    return code


def _store_entry(path: Path, contents: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_suffix(f".{uuid4().hex}")
    try:
        temporary_path.write_bytes(contents)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
    if len(paths := list(path.parent.iterdir())) > _MAX_ENTRY_COUNT:
        for evicted_path in sorted(paths, key=lambda entry: entry.stat().st_atime)[: len(paths) // 4]:
            evicted_path.unlink()
