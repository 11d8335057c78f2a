"""Hypothesis strategies for stages and their inputs. Each example is a whole batch."""

from functools import partial
from typing import Any

from hypothesis import strategies as st

from ndotl.errors import Error, format_suggestion
from ndotl.shading import Array
from ndotl.stages.description import ParameterDescription, describe_parameters
from ndotl.stages.kinds import Stage
from ndotl.stages.values import Environment, Fragment, Light, MeshVertex, ShadowTexels, SurfacePoint, Transform
from ndotl.testing import stage_inputs, stage_parameters
from ndotl.testing.fixtures import make_read_only
from ndotl.testing.input_domains import CaseBatch, make_batch
from ndotl.testing.stage_specs import STAGE_SPECS

_DEFAULT_ROW_COUNT = 128


def stages(cls: type[Stage]) -> st.SearchStrategy[Any]:
    """Instances of a stage, with each parameter anywhere in its `Range` or among its choices."""
    overrides = st.fixed_dictionaries(
        {parameter.name: _build_parameter_strategy(parameter) for parameter in describe_parameters(cls)}
    )
    return overrides.map(partial(stage_parameters.instantiate_stage, cls)).filter(lambda stage: stage is not None)


def _build_parameter_strategy(parameter: ParameterDescription) -> st.SearchStrategy[Any]:
    listed_values = st.sampled_from(stage_parameters.list_parameter_values(parameter))
    if parameter.type == "color":
        return listed_values | st.tuples(*[st.floats(0, 1, width=32)] * 3)
    if parameter.range is None or parameter.type not in ("int", "float"):
        return listed_values
    low, high = stage_parameters.get_parameter_bounds(parameter)
    return listed_values | (st.integers(int(low), int(high)) if parameter.type == "int" else st.floats(low, high))


def cases(kind: str, rows: int = _DEFAULT_ROW_COUNT) -> st.SearchStrategy[CaseBatch]:
    """Batches of cases for `assert_laws`: half of them edge cases, half mostly random."""
    if kind not in STAGE_SPECS:
        raise Error(f"unknown kind of stage '{kind}'; {format_suggestion(kind, STAGE_SPECS)}")
    return st.integers(0, 2**32 - 1).map(lambda seed: make_batch(STAGE_SPECS[kind].inputs, seed, rows))


def arrays(kind: str, rows: int = _DEFAULT_ROW_COUNT) -> st.SearchStrategy[dict[str, Array]]:
    """Those cases as read-only arrays. For `attenuation`, `cone`, `blend` and `tonemap`, the method's arguments."""
    return cases(kind, rows).map(
        lambda batch: {name: make_read_only(array) for name, array in STAGE_SPECS[kind].build_arrays(batch).items()}
    )


def unit_vectors(rows: int = _DEFAULT_ROW_COUNT) -> st.SearchStrategy[Array]:
    return arrays("ambient", rows).map(lambda drawn: drawn["normal"])


def colors(rows: int = _DEFAULT_ROW_COUNT) -> st.SearchStrategy[Array]:
    """RGB from black to far brighter than white."""
    return arrays("tonemap", rows).map(lambda drawn: drawn["color"])


def surfaces(rows: int = _DEFAULT_ROW_COUNT) -> st.SearchStrategy[SurfacePoint]:
    return arrays("surface", rows).map(stage_inputs.build_surface)


def lit_surfaces(rows: int = _DEFAULT_ROW_COUNT) -> st.SearchStrategy[tuple[SurfacePoint, Light, Environment]]:
    """Surfaces with lights that graze them, face them, lie behind them and oppose the eye."""
    return arrays("lighting", rows).map(
        lambda drawn: (
            stage_inputs.build_surface(drawn),
            stage_inputs.build_light(drawn),
            stage_inputs.build_environment(drawn),
        )
    )


def vertices(rows: int = _DEFAULT_ROW_COUNT) -> st.SearchStrategy[tuple[MeshVertex, Transform]]:
    return arrays("vertex", rows).map(
        lambda drawn: (stage_inputs.build_vertex(drawn), stage_inputs.build_transform(drawn))
    )


def fragments(rows: int = _DEFAULT_ROW_COUNT) -> st.SearchStrategy[Fragment]:
    return arrays("interpolation", rows).map(stage_inputs.build_fragment)


def shadow_texels(rows: int = _DEFAULT_ROW_COUNT) -> st.SearchStrategy[ShadowTexels]:
    return arrays("shadow", rows).map(stage_inputs.build_texels)
