"""`ndotl render`."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import tee
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ndotl import limits
from ndotl.errors import Error
from ndotl.tools.cli import options
lazy from ndotl.output import files
lazy from ndotl.output.animation_output import AnimationOutput
lazy from ndotl.output.files import IMAGE_EXTENSIONS
lazy from ndotl.output.frame import Frame
lazy from ndotl.output.overwrite import check_not_input_file
lazy from ndotl.output.video import VIDEO_EXTENSIONS
lazy from ndotl.output.visualization import get_default_channel
lazy from ndotl.renderer import Renderer
lazy from ndotl.stages.registry import Registry
lazy from ndotl.tools.animation import ParameterSweep, generate_frame_overrides
lazy from ndotl.tools.animation.playback import DEFAULT_FPS, plan_playback
lazy from ndotl.tools.cli.diagnosis import render_with_notices
lazy from ndotl.tools.cli.prefetch import prefetch_textures
lazy from ndotl.tools.cli.thumbnails import render_thumbnails
lazy from ndotl.tools.input_files import list_input_files
lazy from ndotl.tools.model_overrides import get_model_file_overrides

DEFAULT_FRAME_COUNT = 50


class Parser(TyperCommand):
    """Makes the value of `--animate` optional, which typer cannot."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        following = [*args[1:], "-"]
        has_no_value = (text.startswith("-") or Path(text).is_file() for text in following)
        pairs = zip(args, has_no_value, strict=False)
        return super().parse_args(ctx, ["--animate=" if pair == ("--animate", True) else pair[0] for pair in pairs])


def command(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="A pipeline, model or shader file, or a bundled pipeline's name; or directories and model files.",
        ),
    ],
    output: Annotated[
        str,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A .png, .jpg, .webp, .npz or .exr. "
            "An animation: .gif, .webp, .mp4, .webm, directory/ or name_####.png.",
        ),
    ],
    settings: options.Settings = None,
    pipeline: options.Pipeline = None,
    studio: options.Studio = None,
    size: options.Size = None,
    channels: options.Channels = None,
    up: options.Up = None,
    variant: Annotated[
        str | None, typer.Option("--variant", metavar="NAME", help="The material variant of glTF model files.")
    ] = None,
    view: Annotated[
        bool, typer.Option("--view", help="Write a depth PNG as a visualization, not as 16-bit data.")
    ] = False,
    raw: Annotated[
        bool, typer.Option("--raw", help="Write a PNG of an integer channel as 16-bit values, not as colours.")
    ] = False,
    depth_scale: Annotated[
        float | None,
        typer.Option("--depth-scale", metavar="STEPS", help="For each unit in a depth PNG. Default: 1000."),
    ] = None,
    turntable: Annotated[
        int | None,
        typer.Option("--turntable", min=1, max=limits.FRAMES, metavar="N", help="Orbit the scene in N frames."),
    ] = None,
    animate: Annotated[
        str | None,
        typer.Option("--animate", metavar="[CLIP]", help="Play a clip, by name or index, or the background video."),
    ] = None,
    sweeps: Annotated[
        list[str] | None,
        typer.Option("--sweep", metavar="KEY=FROM..TO", help="Animate a number or a vector. May be repeated."),
    ] = None,
    frames: Annotated[
        int | None,
        typer.Option("--frames", min=1, max=limits.FRAMES, metavar="N", help="Of a sweep (default: 50) or a clip."),
    ] = None,
    fps: Annotated[
        float | None, typer.Option("--fps", metavar="N", help="Default: 25, or a background video's.")
    ] = None,
    show: Annotated[
        str | None, typer.Option("--show", metavar="NAME", help="Render the value that a stage watches by this name.")
    ] = None,
    plugins: options.Plugins = None,
    allow: options.Allow = None,
    engine: options.Engine = options.COMPILED,
    threads: options.Threads = None,
    workers: options.Workers = None,
    force: options.Force = False,
) -> None:
    """Render an image, data channels, an animation, or a thumbnail of each of many models.

    \b
    Example: ndotl render helmet.glb -o helmet.png
             ndotl render scan.ply --up z --channels depth,normal -o scan.npz
             ndotl render helmet.glb --turntable 48 -o helmet.gif
             ndotl render fox.glb --animate Run -o fox.mp4
             ndotl render scene.yaml --sweep scene.lights.0.intensity=0..2 --frames 30 -o frames/
             ndotl render uploads/ --size 256 -o thumbnails/
    """

    if show is not None and channels is not None:
        raise Error("--show renders a watched value instead of the channels; omit --channels")
    frame_count = _get_frame_count(turntable, sweeps, frames, animate)
    is_animation = bool(frame_count) or animate is not None
    extra_overrides: dict[str, Any] = {} if depth_scale is None else {"output.depth_scale": depth_scale}
    if _is_thumbnail_request(sources, output, is_animation, plugins):
        if is_animation or show is not None or view or raw:
            raise Error("animations, --show, --view and --raw take one source, not a directory or several files")
        extra_overrides |= {} if variant is None else {"scene.objects.0.variant": variant}
        render_thumbnails(
            sources,
            output,
            overrides=options.parse_overrides(settings, size, channels, studio) | extra_overrides,
            pipeline=pipeline,
            up=up,
            plugins=plugins or (),
            allow=allow or (),
            engine=engine.value,
            threads=threads or 1,
            workers=workers,
            force=force,
        )
        return

    if not is_animation:
        # NumPy reads this on import. Huge pages pay off over many frames, and are slow to fault in on a VM.
        os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    animation = (
        AnimationOutput.from_output(output, frame_count or 1, DEFAULT_FPS if fps is None else fps)
        if is_animation
        else None
    )
    if animation is None and (output.endswith(("/", "\\")) or Path(output).suffix.lower() in VIDEO_EXTENSIONS):
        raise Error(
            f"{output}: a directory or a video holds the frames of --animate, --turntable or --sweep; "
            "add one, or name a file such as out.png"
        )
    extension = animation.extension if animation else files.check_output_path(Path(output))
    renderer = options.open_renderer(
        sources[0],
        settings,
        pipeline,
        plugins,
        allow,
        engine,
        threads,
        size=size,
        channels=channels,
        studio=studio,
        extra_overrides=extra_overrides,
    )
    output_config = renderer.source.document().output
    files.check_image_size(Path(output), output_config.size)
    requested = output_config.channels if show is None else ["image"]
    output_channels = _select_channels(output, extension, requested, is_explicit=channels is not None)
    overrides = {"output.channels": output_channels, **_get_model_file_overrides(renderer, up=up, variant=variant)}

    if animation is None:
        check_not_input_file([Path(output)], list_input_files(renderer, [overrides]))
        if threads != 1:
            prefetch_textures(renderer.build_scene(overrides))
        (frame,) = _render_frames(renderer, [overrides], show)
        frame.save(output, view=view, raw=raw)
        return

    playback = plan_playback(renderer, overrides, animate, frame_count, fps)
    animation = AnimationOutput.from_output(output, playback.frame_count, playback.fps)
    all_sweeps = [*playback.sweeps, *map(ParameterSweep.parse, sweeps or ())]  # a later sweep of the time wins
    frame_overrides = generate_frame_overrides(
        renderer, playback.frame_count, all_sweeps, turntable is not None, overrides | playback.overrides
    )
    frame_overrides, scanned_overrides = tee(frame_overrides)
    input_files = list_input_files(renderer, scanned_overrides)
    animation.write_frames(
        _render_frames(renderer, frame_overrides, show),
        get_default_channel(output_channels),
        files.SaveOptions(view=view, raw=raw),
        input_files,
    )


