"""`while_loop` in stages from outside the package, against closed forms and scalar Python."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndotl
from ndotl.backends import evaluate_on_backend
from ndotl.ir import TraceError
from ndotl.shading import ddx, length, vector, while_loop
from programs.scenes import PIXEL, X, Y, make_lighting, make_source, render_rgb

NUMBERS = np.arange(1, 204, dtype=np.int32)[:, None]


def render_expression(engine, function):
    return render_rgb(engine, {"lighting": make_lighting(function)})


def count_collatz_steps(number):
    return 0 if number == 1 else 1 + count_collatz_steps(3 * number + 1 if number % 2 else number // 2)


def test_each_lane_exits_separately(engine):
    def count_steps(start):
        def advance(n, steps):
            return np.where(n & 1, 3 * n + 1, n >> 1), steps + 1

        return while_loop(lambda n, steps: n != 1, advance, (start, 0))[1]

    expected = [count_collatz_steps(int(number)) for number in NUMBERS[:, 0]]
    assert_array_equal(evaluate_on_backend(count_steps, NUMBERS, engine=engine)[:, 0], expected)


def test_inner_loop_skips_lanes_that_left_the_outer_one(engine):
    def sum_bit_lengths(start):
        def advance(n, total):
            # The inner loop would never end for n = 0, at which the outer one stops.
            _, bits = while_loop(lambda m, _: m != 1, lambda m, bits: (m >> 1, bits + 1), (n, 1))
            return n - 1, total + bits

        return while_loop(lambda n, _: n > 0, advance, (start, 0))[1]

    expected = np.cumsum([int(number).bit_length() for number in NUMBERS[:, 0]])
    assert_array_equal(evaluate_on_backend(sum_bit_lengths, NUMBERS, engine=engine)[:, 0], expected)


def test_constant_initial_values_may_meet_symbols_in_the_body(engine):
    def sum_powers(surface):
        x = surface.position[..., :1]
        return while_loop(lambda i, _: i < 5, lambda i, total: (i + 1, total * x + 1), (0, 0.0))[1]

    assert_allclose(render_expression(engine, sum_powers)[..., 0], (1 - X**5) / (1 - X), atol=1e-5)


def test_sphere_tracing_breaks_at_the_surface(engine):
    def march(surface):
        def advance(t, _):
            distance = length(surface.position + vector(0, 0, 2 - t)) - 0.8
            return t + distance, (distance < 1e-6) | (t > 4)

        return while_loop(lambda _, is_done: ~is_done, advance, (0.0, False))[0]

    actual, radius_squared = render_expression(engine, march)[..., 0], X * X + Y * Y
    is_hit = radius_squared < 0.64
    assert_allclose(actual[is_hit], 2 - np.sqrt(0.64 - radius_squared[is_hit]), atol=1e-4)
    assert (actual[~is_hit] > 4).all()


def test_body_may_update_its_arguments_in_place(engine):
    def count_halvings(start):
        def advance(n, steps):
            n >>= 1
            steps += 1
            return n, steps

        initial = start.copy()
        return np.hstack([*while_loop(lambda n, _: n > 1, advance, (initial, 0)), initial])

    expected = [[1, number.bit_length() - 1, number] for number in NUMBERS[:, 0].tolist()]
    assert_array_equal(evaluate_on_backend(count_halvings, NUMBERS, engine=engine), expected)


def test_in_place_update_of_a_constant_adds_the_fragment_axis(engine):
    def iterate_quadratic(surface):
        def advance(count, z):
            count += 1
            z = vector(z[..., :1] ** 2 - z[..., 1:] ** 2, 2 * z[..., :1] * z[..., 1:])
            z += surface.position[..., :2]
            return count, z

        return vector(while_loop(lambda count, _: count < 2, advance, (0, vector(0, 0)))[1], 0)

    actual, c = render_expression(engine, iterate_quadratic), X + 1j * Y
    assert_allclose(actual[..., 0] + 1j * actual[..., 1], c * c + c, atol=1e-5)


def test_body_that_changes_an_outer_variable_is_not_compiled():
    def sum_into_closure(start):
        total = np.zeros_like(start)

        def advance(n):
            total[...] += n
            return (n - 1,)

        while_loop(lambda n: n > 0, advance, (start,))
        return total

    with pytest.raises(TraceError, match="changes a variable outside it"):
        evaluate_on_backend(sum_into_closure, NUMBERS)


def count_doublings(x):
    """ceil(−log₂ x) for x in (0, 1]. It never terminates for x ≤ 0."""
    return while_loop(lambda x, _: x < 1, lambda x, count: (2 * x, count + 1), (x, 0.0))[1]


def test_loop_skips_fragments_out_of_a_lights_range(engine):
    class Rings(ndotl.Lighting):
        def indirect(self, surface, environment):
            return 0 * surface.albedo

        def direct(self, surface, light):
            return count_doublings(light.range - light.distance)

    lights = [{"type": "point", "position": [0, 0, 0], "range": 0.7}]
    margin = 0.7 - np.hypot(X, Y)
    expected = np.where(margin > 0, np.ceil(-np.log2(abs(margin))), 0)
    assert_array_equal(render_rgb(engine, {"lighting": Rings()}, lights=lights)[..., 0], expected)


def test_helper_lanes_may_reach_the_iteration_limit(engine):
    actual = render_expression(
        engine, lambda surface: count_doublings(1 - surface.uv[..., :1]) + ddx(surface.uv[..., :1])
    )
    assert_allclose(actual[..., 0], np.ceil(-np.log2((1 - X) / 2)) + PIXEL / 2, atol=1e-5)


def test_derivative_of_a_loop_result(engine):
    def differentiate_cube(surface):
        x = surface.position[..., :1]
        return ddx(while_loop(lambda i, _: i < 3, lambda i, power: (i + 1, power * x), (0, 1.0))[1])

    assert_allclose(render_expression(engine, differentiate_cube)[..., 0], (X + PIXEL) ** 3 - X**3, atol=1e-5)


def test_derivative_of_a_loop_variable_is_not_zero(engine):
    def sum_derivatives(surface):
        start = 0, surface.position[..., :1], 0.0
        return while_loop(lambda i, *_: i < 3, lambda i, x, total: (i + 1, 2 * x, total + ddx(x)), start)[2]

    assert_allclose(render_expression(engine, sum_derivatives), 7 * PIXEL, atol=1e-5)


def test_derivative_of_nested_loop_variables_and_of_their_result(engine):
    def sum_derivatives(surface):
        x = surface.position[..., :1]

        def run_inner_loop(i, power, total):
            def advance(j, power, total):
                return j + 1, power * x, total + ddx(power * x)

            return i + 1, *while_loop(lambda j, *_: j < 2, advance, (0, power, total))[1:]

        _, power, total = while_loop(lambda i, *_: i < 2, run_inner_loop, (0, 1.0, 0.0))
        return total + ddx(power)

    expected = sum((X + PIXEL) ** exponent - X**exponent for exponent in (1, 2, 3, 4, 4))
    assert_allclose(render_expression(engine, sum_derivatives)[..., 0], expected, atol=1e-5)


def test_loop_may_use_all_its_iterations(engine):
    def count_down(start):
        return while_loop(lambda n: n > 0, lambda n: (n - 1,), (start,), max_iterations=203)[0]

    assert not evaluate_on_backend(count_down, NUMBERS, engine=engine).any()


def loop_forever(position):
    return while_loop(lambda x: x > 0.9, lambda x: (x + 1,), (position[..., :1],))[0]


class EndlessVertex(ndotl.Vertex):
    def transform(self, vertex, model):
        return vertex.replace(position=vertex.position + loop_forever(vertex.position * 2))


@pytest.mark.parametrize(
    "pipeline",
    [{"lighting": make_lighting(lambda surface: loop_forever(surface.position))}, {"vertex": EndlessVertex()}],
)
def test_endless_loop_is_an_error_with_its_location(engine, pipeline):
    with pytest.raises(ndotl.Error, match=r"\.py:\d+: in \w+ stage .*max_iterations=1024"):
        ndotl.render(make_source(pipeline), engine=engine)


@pytest.mark.parametrize(
    ("condition", "body", "options", "message"),
    [
        (lambda n: n < 3, lambda n: (n + 0.5,), {}, r"values\[0\] has 1 int32 components, but body gives it 1 float"),
        (lambda n: n < 3, lambda n: (vector(n, n),), {}, "but body gives it 2"),
        (lambda n: n < 3, lambda n: (n[:, 0] + 1,), {}, "keep the last axis"),
        (lambda n: n < 3, lambda n: n + 1, {}, "must return a tuple of 1"),
        (lambda n: vector(n, n) < 3, lambda n: (n,), {}, r"condition must have shape \(N, 1\)"),
        (lambda n: n < 3, lambda n: (n,), {"max_iterations": 10**9}, "from 0 to 65536"),
    ],
)
def test_invalid_loop_raises_error(engine, condition, body, options, message):
    def run_loop(surface):
        return while_loop(condition, body, (surface.position[..., :1].astype(np.int32),), **options)[0]

    with pytest.raises(ndotl.Error, match=message):
        render_expression(engine, run_loop)
