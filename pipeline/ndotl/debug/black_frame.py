"""Finds why everything drawn is black, from the probe reports of some of its pixels."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ndotl.debug import labels
from ndotl.debug.capture import FrameCapture
from ndotl.debug.conversions import Entry, format_short_number
from ndotl.scene.passes import is_unlit

DARK_THRESHOLD = 1e-3  # a linear component up to this counts as black

_MAX_REPORTED_LIGHTS = 8
_ADD_PASS_HINT = "add the pass {lights: additional, blend: add}, or use lights: all"


def diagnose_black_frame(capture: FrameCapture, reports: list[Entry]) -> Iterator[tuple[str, str]]:
    """Yields a reason and a message for each cause, searching from the last step of the frame to the first."""
    if cause := _diagnose_post_processing(reports):
        yield cause
        return
    fragments = [report["fragments"][-1] for report in reports]
    for fragment in fragments:
        draws = [(each, draw) for each in fragment["passes"] for draw in each["draws"]]
        if lit := [index for index, (_, draw) in enumerate(draws) if max(draw["lit"]) > DARK_THRESHOLD]:
            yield _diagnose_lit_fragment(fragment, draws[lit[0] :])
            return
    passes = [each for fragment in fragments for each in fragment["passes"]]
    if causes := [cause for fragment in fragments for cause in _diagnose_programs(fragment)]:
        yield causes[0]
        return
    if not any(np.max(each["surface"]["albedo"]) > DARK_THRESHOLD for each in passes):
        yield "black_surface", "the surfaces are black: see material.color, the texture and the vertex colours"
        return
    if not len(capture.lights):
        yield "no_lights", "the scene has no lights: add one, or leave out `lights` and `ambient` for the studio rig"
    for index in range(min(len(capture.lights), _MAX_REPORTED_LIGHTS)):
        yield _diagnose_light(capture, index, [each["lights"][index] for each in passes])
    if all(each["base"] is None and not each["program"] for each in passes):
        yield "no_base", "no pass has the base term, which holds ambient light and emission: see `base`"


def diagnose_unselected_lights(
    capture: FrameCapture, probe_fragments: Callable[[], list[Entry]]
) -> Iterator[tuple[str, str]]:
    """Yields a cause for each of the scene's lights if the lit passes select none, leaving only ambient light."""
    has_lit_pass = has_program = False
    for program, lighting in zip(capture.color_pass.draw_list.programs, capture.color_pass.lighting, strict=True):
        for stages, lights in zip(program.passes, lighting.passes, strict=True):
            if any(stages.color_mask) and (stages.has_fragment_program or not is_unlit(stages.lighting)):
                lists = [lights.pixel] + [lights.vertex] * (lights.vertex is not None)
                if lights.harmonics is not None or any((each.rows[:, -1] >= 0).any() for each in lists):
                    return
                has_placeholder = bool(lights.pixel.count[0])  # unlike `lights: none`, which expects no light
                has_program |= has_placeholder and stages.has_fragment_program
                has_lit_pass |= has_placeholder and not stages.has_fragment_program
    if has_program and not has_lit_pass and len(capture.lights):  # only running a program shows if it uses lights
        fragments = [fragment for report in probe_fragments() for fragment in report["fragments"]]
        programs = [each["program"] for fragment in fragments for each in fragment["passes"] if each["program"]]
        has_lit_pass = any(program["uses_lights"] for program in programs)
    for index in range(min(len(capture.lights), _MAX_REPORTED_LIGHTS) if has_lit_pass else 0):
        shares_layer = (capture.lights.layers[index] & capture.scene.instances.layers).any()
        yield _diagnose_light(capture, index, [{"reason": "not_chosen" if shares_layer else "other_layer"}])


def _get_max_component(colors: Iterable[list[float]]) -> float:
    return max((max(color[:3]) for color in colors), default=0)


