"""A stage parameter that is annotated as `Path` names an input file."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image

import ndotl

PLUGIN = """
from dataclasses import dataclass
from pathlib import Path
import ndotl

@dataclass(frozen=True)
class Lookup(ndotl.Lighting):
    table: Path | None = None

    def indirect(self, surface, environment):
        return surface.albedo

@ndotl.hookimpl
def ndotl_stages():
    return {"lookup": Lookup}
"""
JOBS = """
{"name": "a", "set": {"pipeline.lighting": {"use": "lookup", "table": "table.png"}}}
{"name": "table"}
"""


def test_path_parameter_is_relative_to_job_list_protected_and_tracked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("project").mkdir()
    Path("project/jobs.jsonl").write_text(JOBS)
    Path("lookup.py").write_text(PLUGIN)
    options = {"source": "lambert", "overrides": {"output.size": 8}, "plugins": ["lookup.py"], "engine": "numpy"}
    for color, expected in ("red", (1, 0)), ("red", (0, 1)), ("blue", (1, 0)):
        Image.new("RGB", (1, 1), color).save("project/table.png")
        with ThreadPoolExecutor(1) as executor:
            report = ndotl.render_many("project/jobs.jsonl", "project", on_result=str, executor=executor, **options)
        assert (report.rendered, report.skipped) == expected
        assert "one of the inputs" in report.failures[0].error
