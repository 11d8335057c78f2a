import dataclasses

import numpy as np
import pytest

import ndotl
from ndotl.document.models import PassConfig, PipelineConfig
from ndotl.scene.scene import ShaderPass
from ndotl.stages.kinds import KINDS, get_sampled_targets


def test_document_and_shader_pass_have_a_field_for_each_kind():
    pass_kinds = KINDS.keys() - {"occlusion", "shadow_map", "tonemap", "effect"}
    assert KINDS.keys() & PassConfig.model_fields.keys() == pass_kinds
    assert KINDS.keys() & {field.name for field in dataclasses.fields(ShaderPass)} == pass_kinds
    assert PipelineConfig.model_fields.keys() == {
        *pass_kinds,
        "occlusion",
        "shadow_map",
        "tonemap",
        "effects",
        "passes",
        "shader",
        "properties",
        "keywords",
    }


@dataclasses.dataclass(frozen=True)
class RequiredReads(ndotl.Lighting):
    reads: int
    divisor: float

    def indirect(self, surface, environment):
        return self.reads / self.divisor


@dataclasses.dataclass(frozen=True)
class DefaultReads(ndotl.Lighting):
    reads: float = 0.25

    def indirect(self, surface, environment):
        return self.reads


class MethodReads(ndotl.Lighting):
    def reads(self):
        return 0.25

    def indirect(self, surface, environment):
        return self.reads()


@pytest.mark.parametrize("lighting", [{"use": RequiredReads, "reads": 1, "divisor": 4}, DefaultReads, MethodReads])
def test_plugin_may_use_the_name_reads(lighting):
    overrides = {"pipeline.lighting": lighting, "output": {"size": 8, "channels": ["color"]}}
    frame = ndotl.Renderer("lambert", engine="numpy").render(overrides)
    np.testing.assert_allclose(frame.color[4, 4, :3], 0.25)


@pytest.mark.parametrize("reads", [("opaque_depth",), ["opaque_depth"], "opaque_depth"])
def test_class_attribute_declares_sampled_targets(reads):
    assert get_sampled_targets(type("Declared", (ndotl.Program,), {"reads": reads})()) == {"opaque_depth"}
