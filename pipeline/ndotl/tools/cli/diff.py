"""`ndotl diff`."""

import json
import math
from pathlib import Path
from typing import Annotated, Any

import typer

from ndotl.errors import Error, escape_control_characters, format_suggestion
from ndotl.tools.cli import options
lazy from ndotl.output.overwrite import check_not_input_file
lazy from ndotl.tools.compare import loading, saving
lazy from ndotl.tools.compare.difference import FrameDifference, IncompatibleFramesError
lazy from ndotl.tools.compare.loading import Channels, read_channels
lazy from ndotl.tools.input_files import list_input_files

_OPERAND_HELP = "An image, an .npz or an .exr; or a source, which is rendered."


def command(
    first: Annotated[str, typer.Argument(metavar="A", help=_OPERAND_HELP)],
    second: Annotated[str, typer.Argument(metavar="B", help="As A.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="PATH", help="Write a heatmap of the differences.")
    ] = None,
    tolerance: Annotated[
        float, typer.Option("--tolerance", min=0, metavar="N", help="By how much a value may differ: levels of 255.")
    ] = 0,
    outliers: Annotated[
        int, typer.Option("--outliers", min=0, metavar="N", help="How many pixels may be past the tolerance.")
    ] = 0,
    channel: Annotated[str | None, typer.Option("--channel", metavar="NAME", help="Compare only this channel.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the statistics as JSON.")] = False,
    scene: Annotated[
        str | None,
        typer.Option("--scene", metavar="SOURCE", help="Render each source as the --pipeline of this scene or model."),
    ] = None,
    settings: options.Settings = None,
    pipeline: options.Pipeline = None,
    size: options.Size = None,
    plugins: options.Plugins = None,
    allow: options.Allow = None,
    engine: options.Engine = options.COMPILED,
    threads: options.Threads = None,
) -> None:
    """Measure how two images differ. The status is 1 past the tolerance.

    \b
    Example: ndotl diff before.png after.png -o changes.png
             ndotl diff scene.yaml golden.png --tolerance 2 --outliers 10
             ndotl diff Toon.shader toon --scene teapot.obj
    """

    if scene and pipeline:
        raise Error("--scene makes A and B the pipelines; omit --pipeline")
    if output:
        saving.check_image_path(output)
    names = first, second
    operands = {
        name: _read_operand(name, channel) for name in names if Path(name).suffix.lower() in loading.READABLE_EXTENSIONS
    }
    output_files = [output] if output else []
    check_not_input_file(output_files, operands)
    requested_channels = channel or next((",".join(channels) for channels in operands.values()), None)
    if exr := next(
        (name for name in operands if name.lower().endswith(".exr") and len(operands) == 1 and first != second), ""
    ):
        raise Error(f"{exr}: an .exr is compared with another; render the source to one first")
    for name in {*names} - operands.keys():
        source, source_pipeline = (scene, name) if scene else (name, pipeline)
        renderer = options.open_renderer(
            source, settings, source_pipeline, plugins, allow, engine, threads, size=size, channels=requested_channels
        )
        check_not_input_file(output_files, list_input_files(renderer, [None]))
        # A bare model has a tone curve by default, but not under a shader.
        has_shader = scene and any(Path(each).suffix.lower() in renderer.registry.shader_loaders for each in names)
        is_clamped = has_shader and renderer.source.document().pipeline.tonemap is None
        operands[name] = renderer.render({"pipeline.tonemap": "clamp"} if is_clamped else None).channels

    try:
        difference = FrameDifference(operands[first], operands[second], tolerance, outliers)
    except IncompatibleFramesError as error:
        print(
            json.dumps({"matches": False, "reason": str(error)})
            if as_json
            else f"no match: {escape_control_characters(error)}"
        )
        raise typer.Exit(1) from None
    if output:
        saving.save_image(difference.render_heatmap(), output)
    print(json.dumps(_replace_infinity(difference.as_dict()), indent=2) if as_json else difference)
    raise typer.Exit(0 if difference.matches else 1)


def _read_operand(name: str, channel: str | None) -> Channels:
    channels = read_channels(Path(name))
    if channel is not None and channel not in channels:
        raise Error(f"{name}: has no channel '{channel}'; {format_suggestion(channel, channels)}")
    return channels if channel is None else {channel: channels[channel]}


def _replace_infinity(value: Any) -> Any:
    """Replace infinity with None, since JSON cannot represent it."""
    if isinstance(value, dict):
        return {key: _replace_infinity(item) for key, item in value.items()}
    return None if value == math.inf else value
