"""Renders one source under each combination of the varied keys."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import product
from typing import Any

from ndotl.errors import Error
from ndotl.output.frame import Frame
from ndotl.output.visualization import get_default_channel
from ndotl.renderer import Renderer
from ndotl.scene.view import SceneBounds
from ndotl.tools.animation.stable_framing import get_camera_pose, get_lens_overrides, is_auto_framed, merge_extents
from ndotl.tools.compare.variation import Variation

Cell = tuple[Renderer, dict[str, Any]]

_OPTION_KEYS = "pipeline", "plugin"


def is_plugin_varied(variations: Sequence[Variation]) -> bool:
    """One broken submission must not cost a teacher the sheet, so its cell then fails alone."""
    return any(variation.key == "plugin" for variation in variations)


def build_cells(open_renderer: Callable[..., Renderer], variations: Sequence[Variation]) -> list[Cell | Error]:
    """Return a cell for each combination, with the last key varying fastest.

    The keys `pipeline` and `plugin` vary options rather than the document, and are `open_renderer`'s arguments. If
    `plugin` is varied, a cell that cannot be opened is its error.
    """
    get_renderer = cache(open_renderer)
    cells: list[Cell | Error] = []
    for values in product(*(variation.values for variation in variations)):
        overrides = {variation.key: value for variation, value in zip(variations, values, strict=True)}
        arguments = (overrides.pop(key) if isinstance(overrides.get(key), str) else None for key in _OPTION_KEYS)
        try:
            renderer = get_renderer(*arguments)
            output = renderer.source.document(overrides).output
        except Error as error:
            if not is_plugin_varied(variations):
                raise
            cells.append(error)
        else:
            cells.append((renderer, overrides | {"output.channels": [get_default_channel(output.channels)]}))
    return cells


def render_cells(cells: Sequence[Cell], yields_errors: bool) -> Iterator[Frame | Error]:
    """Cells with the same meshes share one framing. Otherwise auto-framing would hide a change of scale or position."""
    documents = [renderer.source.document(overrides) for renderer, overrides in cells]
    meshes = [[config.mesh for config in document.scene.objects] for document in documents]
    shares_framing = len(cells) > 1 and all(cell_meshes == meshes[0] for cell_meshes in meshes)
    extent = None
    with suppress(*[Error] * yields_errors):  # rendering the broken cell raises it again
        if shares_framing:
            extent = merge_extents(renderer.compute_extent(overrides) for renderer, overrides in cells)
    for renderer, overrides in cells:
        try:
            yield _render_cell(renderer, overrides, extent)
        except Error as error:
            if not yields_errors:
                raise
            yield error


def _render_cell(renderer: Renderer, overrides: dict[str, Any], extent: SceneBounds | None) -> Frame:
    scene = renderer.source.document(overrides).scene
    if (
        extent is not None
        and is_auto_framed(scene.camera)
        and not _has_same_bounds(extent, renderer.compute_extent(overrides))
    ):
        view = renderer.build_scene(overrides).view(extent)
        pose = get_camera_pose(view, scene.coordinates == "unity")
        overrides = overrides | {"scene.camera": {"matrix": pose, **get_lens_overrides(view)}}
    return renderer.render(overrides)


def _has_same_bounds(first: SceneBounds, second: SceneBounds) -> bool:
    return first.low == second.low and first.high == second.high