def _diagnose_post_processing(reports: list[Entry]) -> tuple[str, str] | None:
    """The tonemap or the last effect that turns a colour black, if there is one."""
    output = reports[0]["output"]
    tonemap = f"the tonemap `{output['tonemap']}`, at exposure {format_short_number(output['exposure'])},"
    steps = [("", "", [report["output"]["mean"] for report in reports])]
    for index, effect in enumerate(reports[0]["effects"]):
        if effect["color"] is not None:
            steps.append(("effect", effect["label"], [report["effects"][index]["color"] for report in reports]))
    steps.append(("tonemap", tonemap, [report["output"]["tone_mapped"] for report in reports]))
    maxima = [_get_max_component(colors) for _, _, colors in steps]
    last_lit = max((index for index, value in enumerate(maxima) if value > DARK_THRESHOLD), default=None)
    if last_lit is None or last_lit == len(steps) - 1:
        return None
    reason, label, _ = steps[last_lit + 1]
    return reason, f"its colour reaches {format_short_number(maxima[last_lit])}, but {label} turns that black"


def _diagnose_lit_fragment(fragment: Entry, draws: list[tuple[Entry, Entry]]) -> tuple[str, str]:
    """`draws` are the fragment's passes and draws, from the first that is lit."""
    label = fragment["object"]["label"]
    visible = [index for index, (_, draw) in enumerate(draws) if max(draw["result"][:3]) > DARK_THRESHOLD]
    shader_pass, draw = draws[visible[-1]] if visible else draws[0]
    if visible and not all(shader_pass["color_mask"]) and max(shader_pass["color"][:3]) <= DARK_THRESHOLD:
        return "color_mask", f"{label} is lit, but the `color_mask` of pass {shader_pass['name']} drops its colour"
    if visible:
        shader_pass, draw = draws[min(visible[-1] + 1, len(draws) - 1)]
    stages = shader_pass["stages"]
    if not visible and draw["fog"] > 0 and max(draw["source"][:3]) <= DARK_THRESHOLD:
        return "fog", f"{label} is lit, but hidden by black fog (`{stages['fog']}`)"
    if not visible and draw["source"][3] < DARK_THRESHOLD:
        return "transparent", f"{label} is lit, but its alpha is {format_short_number(draw['source'][3])}"
    return "blend", f"{label} is lit, but pass {shader_pass['name']} leaves black with `blend: {stages['blend']}`"


def _diagnose_programs(fragment: Entry) -> Iterator[tuple[str, str]]:
    """Yields each program that returns black although it uses no lights, or although they contribute."""
    for each in fragment["passes"]:
        if each["program"]:
            terms = [light["contribution"] or [0] for light in each["lights"]] + [each["base"] or [0]]
            if not each["program"]["uses_lights"] or _get_max_component(terms) > DARK_THRESHOLD:
                name, label = each["stages"]["program"], fragment["object"]["label"]
                yield "program", f"the program `{name}` returns black for {label}: `watch` its values and probe a pixel"


def _diagnose_light(capture: FrameCapture, index: int, entries: list[Entry]) -> tuple[str, str]:
    label = labels.describe_light(capture, index)["label"]
    if not (selected := [entry for entry in entries if entry["reason"] != "not_chosen"]):
        return "not_chosen", f"{label} is drawn by no pass: {_ADD_PASS_HINT}"
    reason = Counter(entry["reason"] for entry in selected).most_common(1)[0][0]
    if reason == "other_layer":
        return reason, f"{label} is on another layer: its `layers` and the objects' have none in common"
    if reason is None:
        maximum = format_short_number(
            _get_max_component(entry["contribution"] or entry["radiance"] for entry in selected)
        )
        return "too_dim", f"{label} gives about {maximum} at most: raise its intensity, or bring it nearer"
    nearest = min((entry for entry in selected if entry["reason"] == reason), key=lambda entry: entry["distance"] or 0)
    if reason == "facing_away":
        hint = "its `direction` is the way that light travels" if nearest["type"] == "directional" else "move it"
        return reason, f"{label} is behind the surfaces in view, which face away from it: {hint}"
    return reason, f"{label} gives nothing, {nearest['why']}"
