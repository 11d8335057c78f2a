"""HLSL's semantics against closed forms. Each program is evaluated for the fragments x = 0, 1, …, 7."""

import numpy as np
import pytest

from ndotl import limits
from ndotl.backends import evaluate_on_backend
from ndotl.ir.control_flow import create_input
from ndotl.ir.graph import walk_graph
from ndotl_plugins.shaderlab.hlsl.evaluator import Evaluator, Module
from ndotl_plugins.shaderlab.hlsl.parser import parse_program
from ndotl_plugins.shaderlab.hlsl.source import ShaderError, SourceText

X = np.arange(8, dtype=np.float32)[:, None]


class DictionaryHost(dict):
    def get_global(self, variable, type):
        return self.get(variable.name)

    def get_native(self, name):
        return self.get(name)


def parse_module(source):
    """Text before a `@` is declarations, and the rest is the body of `main`."""
    declarations, _, body = source.rpartition("@")
    text = f"{declarations} float main(float x) {{ int n = x; {body} }}"
    return Module(parse_program([SourceText(text, "test.hlsl")], {}, None))


def evaluate_main(module, x=X, **host_values):
    return Evaluator(module, DictionaryHost(host_values)).call("main", x).value


def list_operations(source):
    return [node.op for node in walk_graph([evaluate_main(parse_module(source), create_input("x")).node])]


