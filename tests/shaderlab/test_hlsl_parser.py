import math

import pytest

from ndotl_plugins.shaderlab.hlsl import syntax
from ndotl_plugins.shaderlab.hlsl.parser import parse_program
from ndotl_plugins.shaderlab.hlsl.source import ShaderError, SourceText


def parse_declarations(text, include=""):
    return parse_program([SourceText(text, "main")], {}, lambda name, _: SourceText(include, name)).declarations


def parse_statements(text):
    return parse_declarations(f"typedef float Real; void f() {{ {text} }}")[1].body.statements


def format_tree(node):
    """A node's fields in parentheses, without its location and its empty fields."""
    if isinstance(node, syntax.Name | syntax.Literal):
        return str(node.name if isinstance(node, syntax.Name) else node.value)
    if isinstance(node, syntax.Node):
        return "(" + format_tree([value for name, value in vars(node).items() if name != "location"]) + ")"
    return " ".join(format_tree(item) for item in node if item) if isinstance(node, list | tuple) else str(node)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a - b - c * d", "(- (- a b) (* c d))"),
        ("a || b && c | d ^ e & f == g < h << i + j", "(|| a (&& b (| c (^ d (& e (== f (< g (<< h (+ i j)))))))))"),
        ("a = b += c ? d : e ? f : g", "(= a (+= b (c d (e f g))))"),
        ("-a.x[1]++, --b", "(, (- (++ ((a x) 1))) (-- b True))"),
        ("(a) - b", "(- a b)"),
        ("(Real) - b", "(Real (- b))"),
        ("(float3x3)m * (unsigned int)v", "(* (float3x3 m) (uint v))"),
        ("(float[2])a + (a[2])", "(+ (float a 2) (a 2))"),
        ("x = vector<float, 2>(1, 2)", "(= x (vector<float,2> 1 2))"),
        ("1.xx + 2.5.x + 3..r", "(+ (+ (1 xx) (2.5 x)) (3.0 r))"),
        ("t.Sample(s, line)", "(t Sample s line)"),
    ],
)
def test_expression(text, expected):
    assert format_tree(parse_statements(f"{text};")[0].expression) == expected


@pytest.mark.parametrize(
    ("text", "value", "is_unsigned"),
    [
        ("017", 15, False),
        ("0x1Fu", 31, True),
        ("0xFFFFFFFF", 2**32 - 1, True),
        ("2L", 2, False),
        ("2f", 2.0, False),
        ("1.e2h", 100.0, False),
        (".5E-1F", 0.05, False),
        ("1.#INF", math.inf, False),
        ("true", True, False),
    ],
)
def test_literal(text, value, is_unsigned):
    literal = parse_declarations(f"float x = {text};")[0].initializer
    assert (type(literal.value), literal.value, literal.is_unsigned) == (type(value), value, is_unsigned)


def test_declarations():
    first, second, texture, sampler, struct, instance, function = parse_declarations("""
        cbuffer Values : register(b0) { uniform float a : packoffset(c0), b[][2] = {{1, 2},}; };
        Texture2D<unorm float4> t : register(t0);
        sampler2D s = sampler_state { Filter = LINEAR; };
        struct S { linear float2 uv : TexCoord0; float get() { return 1; } } instance;
        [maxvertexcount(3)] inline void f(triangle S p[3], in out TriangleStream<S> q, int n = 2) : sv_target;""")
    assert (first.name, first.semantic, first.modifiers) == ("a", None, {"uniform"})
    assert (second.array_lengths[0], format_tree(second.initializer)) == (None, "((1 2))")
    assert (texture.type_name, sampler.initializer, instance.type_name) == ("Texture2D<float4>", None, "S")
    assert (struct.fields[0].semantic, struct.methods[0].name) == ("TEXCOORD0", "get")
    assert [parameter.modifiers for parameter in function.parameters] == [{"triangle"}, {"inout"}, set()]
    assert (function.parameters[2].initializer.value, function.semantic, function.body) == (2, "SV_TARGET", None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[unroll(2)] for (int i = 1, j; i; i++) continue;", "((int i 1) (int j) i (++ i) (continue) True)"),
        ("do discard; while (a);", "(a (discard))"),
        ("if (a) if (b) return 1; else return 2;", "(a (b (1) (2)))"),
        ("if (a) x; else [branch] if (b) y; else z;", "(a (x) (b (y) (z)))"),
        ("switch (a) { case 1: case 2: x; break; default: y; }", "(a 1 2 (x) (break) (y))"),
    ],
)
def test_statement(text, expected):
    assert format_tree(parse_statements(text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("float a = 1\n\nfloat b;", "1:12: expected `;` after `1`"),
        ("void f() {\n if (a) {\n}\nvoid g() {}", "1:10: .* `f` are unbalanced"),
        ("float a = 1；", "1:12: unexpected character U.FF1B FULLWIDTH SEMICOLON; replace it with `;`"),
        ("float a = –1;", "1:11: .* EN DASH; replace it with `-`"),
        ("float a = 1.0q;", "1:11: `1.0q` is not a valid number"),
        ("float a = 99999999999;", "1:11: .* exceeds 32 bits"),
        ("struct S { SHADOW_COORDS(1) };", "1:12: `SHADOW_COORDS` is not a defined macro"),
        ("struct S {}\nfloat4 f() {}", "1:12: expected `;` after `}`"),
        ("namespace N {}", "1:1: `namespace` declarations are not supported"),
    ],
)
def test_error(text, message):
    with pytest.raises(ShaderError, match=f"^main:{message}"):
        parse_declarations(text)


def test_error_location_in_a_macro_from_an_include():
    with pytest.raises(ShaderError) as error:
        parse_declarations('#include "lib"\nfloat a = F(1);', "#define F(x) \\\n  (x + *)")
    assert str(error.value) == "lib:2:8: expected an expression, found `*` (from main:2:11)"


def test_function_bodies_are_shared_only_between_equal_expansions():
    include = "float f() { return VALUE; }"
    first, second, third = (
        parse_declarations(f'#define VALUE {value}\n#include "lib"\nfloat {name};', include)[0].body
        for value, name in [(1, "a"), (1, "b"), (2, "a")]
    )
    assert first is second
    assert (format_tree(first), format_tree(third)) == ("((1))", "((2))")


@pytest.mark.parametrize(
    ("prefix", "suffix"),
    [
        ("(", ")"),
        ("- ", ""),
        ("(int)", ""),
        ("f(", ")"),
        ("a = ", ""),
        ("a + ", ""),
        ("a, ", ""),
        ("", ".x"),
        ("a ? b : ", ""),
        ("if (a) ", ""),
        ("if (a) b; else ", ""),
        ("while (a) ", ""),
    ],
)
def test_nesting_limit(prefix, suffix):
    assert parse_statements(f"{prefix * 60}a{suffix * 60};")
    with pytest.raises(ShaderError, match="exceeds the limit"):
        parse_statements(f"{prefix * 1100}a{suffix * 1100};")
