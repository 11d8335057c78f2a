"""`ndotl compare`."""

import math
from functools import partial
from itertools import product
from pathlib import Path
from typing import Annotated, cast

import typer
lazy from PIL import Image

from ndotl import limits
from ndotl.errors import Error
from ndotl.tools.cli import options
from ndotl.tools.cli.messages import print_message, report_progress
lazy from ndotl.output.frame import Frame
lazy from ndotl.output.overwrite import check_not_input_file
lazy from ndotl.output.visualization import compute_value_range, visualize_channel
lazy from ndotl.renderer import Renderer
lazy from ndotl.stages.registry import Registry
lazy from ndotl.tools.compare import saving
lazy from ndotl.tools.compare.cells import build_cells, is_plugin_varied, render_cells
lazy from ndotl.tools.compare.contact_sheet import SheetLayout, build_contact_sheet
lazy from ndotl.tools.compare.variation import Variation
lazy from ndotl.tools.input_files import list_input_files


def command(
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE...", help="Pipeline files, model files or bundled pipelines' names.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="PATH", help="A .png, .jpg or .webp.")],
    vary: Annotated[
        list[str] | None,
        typer.Option("--vary", metavar="KEY=A,B,C", help="A dotted key's values; * is every stage. Twice for a table."),
    ] = None,
    columns: Annotated[int | None, typer.Option("--columns", min=1, metavar="N", help="Images in a row.")] = None,
    settings: options.Settings = None,
    pipeline: options.Pipeline = None,
    size: options.Size = None,
    channel: Annotated[str | None, typer.Option("--channel", metavar="NAME", help="The channel to show.")] = None,
    plugins: options.Plugins = None,
    allow: options.Allow = None,
    engine: options.Engine = options.COMPILED,
    threads: options.Threads = None,
) -> None:
    """Make a labelled contact sheet of variations, or of several sources.

    \b
    Example: ndotl compare teapot.obj --vary pipeline.lighting=lambert,phong,toon -o sheet.png
             ndotl compare ball.yaml --vary scene.objects.0.material.metallic=0,1 \\
                 --vary scene.objects.0.material.roughness=0.1,0.4,0.8 --size 256 -o sheet.png
             ndotl compare before.yaml after.yaml -o sheet.png
             ndotl compare ball.yaml --vary 'plugin=submissions/*.py' -o sheet.png
    """

    saving.check_image_path(output)
    registry = Registry(plugins or ())
    variations = [Variation.parse(text, registry) for text in vary or ()]
    axes = _build_axis_labels(sources, variations)

    def open_source(source: str, varied_pipeline: str | None, varied_plugin: str | None) -> Renderer:
        files = [*(plugins or ()), *([Path(varied_plugin)] if varied_plugin else ())]
        return options.open_renderer(
            source, settings, varied_pipeline or pipeline, files, allow, engine, threads, size=size, channels=channel
        )

    groups = [build_cells(partial(open_source, source), variations) for source in sources]
    cells = [cell for group in groups for cell in group]
    opened = [cell for cell in cells if not isinstance(cell, Error)]
    if not opened:
        raise cast(Error, cells[0])
    sizes = [renderer.source.document(overrides).output.size for renderer, overrides in opened]
    failed_sizes = sizes[:1] * (len(cells) - len(opened))
    layout = SheetLayout.from_sizes(sizes + failed_sizes, columns or (len(axes[1]) if len(axes) == 2 else None))
    for renderer, overrides in opened:
        check_not_input_file([output], list_input_files(renderer, [overrides]))

    results = []
    with report_progress("images", len(cells)) as advance:
        for group in groups:
            rendered = render_cells(
                [cell for cell in group if not isinstance(cell, Error)], is_plugin_varied(variations)
            )
            for cell in group:
                results.append(cell if isinstance(cell, Error) else next(rendered))
                advance()
    labels = list(product(*axes))
    for index, result in enumerate(results):
        if isinstance(result, Error):
            print_message(f"error: {', '.join(labels[index])}: {result}")
            labels[index] += ("failed",)
    saving.save_image(build_contact_sheet(layout, _visualize_results(results, sizes[0]), labels), output)
    if any(isinstance(result, Error) for result in results):
        raise typer.Exit(1)


def _visualize_results(results: list[Frame | Error], error_size: tuple[int, int]) -> list[Image.Image]:
    """Frames share each channel's range. An error is a transparent image."""
    frames = [result for result in results if not isinstance(result, Error)]
    value_ranges = {
        name: compute_value_range((frame for frame in frames if name in frame.channels), name)
        for name in {name for frame in frames for name in frame}
    }
    images = []
    for result in results:
        if isinstance(result, Error):
            images.append(Image.new("RGBA", error_size))
        else:
            images += [visualize_channel(result, name, value_ranges[name]) for name in result]
    return images


def _build_axis_labels(sources: list[str], variations: list[Variation]) -> list[list[str]]:
    """Return the labels of each axis: the rows, if the sheet is a table, then the columns."""
    axes = [variation.format_labels() for variation in variations]
    if len({labels[0].partition(" = ")[0] for labels in axes}) < len(axes):  # two keys have the same last component
        axes = [[f"{variation.key} = {text}" for text in variation.texts] for variation in variations]
    if len(sources) > 1:
        axes.insert(0, sources)
    if not axes:
        raise Error("there is nothing to compare: add --vary KEY=A,B,C or a second source")
    if len(axes) > 2:
        raise Error("a sheet has rows and columns: vary two keys of one source, or one key of several sources")
    if len({variation.key for variation in variations}) < len(variations):
        raise Error(f"{variations[0].key} is varied twice; list all its values in one --vary")
    if (cell_count := math.prod(map(len, axes))) > limits.SHEET_CELLS:
        raise Error(f"{cell_count:,} images are past the limit of {limits.SHEET_CELLS:,} on a sheet")
    return axes
