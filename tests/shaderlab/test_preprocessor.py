"""Expected expansions follow the rules of the C standard."""

import pickle

import pytest

from ndotl import limits
from ndotl_plugins.shaderlab.hlsl.preprocessor import preprocess_sources, scan_pragmas
from ndotl_plugins.shaderlab.hlsl.source import ShaderError, SourceText


def preprocess_text(text, defines=frozendict(), **includes):
    return preprocess_sources([SourceText(text, "main")], defines, lambda name, _: SourceText(includes[name], name))


def expand_text(text, defines=frozendict(), **includes):
    return " ".join(token.text for token in preprocess_text(text, defines, **includes)[0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#define A 1\nA\n#define A 2\nA\n#undef A\nA", "1 2 A"),
        ("#define A (x)\n#define F(x) x\nA F F\n(3)", "( x ) F 3"),
        ("#define F(a, b) b a\nF((1, 2), 3) F(,4)", "3 ( 1 , 2 ) 4"),
        ("#define A B a\n#define B A b\nA", "A b a"),
        ("#define F(x) x + F(x)\nF(F(1))", "1 + F ( 1 ) + F ( 1 + F ( 1 ) )"),
        ("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2 * 9 * g"),
        ("#define N 4\n#define J(a, b) a##b\n#define K(a, b) J(a, b)\nJ(x, N) K(x, N)", "xN x4"),
        ("#define J(a, b, c) [a##b##c]\nJ(1,,3) J(,,3) J(,,)", "[ 13 ] [ 3 ] [ ]"),
        ("#define T(name) name##_ST.xy name##.zw\nT(_Tex)", "_Tex_ST . xy _Tex . zw"),
        ("#define S(x) #x\nS( a  +b )", '"a +b"'),
        ("#define V(f, ...) f(0, ##__VA_ARGS__)\nV(g) V(g, 1, 2)", "g ( 0 ) g ( 0 , 1 , 2 )"),
        ("#define E() 1\nE()", "1"),
        ("#define A 1 \\ \r\n + fl\\\noat /* x\ny */ 2\nA", "1 + float 2"),
        ("#define F(a, b) b\nF(1,\n#if 0\n2\n#else\n3\n#endif\n)", "3"),
        ("#if 0\n#if 1/0\n#bad don't\n#else\na\n#endif\n#elif 1\nb\n#elif 1\nc\n#else\nd\n#endif B", "b"),
        ("#define HAS defined(HAS)\n#if HAS\na\n#endif", "a"),
        ("/*\n#error no\n*/ a // b", "a"),
    ],
)
def test_macro_expansion(text, expected):
    assert expand_text(text) == expected


@pytest.mark.parametrize(
    "condition",
    [
        "1 + 2 * 3 == 7 && 10 - 3 - 2 == 5",
        "-7 / 2 == -3 && -7 % 2 == -1",
        "(1 | 6 & 3 ^ 8) == 11 && ~0 == -1",
        "0x10 == 16u && 010 == 8 && 1 << 40 > 0",
        "1 || 1 / 0",
        "!UNDEFINED && defined TARGET && !defined(OTHER)",
        "TARGET >= 30 ? 1 : 0",
    ],
)
def test_condition(condition):
    text = f"#if {condition}\na\n#endif\n#if !({condition})\nb\n#endif"
    assert expand_text(text, {"TARGET": "35"}) == "a"


def test_includes_and_pragmas():
    text = '#include "a"\n#define A <a>\n#include A\n#include_with_pragmas "b"\n#if 0\n#pragma skipped\n#endif'
    tokens, pragmas = preprocess_text(text, a="#pragma once\nx", b="#pragma vertex main // comment\ny")
    assert [token.text for token in tokens] == ["x", "y"]
    assert [pragma.arguments for pragma in pragmas] == [("vertex", "main")]
    assert [pragma.arguments for pragma in scan_pragmas(SourceText(text, "main"))] == [("skipped",)]


def test_error_lists_the_includes_and_survives_pickling():
    with pytest.raises(ShaderError) as error:
        preprocess_text('\n#include "a"', a=' #include "b"', b="\n\n  #error no lights")
    expected = "b:3:3: #error no lights (from a:1:2, from main:2:1)"
    assert str(error.value) == str(pickle.loads(pickle.dumps(error.value))) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n#if 1", "2:1: #if has no matching #endif"),
        ("#endif", "1:1: #endif has no matching #if"),
        ("#if 1\n#else\n#else\n#endif", "3:1: #else follows #else"),
        ("#if 1 % 0\n#endif", "1:7: division by zero"),
        ("#if F(1)\n#endif", "1:5: `F` is not a defined macro"),
        ("#define F(a, a) a", "1:9: the parameters"),
        ("#define F(a) a\nF(1, 2)", "2:1: macro `F` takes 1 argument, not 2"),
        ("#define F(a) a\nF(1", "2:1: .* no closing"),
        ("#incldue <a>", "1:1: unknown directive"),
        ("#include “a”", "1:10: “ is a smart quote"),
        ("a /* b", "1:3: the comment has no closing"),
    ],
)
def test_error(text, message):
    with pytest.raises(ShaderError, match=f"^main:{message}"):
        preprocess_text(text)


EXCESSIVE_INPUTS = {
    "exponential macros": "".join(f"#define M{index} M{index + 1} M{index + 1}\n" for index in range(50)) + "M0",
    "exponential arguments": "#define D(x) x x\n" + "D(" * 50 + "1" + ")" * 50,
    "exponential pasting": "#define J(x) x##x\n#define D(x) J(x)\n" + "D(" * 50 + "a" + ")" * 50,
    "exponential strings": "#define J(x) #x\n#define D(x) J(x x)\n" + "D(" * 50 + "a" + ")" * 50,
    "exponential includes": '#include "file0"',
    "macro chain": "".join(f"#define M{index} M{index + 1}\n" for index in range(100)) + "M0",
    "nested arguments": "#define F(x) x\n" + "F(" * 70 + "1" + ")" * 70,
    "tail calls": "#define A(x) B\n#define B(x) A\nA" + "(1)" * 100,
    "recursive include": '#include "itself"',
    "file size": " " * (limits.SHADER_BYTES + 1),
}


@pytest.mark.parametrize("name", EXCESSIVE_INPUTS)
def test_limit(name, monkeypatch):
    monkeypatch.setattr(limits, "SHADER_TOKENS", 20_000)
    includes = {f"file{index}": f'#include "file{index + 1}"\n' * 2 for index in range(50)}
    with pytest.raises(ShaderError, match=r"exceeds? the limit"):
        preprocess_text(EXCESSIVE_INPUTS[name], itself='#include "itself"', file50="", **includes)