def _is_thumbnail_request(sources: list[str], output: str, is_animation: bool, plugins: list[Path] | None) -> bool:
    """Several sources, a directory, or a still of one model into a directory, as when a pattern matches one file."""
    path = Path(sources[0])
    if len(sources) > 1:
        return True
    if path.is_dir():  # which may have a bundled pipeline's name
        return sources[0] not in Registry(plugins or ()).pipelines or not Path(output).suffix
    return not is_animation and output.endswith(("/", "\\")) and path.suffix.lower() in Registry(plugins or ()).readers


def _render_frames(
    renderer: Renderer, frame_overrides: Iterable[Mapping[str, Any]], show: str | None
) -> Iterator[Frame]:
    return (
        render_with_notices(renderer, frame_overrides)
        if show is None
        else (renderer.show(show, overrides) for overrides in frame_overrides)
    )


def _get_frame_count(turntable: int | None, sweeps: list[str] | None, frames: int | None, animate: str | None) -> int:
    """Return the animation's frame count, or 0 for a still image or the length of what `animate` plays."""
    if turntable is None and not sweeps and animate is None and frames is not None:
        raise Error("--frames needs an animation: add --sweep KEY=FROM..TO or --animate, or use --turntable N")
    if turntable is not None and frames not in (None, turntable):
        raise Error(f"--turntable {turntable} and --frames {frames} disagree; omit --frames")
    return turntable or frames or (DEFAULT_FRAME_COUNT if sweeps and animate is None else 0)


def _select_channels(output: str, extension: str, requested: Sequence[str], is_explicit: bool) -> list[str]:
    """Return the `requested` channels that `output` can hold, so that no other is rendered."""

    if extension in IMAGE_EXTENSIONS:
        if is_explicit and len(requested) > 1:
            raise Error(f"{output}: an image holds one channel; write {', '.join(requested)} to an .npz or .exr")
        return [get_default_channel(requested)]
    if extension == ".exr" and "color" not in requested and not is_explicit:
        return ["color" if channel == "image" else channel for channel in requested]
    return list(requested)


def _get_model_file_overrides(renderer: Renderer, **option_values: str | None) -> dict[str, Any]:
    values = {key: value for key, value in option_values.items() if value is not None}
    overrides = get_model_file_overrides(renderer.source.document(), **values)
    if values and not overrides:
        raise Error(f"--{next(iter(values))} applies to model files, and this scene has none")
    return overrides
