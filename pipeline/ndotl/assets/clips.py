"""Animation clips: keyframed node properties, sampled as glTF defines."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from ndotl.errors import Error

type Doubles = NDArray[np.float64]
NodeProperty = Literal["translation", "rotation", "scale", "weights"]
Interpolation = Literal["step", "linear", "cubic"]

_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3}
_MIN_SLERP_ANGLE = 1e-8  # in radians; slerp tends to lerp, but is 0/0 at 0


@dataclass(frozen=True, eq=False)
class Track:
    """One property of one node over time. A rotation is a quaternion (x, y, z, w); `weights` are a mesh's morphs'."""

    node: int
    property: NodeProperty
    times: Doubles  # (K,) ascending, in seconds
    values: Doubles  # (K, width); for `cubic`, (K, 3, width): in-tangent, value and out-tangent
    interpolation: Interpolation = "linear"

    def __post_init__(self) -> None:
        subject = f"the {self.property} track of node {self.node}"
        if self.interpolation not in get_args(Interpolation):
            raise Error(f"{subject} has the unknown interpolation {self.interpolation!r:.20}")
        width = _WIDTHS.get(self.property, self.values.shape[-1])
        shape = (len(self.times), 3, width) if self.interpolation == "cubic" else (len(self.times), width)
        if not len(self.times) or self.values.shape != shape:
            raise Error(f"{subject} has {len(self.times)} times, but values of shape {self.values.shape}")
        if not (np.isfinite(self.times).all() and np.isfinite(self.values).all()) or (np.diff(self.times) < 0).any():
            raise Error(f"{subject} must have ascending times and finite values")


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    tracks: tuple[Track, ...]

    @cached_property
    def duration(self) -> float:
        """From time 0 to the last keyframe, in seconds."""
        return max([0.0, *(float(track.times[-1]) for track in self.tracks)])

    def sample_tracks(self, time: float) -> Iterator[tuple[NodeProperty, NDArray[np.intp], Doubles]]:
        """Yields a property, its nodes, and a row of values for each. A track holds its first and last values."""
        return self._sampler.sample_tracks(time) if self.tracks else iter(())

    @cached_property
    def _sampler(self) -> _Sampler:
        return _Sampler(self.tracks)


class _TrackGroup(NamedTuple):
    """Tracks of one kind, which are consecutive in a `_Sampler`."""

    property: NodeProperty
    interpolation: Interpolation
    nodes: NDArray[np.intp]
    values: Doubles  # of all their keyframes
    rows: slice  # their indices among the sampler's tracks


class _Sampler:
    """Holds every track's keyframes concatenated, so that one search finds all of their intervals."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        kinds = defaultdict(list)
        for track in tracks:
            kinds[track.property, track.interpolation, track.values.shape[-1]].append(track)
        self._groups, ordered, pairs = list[_TrackGroup](), list[Track](), []
        for (name, interpolation, _), members in kinds.items():
            nodes = np.array([track.node for track in members], np.intp)
            values = np.concatenate([track.values for track in members], dtype=float)
            rows = slice(len(ordered), len(ordered) + len(members))
            self._groups.append(_TrackGroup(name, interpolation, nodes, values, rows))
            ordered += members
            following = np.arange(1, len(values) + 1)
            following[np.cumsum([len(track.times) for track in members]) - 1] -= 1
            pairs.append(np.column_stack([np.arange(len(values)), following]))
        self._value_indices = np.concatenate(pairs)  # of each keyframe and its successor, in their group's values
        self._times: Doubles = np.concatenate([track.times for track in ordered], dtype=float)
        self._spans = np.concatenate([np.diff(track.times, append=track.times[-1]) for track in ordered], dtype=float)
        self._divisors = np.where(self._spans > 0, self._spans, np.inf)
        self._start_times = np.array([track.times[0] for track in ordered], float)
        self._track_indices = np.arange(len(ordered), dtype=complex)
        counts = [len(track.times) for track in ordered]
        self._keys = np.repeat(self._track_indices, counts) + 1j * self._times  # complex numbers sort as pairs

    def sample_tracks(self, time: float) -> Iterator[tuple[NodeProperty, NDArray[np.intp], Doubles]]:
        queries = self._track_indices.copy()
        queries.imag = times = np.maximum(self._start_times, time)
        before = self._keys.searchsorted(queries, "right") - 1
        fractions = ((times - self._times[before]) / self._divisors[before])[:, None]
        value_indices = self._value_indices.take(before, axis=0).T
        for name, interpolation, nodes, values, rows in self._groups:
            pairs, t = values.take(value_indices[:, rows], axis=0), fractions[rows]
            first, second = pairs[0], pairs[1]
            if interpolation == "step":
                yield name, nodes, first
            elif interpolation == "cubic":
                span = self._spans[before[rows], None]
                out_tangents, in_tangents = span * first[:, 2], span * second[:, 0]
                yield name, nodes, _evaluate_hermite(first[:, 1], out_tangents, second[:, 1], in_tangents, t)
            else:
                yield name, nodes, _slerp(first, second, t) if name == "rotation" else first + (second - first) * t


def _evaluate_hermite(p0: Doubles, m0: Doubles, p1: Doubles, m1: Doubles, t: Doubles) -> Doubles:
    return p0 + (p1 - p0) * (t * t * (3 - 2 * t)) + t * (1 - t) * (m0 * (1 - t) - m1 * t)


def _slerp(first: Doubles, second: Doubles, t: Doubles) -> Doubles:
    """Along the shorter arc."""
    cosine = np.vecdot(first, second)[:, None]
    arc_cosine = np.abs(cosine)
    arc_cosine = np.minimum(arc_cosine, 1)
    angle = np.arccos(arc_cosine)
    angle = np.maximum(angle, _MIN_SLERP_ANGLE)
    return (first * np.sin((1 - t) * angle) + second * np.copysign(np.sin(t * angle), cosine)) / np.sin(angle)
