"""Each built-in stage is registered under its module's name and documented by its docstring."""

import json
import re
from dataclasses import asdict, dataclass, field
from typing import Annotated, Literal

import pytest
import yaml

import ndotl
from ndotl.document import DocumentSource
from ndotl.stages.description import ParameterDescription, describe_stage
from ndotl.stages.registry import DEFAULT_STAGES, Registry
from plugins.fixtures import STAGES


def test_registry_contains_builtin_and_default_stages():
    registry = Registry()
    assert "ndotl" not in registry.plugin_errors
    for key, stage in STAGES.items():
        assert registry.stage(*key.split(".")) is stage
    assert {f"{kind}.{name}" for kind, name in DEFAULT_STAGES.items()} <= set(STAGES)


@pytest.mark.parametrize("key", STAGES)
def test_docstring_has_summary_valid_example_and_parameter_docs(key):
    page = describe_stage(STAGES[key])
    json.dumps(asdict(page))
    assert page.summary.endswith(".")
    (sample,) = re.findall(r"```yaml\n(.*?)```", page.text, re.DOTALL)
    assert key.split(".")[1] in json.dumps(yaml.safe_load(sample))
    DocumentSource(yaml.safe_load(sample), Registry()).document()
    for parameter in page.parameters:
        if parameter.name in STAGES[key].__annotations__:
            assert parameter.doc and not parameter.required
            assert parameter.range or parameter.type not in ("int", "float")


@dataclass(frozen=True)
class Sample(ndotl.Lighting):
    """A summary
    over two lines.

    The body.
    """

    weight: float
    amount: Annotated[float, ndotl.Range(0)] | None = 0.5  # the strength
    mode: Literal["a", "b"] = "a"
    tint: ndotl.Color = "#ff0000"  # a # in a default is not a comment
    ramp: ndotl.Texture | None = field(default_factory=lambda: None)


def test_describe_reads_types_ranges_choices_and_comments():
    page = describe_stage(Sample)
    assert (page.kind, page.summary, page.text) == ("lighting", "A summary over two lines.", "The body.")
    assert page.parameters == (
        ParameterDescription("weight", "float", None, True, None, None, ""),
        ParameterDescription("amount", "float", 0.5, False, (0, None), None, "the strength"),
        ParameterDescription("mode", "choice", "a", False, None, ("a", "b"), ""),
        ParameterDescription("tint", "color", "#ff0000", False, None, None, "a # in a default is not a comment"),
        ParameterDescription("ramp", "texture", None, False, None, None, ""),
    )


def test_describe_reads_comments_from_plugin_file(tmp_path):
    (tmp_path / "plain.py").write_text(
        "import dataclasses, ndotl\n@dataclasses.dataclass\nclass Plain(ndotl.Lighting):\n    a: int = 1  # one\n"
        "@ndotl.hookimpl\ndef ndotl_stages():\n    return {'plain': Plain}\n"
    )
    page = describe_stage(Registry([tmp_path / "plain.py"]).stage("lighting", "plain"))
    assert (page.summary, page.parameters[0].doc) == ("", "one")