def count_collatz_steps(n):
    return 0 if n == 1 else 1 + count_collatz_steps(3 * n + 1 if n % 2 else n // 2)


PROGRAMS = {
    "float4 v = float4(x, 1, float2(2, 3)); v.wx = v.xy; v.zyx.x += 5; return v.x + v.b * 10 + v.a * 100;": (
        lambda n: 71 + 100 * n
    ),
    "half3 v = x; fixed2 w = v * float4(1, 2, 3, 4); real r; min16float s = x.xx.y; return w.y + r + s;": lambda n: (
        3 * n
    ),
    "float2x2 m = {1, 2, 3, x}; m._m01_m10 = m._21_12; m[0] *= 2; return m._12 * 100 + m[1][0] * 10 + m._m11;": (
        lambda n: 620 + n
    ),
    "float4x4 m = 1; m[2].z = x; float3x3 k = (float3x3)m * 2; return k._33 + ((float4)(float2x2)k).w;": (
        lambda n: 2 * n + 2
    ),
    "struct A { float2 v[2]; }; struct S { A a; int i; }; @ S s = (S)0; s.a.v[n % 2].y = 5; return s.a.v[1].y + s.i;": (
        lambda n: 5 * (n % 2)
    ),
    "struct S { float t; void add(float d) { t += d; } float twice() { add(t); return t; } };"
    "@ S s = {1}; if (n > 2) s.add(x); return s.twice() + s.t;": lambda n: 4 * (1 + n * (n > 2)),
    "static const int N = 3; static const float k[N * 2] = {1, 2, 4, 8, 16, 32}; @ return k[n - 1];": (
        lambda n: 2 ** min(max(n - 1, 0), 5)
    ),
    "float2 a[] = {float2(1, 2), 3, x}; float3 v = 0; v[n] = 7; return a[n & 1][1] + v.y;": (
        lambda n: (n if n % 2 else 2) + 7 * (n == 1)
    ),
    "const int N = 2; int a[N][3]; a[1][n % 3] = 4; return a[n % 2][1];": lambda n: 4 * (n % 6 == 1),
    "typedef float2 P; @ P p = P(x, 1); return p.x + p.y;": lambda n: n + 1,
    "static float g = 1; void f() { g *= 2; } @ for (int i = 0; i < n; i++) f(); return g;": lambda n: 2**n,
    "float f() { static float c = 0; return ++c; } @ if (n > 3) f(); return f();": lambda n: 1 + (n > 3),
    "float f(int a) { return 1; } float f(float a) { return 2; } float f(float3 a) { return 3; }"
    "@ return f(n) + f(x) * 10 + f(n.xxxx) * 100 + f(true) * 1000;": lambda n: 1321,
    "float f(float a) { return a + 1; } half f(half a) { return f((float)a) * 2; } @ return f(x);": lambda n: 2 * n + 2,
    "float f(float a, float b = 3); float f(float a, float b) { return a * b; } @ return f(x) + f(x, 1);": lambda n: (
        4 * n
    ),
    "void f(float a, out float b, inout float2 c) { a += 1; b = a; if (a > 3) return; c = c.yx; }"
    "@ float r[2]; int i = 0; float3 v = {1, 2, 3}; f(x, r[i++], v.zx); return r[0] + v.x * 10 + i * 100 + x;": (
        lambda n: 2 * n + 101 + (10 if n > 2 else 30)
    ),
    "return (n - 4) / 3 * 10 + (n - 4) % 3 + (x - 4) % -2.5;": (
        lambda n: int((n - 4) / 3) * 10 + np.fmod(n - 4, 3) + np.fmod(n - 4, 2.5)
    ),
    "uint h = n * 2654435761u + -1; return (h >> 24) ^ (1 << (n + 32));": (
        lambda n: ((n * 2654435761 - 1) % 2**32 >> 24) ^ (1 << n)
    ),
    "return ((2147483647 + n) < 0) + (-n >> 1) + ~n + (true + true) + (int)-1.9;": lambda n: (n > 0) + -n // 2 - n,
    "float2 v = float2(x, 3) > 2 ? 1 : float2(5, 6); return n % 2 && !(n > 4) || false ? v.x : v.y + 0.5;": (
        lambda n: {1: 5, 3: 1}.get(n, 1.5)
    ),
    "float r = 1; if (n < 2) r = 2; else if (n < 4) { if (n == 3) return 9; r = 3; } else { float r = 7; } return r;": (
        lambda n: [2, 2, 3, 9, 1, 1, 1, 1][n]
    ),
    "float r; switch (n) { case 0: r = 1; case 1: r += 2; break; default: r = 5; case 4: r += 1; break;"
    "case 5: return 8; } return r;": lambda n: [3, 2, 6, 6, 1, 8, 6, 6][n],
    "float r; for (int i = 0; i < 4; i++) { switch (i + n) { case 2: continue; case 3: r += 10; } r++; } return r;": (
        lambda n: sum({2: 0, 3: 11}.get(i + n, 1) for i in range(4))
    ),
    "int c; n++; while (n != 1) { n = n % 2 ? 3 * n + 1 : n / 2; c++; } return c;": lambda n: count_collatz_steps(
        n + 1
    ),
    "int c; do { c++; if (c == 2) continue; n--; } while (n > 0); return c;": lambda n: max(n, 1) + (n > 1),
    "int c; if (n > 2) while (n != 3) { n--; c++; } return c;": lambda n: max(n - 3, 0),
    "float f(int n) { while (n != 0) n--; return 1; } @ if (n < 4) return 0; return f(n - 4);": lambda n: n >= 4,
    "while (true) { if (n > 5) return n; n += 4; }": lambda n: [8, 9, 6, 7, 8, 9, 6, 7][n],
    "for (int i = 0; i < 50; i++) for (int j = 0; j < i; j++) if (i * j > n * 9) return i * 100 + j; return -1;": (
        lambda n: next(i * 100 + j for i in range(50) for j in range(i) if i * j > n * 9)
    ),
    "float r; for (int i = 0; i < 8; i++) { r++; if (i == n) i += 3; } return r;": lambda n: max(5, n + 1),
    "if (n > 3) return 1;": lambda n: n > 3,
    "float _Scale = 2; @ _Scale += x; x = 1; return _Scale + x;": lambda n: n + 3,
} | {
    f"float r; for (int i = 0; i < {count}; i++) {{ if (i == 1) continue; if (i > n) break; r += i; }} return r + i;": (
        lambda n, count=count: sum(range(2, min(n + 1, count))) + min(max(n + 1, 2), count)
    )
    for count in (6, 100)
}


@pytest.mark.parametrize("source", PROGRAMS)
def test_program_matches_closed_form(source):
    actual = evaluate_main(parse_module(source))
    assert actual.dtype == np.float32
    assert np.broadcast_to(actual, X.shape).ravel().tolist() == [PROGRAMS[source](n) for n in range(8)]


def test_compiled_programs_match_closed_forms():
    modules = [parse_module(source) for source in PROGRAMS]

    def evaluate_all(x):
        return np.concatenate([evaluate_main(module, x) + 0 * x for module in modules], axis=-1)

    expected = [[function(n) for function in PROGRAMS.values()] for n in range(8)]
    np.testing.assert_array_equal(evaluate_on_backend(evaluate_all, X), expected)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("clip(float2(x - 2, 5 - x));", [0, 1, 6, 7]),
        ("void f(int n) { if (n % 2) discard; } @ if (n < 2) return 0; f(n);", [3, 5, 7]),
        ("for (int i = 0; i < n; i++) if (i == 5) discard;", [6, 7]),
    ],
)
def test_discard_mask_has_only_fragments_that_reached_it(source, expected):
    evaluator = Evaluator(module := parse_module(source), DictionaryHost())
    evaluator.call("main", X)
    assert np.flatnonzero(evaluator.discard).tolist() == expected
    assert "discard" in module.find_referenced_names("main")


