"""Resolves a pixel's samples to `color`, and tone-maps and encodes them to `image`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ndotl.assets.sky import Sky
from ndotl.events import Event, EventValue, emit_event, record_value
from ndotl.ir import Array, take, trace_conditional
from ndotl.programs.camera import CameraUniforms, get_placeholder_camera
from ndotl.shading import lerp, linear_to_srgb, normalize, vector
from ndotl.stages.calls import evaluate_stage
from ndotl.stages.kinds import Tonemap
from ndotl.stages.uniforms import Uniforms, use_uniforms

_FORMATS = {"image": (1, np.int32), "color": (4, np.float32), "transmittance": (1, np.float32)}


@dataclass(frozen=True, eq=False)
class Skybox:
    """The ambient light as the background. Unlike a colour or an image, it is radiance, and is tone-mapped."""

    sky: Sky
    blur: float

    def sample_color(self, camera: CameraUniforms, grid: Array) -> Array:
        _, direction = camera.generate_ray(camera.get_sample_position(grid))
        direction = np.broadcast_to(normalize(direction), (len(grid), 3))
        return vector(self.sky.reflection(direction, self.blur), 1)


@dataclass(frozen=True, eq=False)
class GroundShadow:
    """The shadow catcher as the camera sees it. GroundPass fills both tables."""

    opacities: Any  # (cells, 1)
    height: Any  # (1, 1) of the plane

    def look_up_ray(self, camera: CameraUniforms, origin: Array, direction: Array) -> Array:
        """The opacity where a ray meets the plane from above, or 0 if that point is outside the frame."""
        frame = camera.get_frame_parameters()
        distance = (take(self.height, np.zeros(1, np.int32)) - origin[..., 1:2]) / direction[..., 1:2]
        offset = origin - frame.eye + distance * direction
        pixel = camera.project_offset(offset)
        is_in_frame = np.all((pixel >= 0) & (pixel < frame.screen_size), axis=-1, keepdims=True)
        is_hit = (direction[..., 1:2] < 0) & (distance > 0) & is_in_frame
        position = np.where(is_hit, pixel - 0.5, 0)
        corner = np.floor(position)

        def load_opacity(x: int, y: int) -> Array:
            cell = np.minimum(np.maximum(corner + vector(x, y), 0), frame.screen_size - 1)
            return take(self.opacities, camera.get_cell_index(cell))

        fraction = position - corner  # a lens magnifies the pixels, so they are interpolated
        top, bottom = (lerp(load_opacity(0, y), load_opacity(1, y), fraction[..., :1]) for y in (0, 1))
        return np.where(is_hit, lerp(top, bottom, fraction[..., 1:]), 0)


@dataclass(frozen=True, eq=False)
class ColorTarget:
    """The render target of a ForwardProgram. `image` is one int32 per pixel, with red in its lowest byte."""

    channels: tuple[str, ...]
    background: Any  # RGBA, or a table of it for each pixel
    tonemap: Tonemap
    linear: bool
    skybox: Skybox | None = None  # it covers `background`
    ground: GroundShadow | None = None  # a black layer over either

    @property
    def outputs(self) -> list[tuple[int, Any]]:
        return [_FORMATS[name] for name in self.channels]

    def get_clear_values(self, camera: CameraUniforms, grid: Array) -> list[Array]:
        """The colour, and the share of `background` in it."""
        if self.skybox is not None:
            values = [self.skybox.sample_color(camera, grid), np.zeros(1, np.float32)]
        else:
            values = [self.get_background(camera, grid), np.ones(1, np.float32)]
        if self.ground is None:
            return values
        color, transmittance = values
        return apply_shadow(color, transmittance, take(self.ground.opacities, camera.get_cell_index(grid)))

    def get_background(self, camera: CameraUniforms, grid: Array) -> Array:
        is_uniform = getattr(self.background, "ndim", 2) == 1
        return self.background if is_uniform else take(self.background, camera.get_cell_index(grid))

    def resolve_samples(self, camera: CameraUniforms, grid: Array, samples: Sequence[Sequence[Array]]) -> list[Array]:
        def resolve_channel(name: str) -> Array:
            return _average_samples([color if name == "color" else transmittance for color, transmittance in samples])

        def resolve_image() -> Array:
            background = np.broadcast_to(self.get_background(camera, grid), (len(grid), 4))
            black = self._tone_map_color(np.broadcast_to(np.array([0, 0, 0, 1], np.float32), background.shape))
            mapped = [self._tone_map_sample(background, black, *sample) for sample in samples]
            return self._encode_rgba8(_average_samples(mapped))

        with use_uniforms(Uniforms(camera.get_frame_parameters)):
            return [resolve_image() if name == "image" else resolve_channel(name) for name in self.channels]

    def is_background_distinct(self) -> bool:
        """Whether tone mapping would change the background's contribution, were that not excluded from it."""
        rgb = np.linspace([0, 0.1, 0.2], [1, 0.8, 0.6], 8, dtype=np.float32)
        with use_uniforms(Uniforms(get_placeholder_camera().get_frame_parameters)), np.errstate(all="ignore"):
            is_identity = np.allclose(self._tone_map_color(vector(rgb, 1))[..., :3], rgb, atol=1e-4)
        return not is_identity and bool(self.background[..., :3].any())

    def _tone_map_sample(
        self, background: Array, black: Array, color: Array, transmittance: Array, processed: Array | None = None
    ) -> Array:
        """Tone-maps a sample, except for the background's contribution to it.

        Effects move colour between pixels, so after them the foreground is `processed`: their output for it alone.
        """
        rgb, alpha, has_background = color[..., :3], color[..., 3:], transmittance > 0
        if processed is None:
            (foreground,) = trace_conditional(
                has_background, lambda: [remove_background(rgb, transmittance, background)], [rgb]
            )
        else:
            non_negative = np.maximum(processed[..., :3], 0)
            foreground, has_background = np.minimum(non_negative, rgb), np.ones(1, bool)
        mapped = self._tone_map_color(np.broadcast_to(vector(foreground, alpha), background.shape))[..., :3]

        def add_background() -> list[Array]:
            return [np.minimum(mapped + (rgb - foreground) - transmittance * alpha * black[..., :3], 1)]

        (result,) = trace_conditional(has_background, add_background, [mapped])
        return vector(result, alpha)

    @emit_event(Event.TONE_MAP)
    def _tone_map_color(self, color: Array) -> Array:
        straight, coverage = _unpremultiply_alpha(color)
        exposed = np.broadcast_to(straight * np.exp2(np.float32(1) * self.tonemap.exposure), straight.shape)
        mapped = evaluate_stage(self.tonemap, "map", straight, 3, exposed)
        return vector(
            np.where(mapped > 0, mapped, 0) * coverage, color[..., 3:]
        )  # a NaN must not propagate to other samples

    @emit_event(Event.ENCODE)
    def _encode_rgba8(self, color: Array) -> Array:
        straight = _unpremultiply_alpha(color)[0], color[..., 3:]
        rgb, alpha = (np.minimum(np.where(part > 0, part, 0), 1) for part in straight)  # NaN becomes 0
        encoded: Array = record_value(EventValue.ENCODED, vector(linear_to_srgb(rgb) if self.linear else rgb, alpha))
        red, green, blue, alpha = np.split((encoded * 255 + 0.5).astype(np.int32), 4, axis=-1)
        return red | green << 8 | blue << 16 | alpha << 24


def apply_shadow(color: Array, transmittance: Array, opacity: Array) -> list[Array]:
    """Composites a black layer over a premultiplied `color`."""
    alpha = color[..., 3:]
    return [vector(color[..., :3] * (1 - opacity), alpha + (1 - alpha) * opacity), transmittance * (1 - opacity)]


def remove_background(rgb: Array, transmittance: Array, background: Array) -> Array:
    return np.maximum(rgb - transmittance * background[..., :3], 0)


def _unpremultiply_alpha(color: Array) -> Sequence[Array]:
    """RGB with alpha divided out, and the divisor."""
    rgb, alpha = color[..., :3], color[..., 3:]
    return trace_conditional((alpha < 1) & (alpha > 0), lambda: [rgb / alpha, alpha], [rgb, np.ones(1, np.float32)])


def _average_samples(values: Sequence[Array]) -> Array:
    """Summed in pairs, so that equal samples give exactly their value."""
    if len(values) == 1:
        return values[0]
    return ((values[0] + values[1]) + (values[2] + values[3])) * 0.25
