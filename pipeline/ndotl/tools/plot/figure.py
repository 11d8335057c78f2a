"""Draws the curves with matplotlib: a panel for each kind of stage, and two for lighting."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np

from ndotl.extras import import_optional_dependency
from ndotl.tools.plot import curves
from ndotl.tools.plot.subjects import PlotSubject

FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp")
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")  # Okabe and Ito's
LINE_STYLES = ("-", "--", ":", "-.")
GUIDE_COLOR = "#8a8f98"
CARTESIAN_RECT = 0.09, 0.13, 0.87, 0.78  # left, bottom, width and height, as fractions of a panel
POLAR_RECT = 0.08, -0.2, 0.84, 1.32  # matplotlib reserves a full disc's area for a half disc
STYLE = {
    "text.parse_math": False,  # labels contain user input
    "svg.hashsalt": "ndotl",  # makes the output deterministic
    "font.size": 10,
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GUIDE_COLOR,
    "axes.grid": True,
    "grid.color": "#e3e5e9",
}


@dataclass(frozen=True)
class PlotSettings:
    """The light parameters and the scale that the curves are plotted with."""

    light_angle: float
    range: float
    angle: float
    inner_angle: float
    log: bool


def render_plot(subjects: Sequence[PlotSubject], settings: PlotSettings, extension: str) -> bytes:
    matplotlib, figure_module = (
        import_optional_dependency("matplotlib", "plot"),
        import_optional_dependency("matplotlib.figure", "plot"),
    )
    panels = [(kind, plot_panel) for kind, plot_panel in _PANELS if any(subject.kind == kind for subject in subjects)]
    column_count = 2 if len(panels) == 4 else len(panels)
    row_count = len(panels) // column_count
    with matplotlib.rc_context(STYLE), np.errstate(all="ignore"):
        figure = figure_module.Figure((6.6 * column_count, 4.2 * row_count), dpi=130)
        for subfigure, (kind, plot_panel) in zip(
            figure.subfigures(row_count, column_count, squeeze=False).flat, panels, strict=True
        ):
            subfigure.set_facecolor("none")
            axes = subfigure.add_axes(
                POLAR_RECT if plot_panel is _plot_lobes else CARTESIAN_RECT, polar=plot_panel is _plot_lobes
            )
            plot_panel(axes, [subject for subject in subjects if subject.kind == kind], settings)
        file = BytesIO()
        metadata = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(extension)
        figure.savefig(file, format=extension[1:], metadata=metadata)
    return file.getvalue()


def _plot_lobes(axes: Any, subjects: Sequence[PlotSubject], settings: PlotSettings) -> None:
    view = np.linspace(-89.5, 89.5, 1433)
    _plot_curves(
        axes, subjects, np.radians(view), lambda subject: curves.evaluate_lighting(subject, -settings.light_angle, view)
    )
    axes.set(theta_zero_location="N", theta_direction=-1, thetamin=-90, thetamax=90)
    _set_y_scale(axes, settings)
    axes.axvline(np.radians(-settings.light_angle), color=GUIDE_COLOR, linestyle="--", linewidth=1)
    if not settings.log:
        axes.set_yticks([tick for tick in axes.get_yticks()[::2] if 0 <= tick <= axes.get_ylim()[1]])
    axes.set_title(f"Luminance by view angle, with the light at -{settings.light_angle:g}° (dashed)", y=0.84)


def _plot_terminator(axes: Any, subjects: Sequence[PlotSubject], settings: PlotSettings) -> None:
    light = np.linspace(0, 180, 1441)
    _plot_curves(axes, subjects, light, lambda subject: curves.evaluate_lighting(subject, light, 0.0))
    axes.set(title="Luminance seen along the normal", xlabel="the light's angle from the normal (°)", xlim=(0, 180))
    axes.set_xticks(range(0, 181, 30))
    _set_y_scale(axes, settings)
    _add_legend(axes, subjects)


def _plot_attenuation(axes: Any, subjects: Sequence[PlotSubject], settings: PlotSettings) -> None:
    distance = np.linspace(0, 1.05 * settings.range, 1051)
    _plot_curves(
        axes, subjects, distance, lambda subject: curves.evaluate_attenuation(subject, distance, settings.range)
    )
    axes.set(title=f"Attenuation, with range {settings.range:g}", xlabel="distance", xlim=(0, distance[-1]))
    _set_y_scale(axes, settings)
    if not settings.log:  # an inverse square diverges at the light, and would flatten the other curves
        halfway = np.nan_to_num([line.get_ydata()[500] for line in axes.lines], posinf=0)
        axes.set_ylim(top=min(axes.get_ylim()[1], max(1.5, 1.5 * halfway.max())))
    _add_legend(axes, subjects)


def _plot_cone(axes: Any, subjects: Sequence[PlotSubject], settings: PlotSettings) -> None:
    off_axis = np.linspace(0, 0.6 * settings.angle, 1201)
    _plot_curves(
        axes,
        subjects,
        off_axis,
        lambda subject: curves.evaluate_cone(subject, off_axis, settings.inner_angle, settings.angle),
    )
    title = f"Cone, with angle {settings.angle:g}° and inner angle {settings.inner_angle:g}°"
    axes.set(title=title, xlabel="angle off the axis (°)", xlim=(0, off_axis[-1]))
    _set_y_scale(axes, settings)
    _add_legend(axes, subjects)


def _plot_curves(axes: Any, subjects: Sequence[PlotSubject], x: Any, curve: Callable[[PlotSubject], Any]) -> None:
    for index, subject in enumerate(subjects):
        style_index, color_index = divmod(index, len(COLORS))
        axes.plot(
            x,
            curve(subject),
            color=COLORS[color_index],
            linestyle=LINE_STYLES[style_index % len(LINE_STYLES)],
            linewidth=1.8,
        )


def _set_y_scale(axes: Any, settings: PlotSettings) -> None:
    if settings.log:
        top = max(1.3 * axes.dataLim.ymax, 1)
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("")
        axes.set_ylim(1e-3, top)
    else:
        axes.set_ylim(bottom=min(0, axes.dataLim.ymin))


def _add_legend(axes: Any, subjects: Sequence[PlotSubject]) -> None:
    axes.legend(axes.lines, [subject.label for subject in subjects], loc="best", edgecolor="none", framealpha=0.9)


_PANELS = (
    ("lighting", _plot_lobes),
    ("lighting", _plot_terminator),
    ("attenuation", _plot_attenuation),
    ("cone", _plot_cone),
)