def test_discard_in_constant_false_branch_leaves_no_mask():
    evaluator = Evaluator(parse_module("if (1 > 2) discard;"), DictionaryHost())
    evaluator.call("main", X)
    assert evaluator.discard is None


def test_host_data_is_converted_to_declared_types():
    module = parse_module(
        "float3x3 m; float2 a[3]; int k; float4 v; static float s = 1; float3 twice(float a);"
        "@ return m._m21 + a[1].y + a[2].x + k + v.w + s + twice(x).z;"
    )
    host_values = {"m": np.arange(16.0), "a": np.arange(4.0), "k": 2.7, "v": np.ones(3), "s": 9}
    np.testing.assert_array_equal(evaluate_main(module, twice=lambda a: 2 * a, **host_values), 15 + 2 * X)


def test_straight_line_code_has_only_its_own_operations():
    source = "float f(float a) { if (2 > 1) return a * 2; return 0; } @ float2 v; v.y = f(x); return v.y + 1;"
    assert sorted(list_operations(source)) == ["add", "constant", "constant", "input", "multiply"]


def test_branch_has_one_select_for_each_variable_that_it_changes():
    assert (
        list_operations("float r = x; if (x > 1) { float t = x * 2; t += 1; r = t; r *= t; } return r;").count("where")
        == 1
    )


@pytest.mark.parametrize(("count", "loop_count"), [(4, 0), (500, 1)])
def test_only_short_loops_are_unrolled(count, loop_count):
    assert list_operations(f"for (int i = 0; i < {count}; i++) x = x * x + i; return x;").count("loop") == loop_count


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("float color;\nreturn colour;", "undeclared identifier 'colour'; did you mean 'color'"),
        ("if (false)\nreturn missing;", "undeclared identifier 'missing'"),
        ("float shade() { return 1; } @\nreturn Shade();", "undeclared function 'Shade'; did you mean 'shade'"),
        ("struct S { float uv; }; @ S s;\nreturn s.uv0;", "struct S has no member 'uv0'; did you mean 'uv'"),
        ("\nflaot3 v;", "unknown type 'flaot3'; did you mean 'float3'"),
        ("float2 v;\nreturn v.z;", "invalid swizzle 'z' of float2"),
        ("float2 v;\nv.xx = 1;", "repeats a component"),
        ("float2 v;\nfloat3 w = v;", "cannot convert float2 to float3"),
        ("\nreturn float3(1, 2).x;", "float3 has 3 components, got 2"),
        ("float a[2];\nreturn a[2];", r"index 2 is out of range for float\[2\]"),
        ("\nfloat a[n];", "must be a constant"),
        ("\nfloat a[100000];", "from 1 to 16,384 components"),
        ("const float c = 1;\nc = 2;", "which is const"),
        ("\nreturn x << 1;", "requires integer operands"),
        ("\nif (x.xx > 0) return 1;", "a condition must be a scalar, got bool2"),
        ("\nbreak;", "'break' is outside a loop"),
        ("void f(out float a) { } @\nf(1);", "cannot assign to this expression"),
        ("void f(float3 a) { } @\nf(x.xx);", r"cannot call 'f' with \(float2\); expected \(float3\)"),
        ("float f(); @\nreturn f();", "declared but not defined"),
        ("float g(); float f() { return g(); } float g() {\nreturn f(); } @ f();", "recursion .*: f -> g -> f"),
        ("\nstatic float g = g; @ return g;", "defined in terms of itself"),
        ("\nwhile (x >= 0) { }", f"limit of {limits.SHADER_LOOP_ITERATIONS:,} iterations"),
    ],
)
def test_error_has_location_and_cause(source, message):
    with pytest.raises(ShaderError, match=rf"test\.hlsl:2:\d+: .*{message}"):
        evaluate_main(parse_module(source))
