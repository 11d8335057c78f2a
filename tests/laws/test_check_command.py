"""`ndotl check`, and docs/laws.md."""

import json
import re
from pathlib import Path

import pytest

from ndotl.stages.registry import Registry
from ndotl.testing import LAWS
from ndotl.tools.cli import main

PAGE = (Path(__file__).parents[2] / "docs" / "laws.md").read_text(encoding="utf-8")
(PLUGIN, TESTS) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)[::2]


@pytest.fixture
def run_check(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, plugin=None):
        if plugin:
            Path("mine.py").write_text(plugin, encoding="utf-8")
        with pytest.raises(SystemExit) as exit_info:
            main(["check", *arguments, *(["--plugin", "mine.py"] if plugin else [])])
        captured = capsys.readouterr()
        return exit_info.value.code, (captured.out + captured.err).replace(str(Path("mine.py").resolve()), "mine.py")

    return run_command


def test_documented_example_prints_documented_output(run_check):
    (example,) = re.findall(r"```console\n\$ ndotl check (.*?) --plugin mine.py\n(.*?)```", PAGE, re.DOTALL)
    assert run_check(*example[0].split(), plugin=PLUGIN) == (1, example[1])


def test_documented_tests_pass():
    namespace = {}
    exec(
        TESTS.replace("from my_plugin import Wrap", "from ndotl_plugins.lighting.lambert import Lambert as Wrap"),
        namespace,
    )
    tests = [test for name, test in namespace.items() if name.startswith("test_")]
    assert len(tests) == 2
    for test in tests:
        test()


def test_docs_list_every_law_with_its_description():
    for law in LAWS.values():
        assert re.search(rf"^\| `{law.name}` \|.*\| {re.escape(law.description)} \|$", PAGE, re.MULTILINE), law.name


def test_kind_selects_all_its_stages_and_writes_no_files(run_check):
    status, output = run_check("cone", "Cone.Hard", "-v")
    assert status == 0
    assert [output.count(f"cone.{name} ") for name in ("hard", "linear", "smooth")] == [1, 1, 1]
    assert "holds   never_rising" in output
    assert list(Path().iterdir()) == []


def test_untraceable_stage_passes_with_remark(run_check):
    plugin = PLUGIN.replace("dot(surface.normal, light.direction)", "np.asarray(dot(surface.normal, light.direction))")
    plugin = plugin.replace("* n_dot_l", "* n_dot_l.clip(0)").replace("import ndotl\n", "import ndotl, numpy as np\n")
    status, output = run_check("lighting.unclamped", plugin=plugin)
    assert status == 0
    assert "runs on NumPy" in output


@pytest.mark.parametrize(
    ("name", "suggestion"),
    [("lighting.lambret", "did you mean 'lambert'"), ("lihgting.toon", "'lighting'"), ("toon", "write lighting.toon")],
)
def test_unknown_name_exits_with_status_2(run_check, name, suggestion):
    status, output = run_check(name)
    assert status == 2
    assert suggestion in output


def test_plugin_keeps_a_name_that_a_later_built_in_took(tmp_path):
    (path := tmp_path / "mine.py").write_text(PLUGIN.replace('"unclamped"', '"matcap"'))
    registry = Registry([path])
    assert registry.origin("lighting", "matcap") == str(path)
    assert registry.stage("lighting", "matcap").__name__ == "Unclamped"
    assert not registry.plugin_errors


def test_name_conflict_is_reported_by_package(run_check):
    plugin = PLUGIN.replace('"unclamped"', '"lambert"')
    status, output = run_check("cone.hard", plugin=plugin)
    assert status == 0
    assert "plugin mine.py\n    the lighting name 'lambert' is taken by ndotl" in output
    status, output = run_check("cone", plugin=plugin)
    assert status == 1
    assert "is taken by ndotl" in output


def test_waiver_hides_a_broken_law_unless_forbidden(run_check):
    plugin = PLUGIN.replace("    def direct", '    waives = ("never_negative",)\n\n    def direct')
    assert run_check("lighting.unclamped", plugin=plugin)[0] == 0
    status, output = run_check("lighting.unclamped", "--no-waivers", plugin=plugin)
    assert status == 1 and "breaks never_negative" in output


def test_json_is_the_only_standard_output(tmp_path, capsys):
    (plugin := tmp_path / "mine.py").write_text(f"{PLUGIN}\nprint('loaded')", encoding="utf-8")
    with pytest.raises(SystemExit, match="1"):
        main(["check", "lighting.unclamped", "cone.hard", "--json", "--plugin", str(plugin)])
    report = json.loads(capsys.readouterr().out)
    assert (report["passed"], report["plugin_errors"]) == (False, {})
    assert [(each["stage"], each["origin"], each["status"]) for each in report["stages"]] == [
        ("lighting.unclamped", str(plugin), "broken"),
        ("cone.hard", "ndotl", "holds"),
    ]
    (broken,) = (law for law in report["stages"][0]["laws"] if law["status"] == "broken")
    assert broken["law"] == "never_negative" and "(-1, -1, -1)" in broken["message"]
