import random
import re
from pathlib import Path

import pytest

from ndotl_plugins.shaderlab.hlsl.parser import parse_program
from ndotl_plugins.shaderlab.hlsl.source import ShaderError, SourceText, read_source
from ndotl_plugins.shaderlab.language.model import Pass, PropertyReference
from ndotl_plugins.shaderlab.language.parser import parse_shaderlab

SAMPLE = (Path(__file__).parent / "samples" / "syntax.shader").read_text(encoding="utf-8")


def parse_programs(text):
    return [
        parse_program([*item.includes, item.program.source], {}, lambda name, _: SourceText("#define COMMON", name))
        for subshader in parse_shaderlab(text, "main").subshaders
        for item in subshader.passes
        if isinstance(item, Pass) and item.program
    ]


def list_declarations(text):
    return [(declaration.name, declaration.location) for declaration in parse_programs(text)[0].declarations]


def test_properties():
    properties = parse_shaderlab(SAMPLE, "main").properties
    assert [(item.name, item.label, item.type, item.range, item.default) for item in properties] == [
        ("_Tint", "Tint", "color", None, (1, 0.5, 0.25, 1)),
        ("_MainTex", "Texture (RGB)", "2d", None, "white"),
        ("_Sky", "Sky", "cube", None, ""),
        ("_Bias", "Bias", "range", (-1, 10), (-0.5,)),
        ("_ZWrite", "Depth", "int", None, (1,)),
    ]
    assert properties[0].attributes == [("header", ("Base (linear)", "it's lit")), ("space", ()), ("hdr", ())]


def test_passes_inherit_state_tags_and_includes():
    shader = parse_shaderlab(SAMPLE, "main")
    grab_pass, use_pass, main_pass = shader.subshaders[0].passes
    assert (shader.name, shader.fallback, grab_pass.texture_name) == ("Tests/Syntax", "Diffuse", "_Background")
    assert shader.subshaders[0].package_requirements == ["com.example.first", "com.example.second"]
    assert (use_pass.shader_name, use_pass.pass_name, main_pass.name) == ("Tests/Other", "OUTLINE", "MAIN")
    assert main_pass.tags == {"queue": "Transparent", "lightmode": "ForwardBase"}
    assert {name: command.values for name, command in main_pass.state.items()} == {
        "cull": ("off",),
        "lod": (100,),
        "blend": ("srcalpha", "oneminussrcalpha", "one", "zero"),
        "blend.1": ("off",),
        "blendop": ("add", "max"),
        "colormask": (0,),
        "zwrite": (PropertyReference("_ZWrite"),),
        "offset": (-1, -2),
        "stencil.ref": (2,),
        "stencil.comp": ("equal",),
        "stencil.pass": ("replace",),
    }
    assert list(main_pass.legacy_commands) == ["lighting", "fog", "alphatest", "settexture"]
    assert main_pass.legacy_commands["fog"].values == ("mode", "off")
    assert [source.text.strip() for source in main_pass.includes] == ["float shared_value;"]


def test_each_surface_program_has_the_state_that_precedes_it():
    text = 'Shader "A" { SubShader { Cull Front CGPROGRAM ENDCG Cull Back CGPROGRAM ENDCG } FallBack off }'
    passes = parse_shaderlab(text, "main").subshaders[0].passes
    assert [(item.is_implicit, *item.state["cull"].values) for item in passes] == [(True, "front"), (True, "back")]


ENCODED_SAMPLES = {
    "BOM and CRLF": SAMPLE.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": SAMPLE.replace("\n", "\r").encode(),
    "Shift-JIS ending in 0x5C": SAMPLE.replace(";\n", "; // 機能\n").encode("shift_jis"),
    "GBK": SAMPLE.replace(";\n", "; /* 颜色 */ // 漫反射\n").encode("gbk"),
    "no-break spaces": SAMPLE.replace(" ", "\xa0").encode(),
    "full-width spaces": SAMPLE.replace(" ", "\u3000").encode(),
}


@pytest.mark.parametrize("name", ENCODED_SAMPLES)
def test_encoding_does_not_change_the_result(name, tmp_path):
    path = tmp_path / "sample.shader"
    path.write_bytes(ENCODED_SAMPLES[name])
    assert list_declarations(read_source(path).text) == list_declarations(SAMPLE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Shader “A” {}", "1:8: “ is a smart quote"),
        ('Shader "A” {}', "1:10: ” is a smart quote"),
        ('Shader "A" {}'.encode("utf-16").decode("utf-8", "replace"), "1:1: .*UTF-16"),
        ('Shader "A" {\n SubShader {', "2:2: the SubShader block has no closing"),
        ('Shader "A" { Pass {} }', "1:14: `Pass` belongs in a SubShader block"),
        ('Shader "A" { SubShader { ZWirte Off } }', "1:26: .*did you mean `zwrite`"),
        ('Shader "A" { SubShader { Blend One Pass {} } }', "1:36: expected a value for `blend`"),
        ('Shader "A" { SubShader { HLSLPROGRAM } }', "1:26: HLSLPROGRAM has no matching ENDHLSL"),
        ('Shader "A" { SubShader { CGPROGRAM int a = ; ENDCG } }', "1:44: expected an expression"),
        ('Shader "A" { SubShader { CGPROGRAM\n\n  int a = ; ENDCG } }', "3:11: expected an expression"),
        ('Shader "A" { Properties { _A ("A", Colour) = 1 } }', "1:36: expected a property type"),
        pytest.param('Shader "A" {' + "Category {" * 100, ".*limit of 64", id="nesting"),
        pytest.param('Shader "A" { SubShader {' + "Pass {}" * 300, ".*limit of 256", id="pass count"),
    ],
)
def test_error(text, message):
    with pytest.raises(ShaderError, match=f"^main:{message}"):
        parse_programs(text)


def mutate_text(text, generator):
    pieces = re.findall(r"\w+|\s+|.", text)
    for _ in range(generator.randint(1, 3)):
        target, source = generator.randrange(len(pieces)), generator.randrange(len(pieces))
        special = generator.choice(["\\\n", "\n#", "##", "/*", '"', "“", "\ufffd", "...", "1e999", "9" * 5000])
        replacement = generator.choice([[], [special], pieces[source : source + generator.choice([1, 1, 8])]])
        pieces[target : target + generator.choice([0, 1, 1, 8])] = replacement
    return "".join(pieces)


def test_mutated_shaders_raise_only_shader_errors():
    generator, error_count, mutation_count = random.Random(14), 0, 600
    for _ in range(mutation_count):
        text = mutate_text(SAMPLE, generator)
        try:
            parse_programs(text)
        except ShaderError as error:
            assert 1 <= error.location.line <= text.count("\n") + 1
            error_count += 1
    assert 0 < error_count < mutation_count
