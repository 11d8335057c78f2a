"""The registry, and the schema made from it."""

import json
import pickle
import re
import sys
from pathlib import Path
from types import ModuleType

import pytest

import ndotl
from document import sample_stages
from ndotl import Error
from ndotl.document import DocumentSource, build_json_schema, parse_value
from ndotl.stages.registry import Registry
from ndotl.tools.cli import main

PLUGIN = """\
from dataclasses import dataclass
import ndotl

@dataclass(frozen=True)
class Mine(ndotl.Lighting):
    amount: float = {amount}

@ndotl.hookimpl
def {hook}():
    return {{"{name}": Mine}}
"""


def format_plugin(name="test_mine", amount="1.0", hook="ndotl_stages"):
    return PLUGIN.format(name=name, amount=amount, hook=hook)


@pytest.fixture
def install_package(tmp_path, monkeypatch):
    def install_package(package, text):
        module = f"{package}_{tmp_path.name}"
        (tmp_path / f"{module}.py").write_text(text)
        info = tmp_path / f"{package}-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[ndotl]\nstages = {module}\n")
        monkeypatch.syspath_prepend(tmp_path)

    return install_package


def test_broken_packages_are_isolated(install_package):
    install_package("good", format_plugin("test_good"))
    install_package("crashing", "import not_installed_anywhere")
    install_package("misspelt", format_plugin(hook="ndotl_stage"))
    install_package("first", format_plugin("test_twice"))
    install_package("second", format_plugin("test_twice"))
    install_package("squatter", format_plugin("lambert"))
    registry = Registry()
    assert {"crashing", "misspelt", "second", "squatter"} <= registry.plugin_errors.keys()
    assert (registry.origin("lighting", "Test-Good"), registry.origin("lighting", "lambert")) == ("good", "ndotl")
    assert registry.stage("lighting", "lambert").__name__ != "Mine"
    assert (
        DocumentSource({"pipeline": {"lighting": "test_good"}}, registry).document().pipeline.lighting.name
        == "test_good"
    )
    with pytest.raises(Error, match=r"crashing: .*not_installed_anywhere.*misspelt: .*ndotl_stage"):
        DocumentSource({"pipeline": {"lighting": "test_mine"}}, registry)
    with pytest.raises(Error, match="both first and second"):
        registry.stage("lighting", "test_twice")


def test_lazy_stage_is_imported_and_validated_on_first_use(tmp_path, monkeypatch):
    (tmp_path / "lazy_mine.py").write_text(format_plugin(amount="3.0"))
    (tmp_path / "lazy_broken.py").write_text("1 / 0")
    monkeypatch.syspath_prepend(tmp_path)
    modules = {"lighting.mine": "lazy_mine", "fog.mine": "lazy_mine", "fog.broken": "lazy_broken", "fog.empty": "math"}
    stages = {key: ndotl.LazyStage(module) for key, module in modules.items()}
    plugin = ModuleType("lazy_plugin")
    plugin.ndotl_stages = ndotl.hookimpl(lambda: stages)
    registry = Registry([plugin])
    assert "mine" in registry.stages["lighting"] and "lazy_mine" not in sys.modules
    assert registry.stage("lighting", "mine")().amount == 3
    for name, message in ("mine", "is a lighting stage"), ("broken", "ZeroDivisionError"), ("empty", "defines 0"):
        with pytest.raises(Error, match=message):
            registry.stage("fog", name)
    stages["kindless"] = ndotl.LazyStage("lazy_mine")
    assert "must start with its kind" in Registry([plugin]).format_plugin_errors()


def test_plugin_file_is_reloaded_and_pickles(tmp_path):
    path = tmp_path / "mine.py"
    for amount in (1.0, 2.0):
        path.write_text(format_plugin(amount=amount))
        registry = Registry([path, sample_stages])
        assert registry.stage("lighting", "test_mine")().amount == amount
    source = DocumentSource({"pipeline": {"lighting": registry.stage("lighting", "test_mine")(3.0)}}, registry)
    copy = pickle.loads(pickle.dumps(source))
    assert copy.document().pipeline.lighting.instance.amount == 3
    assert copy.registry.stage("lighting", "test_wrap") is sample_stages.Wrap
    assert "test_mine" not in Registry().stages["lighting"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (format_plugin(amount="1 / 0"), ":6: ZeroDivisionError"),
        (format_plugin(amount="1 +"), ":6: SyntaxError"),
        (format_plugin().replace("Lighting", "Cone"), ": 'test_mine' lacks the method factor"),
        (format_plugin().replace("@ndotl.hookimpl", ""), ": it registers nothing"),
    ],
)
def test_failing_plugin_file_reports_line(tmp_path, text, message):
    (tmp_path / "mine.py").write_text(text)
    with pytest.raises(Error, match=re.escape(f"mine.py{message}")):
        Registry([tmp_path / "mine.py"])


@pytest.fixture(scope="module")
def validator(registry):
    validator_class = pytest.importorskip("jsonschema").Draft202012Validator
    schema = json.loads(json.dumps(build_json_schema(registry), allow_nan=False))
    validator_class.check_schema(schema)
    return validator_class(schema)


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        ("{extends: a.yaml, pipeline: {lighting: {use: test_wrap, amount: 1}, fog: null}}", True),
        ("pipeline: {passes: [{lighting: {use: test_tinted, tint: red, ramp: {image: a.png}}}]}", True),
        ("scene: {objects: [{mesh: a.obj, scale: 2, layers: 3, material: {texture: a.png, alpha: mask}}]}", True),
        ("pipeline: {lighting: {use: test_wrap, amount: 2}}", False),
        ("pipeline: {lighting: {use: test_wrap, bands: 2}}", False),
        ("pipeline: {lighting: nothing}", False),
        ("scene: {objects: [{material: {colour: red}}]}", False),
        ("scene: {lights: [{type: area}]}", False),
        ("scene: {camera: {fov: 200}}", False),
    ],
)
def test_schema(validator, text, valid):
    assert validator.is_valid(parse_value(text)) == valid


def test_bundled_pipelines_and_doc_examples_match_schema(validator, registry, load):
    for path in registry.pipelines.values():
        validator.validate(parse_value(path.read_text("utf-8")) or {})
    page = (Path(__file__).parents[2] / "docs" / "pipeline.md").read_text("utf-8")
    examples = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    assert examples
    Path("base.yaml").write_text(examples[0], "utf-8")
    for example in examples:
        validator.validate(parse_value(example))
        load(example)


def test_schema_command(tmp_path):
    (tmp_path / "mine.py").write_text(format_plugin())
    with pytest.raises(SystemExit) as exit_info:
        main(["schema", "--plugin", str(tmp_path / "mine.py"), "-o", str(tmp_path / "schema.json")])
    assert exit_info.value.code == 0
    choices = json.loads((tmp_path / "schema.json").read_text())["$defs"]["lighting"]["anyOf"]
    assert "test_mine" in [choice.get("const") for choice in choices]
