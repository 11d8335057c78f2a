import re
import shutil
import subprocess
from pathlib import Path

import pytest

import ndotl
from export.unity_host import ENGINE_STUBS

KEYWORDS = {"unity": ["BUILT_IN", "SPOT", "VERTEXLIGHT_ON"], "urp": ["_ADDITIONAL_LIGHTS", "USE_CLUSTER_LIGHT_LOOP"]}
TEXTURE_MAPS = {"texture": "pipelines/assets/lattice.png", "normal_map": "pipelines/assets/bricks_normal.png"}
TEXTURE_MAPS = {name: Path(__file__).parents[2] / path for name, path in TEXTURE_MAPS.items()}
RANKED = [{"lights": {"use": "ranked", "role": role}} for role in ("base", "add")]
OUTLINE = {"vertex": "displace", "raster": {"use": "triangles", "cull": "front"}, "lighting": "solid"}
CASES = {
    "maps": ({"lighting": "pbr", "fog": "exp"}, TEXTURE_MAPS | {"alpha": "mask", "double_sided": True}),
    "gouraud": (
        {"interpolation": "gouraud", "passes": RANKED},
        TEXTURE_MAPS | {"alpha": "blend", "double_sided": True},
    ),
    "outline": ({"interpolation": "flat", "passes": [{}, {"lighting": "normals", "blend": "multiply"}, OUTLINE]}, {}),
}


def export_shader(target, pipeline, material=None):
    source = {"pipeline": pipeline, "scene": {"objects": [{"material": material or {}}]}}
    return ndotl.export_shaders(source, target)["shader.shader"]


@pytest.mark.parametrize("target", KEYWORDS)
@pytest.mark.parametrize("case", CASES)
def test_every_pass_compiles_against_stubs(case, target, tmp_path):
    assert_compiles(export_shader(target, *CASES[case]), target, tmp_path)


def assert_compiles(shader, target, tmp_path):
    if not shutil.which("glslangValidator"):
        pytest.skip("needs glslangValidator")
    shared, *programs = re.findall(r"(?:CG|HLSL)(?:INCLUDE|PROGRAM)(.*?)END(?:CG|HLSL)", shader, re.S)
    assert programs
    for program in programs:
        (tmp_path / "a.hlsl").write_text(ENGINE_STUBS + re.sub("#(include|pragma).*", "", shared + program))
        for stage in "vert", "frag":
            options = [f"-D{keyword}=1" for keyword in KEYWORDS[target]]
            command = ["glslangValidator", "-D", "-V", "-S", stage, "-e", stage, *options, "a.hlsl"]
            process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
            assert process.returncode == 0, process.stdout


def test_summed_lights_split_into_forward_base_and_forward_add():
    _, base, add, caster = export_shader("unity", {"lighting": "blinn_phong", "fog": "exp"}).split("Name ")
    assert all(text in base for text in ('"ForwardBase"', "Blend Off", "ZWrite On", "Cull Back", "lerp(_FogColor"))
    assert all(text in add for text in ('"ForwardAdd"', "Blend One One", "ZWrite Off", "lerp(0.0, color"))
    assert "indirect_" in base
    assert "indirect_" not in add
    assert '"ShadowCaster"' in caster


@pytest.mark.parametrize("target", KEYWORDS)
def test_gouraud_lights_vertices_and_flat_does_not_interpolate(target):
    vertex, fragment = export_shader(target, {"interpolation": "gouraud"}).split("Name ")[1].split("float4 frag")
    assert "lit_color_at(vertex" in vertex
    assert "return float4(i.lit_color, 1.0);" in fragment
    assert "nointerpolation float3 first_normal" in export_shader(target, {"interpolation": "flat"})


def test_color_property_is_srgb_encoded():
    assert '("Color", Color) = (1, 0.735357, 0, 1)' in export_shader("unity", {}, {"color": [1, 0.5, 0]})


def test_urp_selects_cluster_keyword_by_unity_version():
    newer, older = re.search(r"UNITY_VERSION >= 60010000(.*?)#else(.*?)#endif", export_shader("urp", {}), re.S).groups()
    assert newer.split()[-2:] == ["_", "_CLUSTER_LIGHT_LOOP"]
    assert older.split()[-2:] == ["_", "_FORWARD_PLUS"]
