"""`ndotl plot`."""

from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from ndotl.errors import Error, format_suggestion
from ndotl.tools.cli import options
lazy from ndotl.document.values import MAX_FLOAT
lazy from ndotl.output.atomic_write import check_writable, open_atomic
lazy from ndotl.output.overwrite import check_not_input_file
lazy from ndotl.stages.registry import Registry
lazy from ndotl.tools.input_files import list_plugin_files
lazy from ndotl.tools.plot.figure import FORMATS, PlotSettings, render_plot
lazy from ndotl.tools.plot.subjects import parse_subjects


def command(
    stages: Annotated[
        list[str], typer.Argument(metavar="STAGE...", help="[KIND.]NAME[:KEY=VALUE,...], or a kind for all its stages.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="PATH", help="A .png, .svg or .pdf.")],
    material: Annotated[
        list[str] | None,
        typer.Option("--material", metavar="KEY=VALUE", help="For every lobe, as in roughness=0.3. May be repeated."),
    ] = None,
    surface: Annotated[
        str | None, typer.Option("--surface", metavar="NAME", help="A surface stage whose values the lighting reads.")
    ] = None,
    light_angle: Annotated[
        float, typer.Option("--light-angle", metavar="DEGREES", help="From the normal, for lobes. Default: 45.")
    ] = 45,
    light_range: Annotated[float, typer.Option("--range", metavar="N", help="The light's range. Default: 10.")] = 10,
    angle: Annotated[float, typer.Option("--angle", metavar="DEGREES", help="A spot's aperture. Default: 30.")] = 30,
    inner_angle: Annotated[
        float | None, typer.Option("--inner-angle", metavar="DEGREES", help="Default: 0.8 × the angle.")
    ] = None,
    log: Annotated[bool, typer.Option("--log", help="Use a logarithmic scale.")] = False,
    plugins: options.Plugins = None,
) -> None:
    """Plot lighting lobes, and attenuation and cone curves.

    \b
    Example: ndotl plot phong blinn_phong pbr:roughness=0.4 -o lobes.png
             ndotl plot attenuation --range 5 --log -o falloff.svg
             ndotl plot cone.smooth cone.linear --angle 60 -o cones.png
    """

    if (extension := output.suffix.lower()) not in FORMATS:
        raise Error(f"{output}: cannot write a plot in this format; {format_suggestion(extension, FORMATS)}")
    check_writable(output)
    settings = PlotSettings(light_angle, light_range, angle, 0.8 * angle if inner_angle is None else inner_angle, log)
    for is_valid, message in (
        (0 <= light_angle <= 90, "--light-angle must be from 0 to 90"),
        (0 < light_range < MAX_FLOAT, "--range must be a number above 0"),
        (0 < angle <= 180, "--angle must be above 0, and at most 180"),
        (0 <= settings.inner_angle <= angle, "--inner-angle must be from 0 to --angle"),
    ):
        if not is_valid:
            raise Error(message)
    overrides = {"pipeline.surface": surface, "scene.objects.0.material": options.parse_overrides(material)}
    registry = Registry(plugins or ())
    subjects = parse_subjects(stages, registry, overrides)
    check_not_input_file([output], chain(list_plugin_files(registry), *(subject.input_files for subject in subjects)))
    content = render_plot(subjects, settings, extension)
    with open_atomic(output) as file:
        file.write(content)
