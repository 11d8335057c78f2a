"""A native parser's failure is one error, and does not reach the caller's process."""

import ctypes
import os
import sys
import time
import tomllib
from functools import partial
from importlib import metadata
from pathlib import Path

import pytest

import ndotl
from ndotl import limits
from ndotl.extras import EXTRA_REQUIREMENTS
from ndotl_plugins.readers import isolation, three_mf
from ndotl_plugins.readers.fbx import assimp
from ndotl_plugins.readers.isolation import run_isolated
from readers.cad_builders import Fbx, encode_3mf, encode_3mf_model, encode_3mf_object, encode_step
from readers.model_builders import encode_zip, load_model_file

FILES = {
    "3mf": ("lib3mf", lambda cut: encode_3mf(cut(encode_3mf_model(encode_3mf_object())))),
    "step": ("cascadio", lambda cut: cut(encode_step()) + "\nEND-ISO-10303-21;"),
    "fbx": ("cmeel-assimp", lambda cut: cut(Fbx().encode())),
}


@pytest.mark.parametrize(
    ("parse", "message"),
    [
        (partial(exec, "import os; os.write(1, b'output'); os.write(2, b'error'); os.abort()", {}), r"crashed \(Abort"),
        (partial(ctypes.string_at, 0), r"crashed \(Segmentation"),
        (partial(os._exit, 3), "exit status 3"),
    ],
)
def test_crash_is_a_silent_error(parse, message, capfd):
    with pytest.raises(ndotl.Error, match=message):
        run_isolated(parse, 0)
    assert tuple(capfd.readouterr()) == ("", "")


def test_worker_is_reused_and_needs_no_fork(monkeypatch):
    monkeypatch.delattr(os, "fork")
    monkeypatch.setattr(isolation, "_MIN_INPUT_BYTES", 0)
    first, second, third = (run_isolated(os.getpid, byte_count) for byte_count in (0, 10**9, 0))
    assert os.getpid() != first == second != third  # a large input ends its worker


def test_install_hints_match_the_extras():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    extras = {name: [each.split(";")[0] for each in items] for name, items in project["optional-dependencies"].items()}
    assert extras == EXTRA_REQUIREMENTS | {"all": extras["all"], "dev": extras["dev"]}


def test_hang_reaches_the_timeout(monkeypatch):
    monkeypatch.setattr(limits, "READER_SECONDS", 0.05)
    with pytest.raises(ndotl.Error, match="timeout"):
        run_isolated(partial(time.sleep, 30), 0)


@pytest.mark.parametrize("extension", FILES)
def test_truncated_file_gives_one_line(tmp_path, extension, capfd):
    distribution, encode = FILES[extension]
    if not list(metadata.distributions(name=distribution)):
        pytest.skip(f"needs ndotl[{extension}]")
    assert load_model_file(tmp_path / "a.zip", encode_zip({f"a.{extension}": encode(str)})).parts
    for fraction in 0, 0.3, 0.6, 0.9:
        with pytest.raises(ndotl.Error, match=rf"\A\S*a\.{extension}: .*\Z"):
            load_model_file(tmp_path / f"a.{extension}", encode(lambda text, f=fraction: text[: int(len(text) * f)]))
    assert tuple(capfd.readouterr()) == ("", "")


@pytest.mark.parametrize("extension", FILES)
def test_missing_library_names_its_extra(tmp_path, extension, monkeypatch):
    distribution, encode = FILES[extension]
    monkeypatch.setitem(sys.modules, distribution, None)
    monkeypatch.setattr(assimp, "_DISTRIBUTION", "absent")
    assimp.load_library.cache_clear(), three_mf._load_library.cache_clear()
    with pytest.raises(ndotl.Error, match=rf'`{extension}` extra with \S+ -m pip install "{distribution}>='):
        load_model_file(tmp_path / f"a.{extension}", encode(str))
