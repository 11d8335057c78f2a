"""ndotl's exception and warning types, and the escaping of their messages."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

# C0, DEL and C1; line and paragraph separators; bidi embeddings, overrides and isolates; lone surrogates, which stand
# for undecodable bytes in file names. Joiners, directional marks and non-ASCII spaces are legitimate text.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_CONTINUATION = "\n    "

# Unity's names for each of ours, in lower case with no underscores. A similar spelling would be a different quantity.
_UNITY_NAMES = {
    "roughness": "smoothness glossiness perceptualroughness",
    "color": "albedo basecolor maincolor lightcolor lightcolor0",
    "albedo": "color basecolor diffuse",
    "texture": "maintex maintexture basemap albedomap",
    "normal_map": "bumpmap",
    "normal_scale": "bumpscale",
    "height_map": "parallaxmap",
    "height_scale": "parallax",
    "specular": "speccolor",
    "position": "worldpos positionws",
    "normal": "worldnormal normalws",
    "view": "viewdir viewdirection viewdirectionws",
    "direction": "dir lightdir",
    "distance_attenuation": "atten attenuation",
    "fov": "fieldofview",
    "orthographic": "orthographicsize",
    "near": "nearclipplane",
    "far": "farclipplane",
    "angle": "spotangle",
    "depth_write": "zwrite",
    "depth_test": "ztest",
    "pbr": "standard",
    "urp_lit": "lit",
}


def has_control_characters(text: str) -> bool:
    """Whether `escape_control_characters` would change `text`."""
    return _CONTROL_CHARACTER.search(text) is not None


def escape_control_characters(text: object) -> str:
    """`str(text)` as one line that is safe for a terminal: each control character becomes its Python escape."""
    return _CONTROL_CHARACTER.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def escape_message(message: object) -> str:
    """As `escape_control_characters`, but keeps indented continuation lines, which cannot pass for a new message."""
    return _CONTINUATION.join(map(escape_control_characters, str(message).split(_CONTINUATION)))


class Error(Exception):
    """Bad input. The message gives the location, what is wrong and, where there is one, the fix."""

    has_location = False  # the message starts with a shader's location, so the document's is not prefixed

    def __str__(self) -> str:
        return escape_message(super().__str__())


class Notice(UserWarning):
    """A problem that did not stop the render, such as a missing texture."""

    def __str__(self) -> str:
        return escape_message(super().__str__())


def translate_unity_name(name: str, choices: Iterable[str]) -> str | None:
    """Return the item of `choices` that Unity calls `name`, if any."""
    spelling = name.lower().replace("_", "")
    return next((choice for choice in choices if spelling in _UNITY_NAMES.get(choice, "").split()), None)


def format_suggestion(name: str, choices: Iterable[str]) -> str:
    """Return the suffix of an unknown-name message: the closest match to `name`, then all `choices`."""
    names = sorted(choices)
    translation = translate_unity_name(name, names)
    note = ", which is 1 - smoothness" if translation == "roughness" and "rough" not in name.lower() else ""
    matches = [translation] if translation else get_close_matches(name, names, n=1)
    nearest = "".join(f"did you mean '{match}'{note}? " for match in matches)
    return f"{nearest}Choose from: {', '.join(names)}"
