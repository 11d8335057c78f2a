import runpy
from functools import partial
from types import SimpleNamespace

from ndotl.tools.batch.fingerprints import Fingerprinter


def test_partial_reader_is_hashed_by_source_of_its_function(tmp_path):
    def compute_digest(code):
        (tmp_path / "reader.py").write_text(code)
        reader = partial(runpy.run_path(str(tmp_path / "reader.py"))["read"], "off")
        return Fingerprinter().hash_code(
            SimpleNamespace(
                stages={}, primitives={}, channels={}, shader_loaders={}, readers={".off": reader}, plugins=[]
            )
        )

    assert (
        compute_digest("def read(): return 1")
        == compute_digest("def read(): return 1")
        != compute_digest("def read(): return 2")
    )
