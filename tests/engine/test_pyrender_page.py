import re
from pathlib import Path

import pytest

from engine.fixtures import start_python, wait_for_output

PAGE = Path(__file__).parents[2] / "docs" / "pyrender.md"
DATA_LOADER_SCRIPT = """
if __name__ == "__main__":
    import multiprocessing

    views = Views()
    local = [views[index] for index in (0, 4)]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        np.testing.assert_equal(pool.map(views.__getitem__, (0, 4)), local)
    assert local[0][1].any() and (local[0][1] != local[1][1]).any()
"""


def test_examples_run_and_their_assertions_hold(tmp_path, monkeypatch):
    pytest.importorskip("trimesh", reason="needs trimesh")
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    Path("examples.py").write_text("\n".join([*examples, DATA_LOADER_SCRIPT]), encoding="utf-8")
    assert wait_for_output(start_python("examples.py")) == ""
    assert {"box.png", "lit.png", "cloud.png", "turn-315.npz"} <= {path.name for path in tmp_path.iterdir()}
