"""Converts users' text to identifiers, comments and labels that are safe to embed in shader source."""

import re
import unicodedata
from collections.abc import Container
from textwrap import shorten

_RESERVED = re.compile(
    r"""
    (bool|int|uint|dword|half|fixed|real|float|double|min1\d(float|int|uint))([1-4](x[1-4])?)? | [biudhf]?vec[234]
    | [dhf]?mat[234](x[234])? | [iu]?(sampler|image)([123]D|Cube|CUBE|Buffer|_state|State|Comparison)\w*
    | tex([123]D|CUBE)\w*
    | (RW)?(Texture|Buffer)\w* | texture([123]D|Cube|Lod|Grad|Size|Proj|Offset)\w* | (gl|GL|glstate|unity|Unity|SV)_\w*
    | noise[1-4]? | dd[xy]\w* | dFd[xy] | as(float|int|uint|double) | \w+BitsTo\w+ | (less|greater)Than(Equal)? | PI
    | \w+(8|16|32|64)_t\d?(x\d)? | texelFetch\w* | (un)?pack(Half|[SU]norm|Double)\w+ | f(16|32)tof(16|32)
    | camera_(position|right|up|forward|near|far) | scene_time | screen_size | sky_color | (device|fragment)_depth
    | opaque_(color|depth) | fragment_color | in_(position|normal|tangent|uv1?|color) | sampler_\w+
    | abort|countbits|decl|errorf|faceforward|firstbit(high|low)|fma|frexp|isfinite|ldexp|mad|modf|printf|refract
    | reversebits|sincos|technique1[01]
    | abs|acosh?|active|all|any|asinh?|asm|atan[2h]?|attribute|auto|break|buffer|case|cast|catch|cbuffer|ceil|centroid
    | char|clamp|class|clip|coherent|column_major|common|compile|const|const_cast|continue|cosh?|cross|default|defined
    | degrees|delete|determinant|discard|do|dot|dynamic_cast|else|enum|equal|exp2?|explicit|export|extern|external
    | false|filter|flat|floor|fmod|for|fract?|friend|fwidth|globallycoherent|goto|groupshared|highp|if|in|inline|inout
    | input|interface|invariant|inverse|inversesqrt|isinf|isnan|layout|length|lerp|line|lineadj|linear|lit|log(2|10)?
    | long|lowp|main|matrix|max|mediump|min|mix|mod|mul|mutable|namespace|new|noinline|nointerpolation|noperspective
    | normalize|not|notEqual|operator|out|output|packed|packoffset|partition|pass|patch|pixelfragment|point|pow|precise
    | precision|private|protected|public|radians|rcp|readonly|reflect|register|reinterpret_cast|resource|restrict
    | return|round|roundEven|row_major|rsqrt|sample|sampler|saturate|select|shared|short|sign|signed|sinh?|sizeof|smooth
    | smoothstep|snorm|sqrt|stateblock|static|static_cast|step|string|struct|subroutine|superp|switch|tanh?|tbuffer
    | technique|template|texture|this|throw|transpose|triangle|triangleadj|true|trunc|try|typedef|typename|uniform
    | union|unorm|unsigned|using|varying|vector|vertexfragment|virtual|void|volatile|while|writeonly
    """,
    re.VERBOSE,
)
# ShaderLab finds block delimiters such as ENDCG even in comments, so they are split in two.
_BLOCK_DELIMITER = re.compile(r"(?i)END(?=CG|HLSL|GLSL)|(CG|HLSL|GLSL)(?=PROGRAM|INCLUDE)")
# Unity's types, functions and macros match this pattern, and HLSL reads some keywords in any case. NdotL is safe.
_UNITY_STYLE_NAME = re.compile(r"(?![A-Z]_?([Dd]ot|o)_?[A-Z]\d*$)(k[A-Z][a-z]\w*|[A-Z]\w{2,})")
_PREFERRED_NAMES = {"half": "half_vector"}


def join_ascii_words(text: str) -> str:
    """ASCII letters and digits joined by single underscores."""
    joined = "_".join(re.findall("[A-Za-z0-9]+", _transliterate(text)))[:48].rstrip("_")
    return _BLOCK_DELIMITER.sub(r"\g<0>_", joined)


def to_pascal_case(text: str) -> str:
    return join_ascii_words("".join(word[:1].upper() + word[1:] for word in join_ascii_words(text).split("_")))


def to_snake_case(text: str) -> str:
    return re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", join_ascii_words(text)).lower()


def make_identifier(text: str, used_names: Container[str] = ()) -> str:
    """An identifier that is not reserved by GLSL, HLSL or Unity, and is not in `used_names`."""
    name = join_ascii_words(_PREFERRED_NAMES.get(text, text)) or "value"
    if _UNITY_STYLE_NAME.fullmatch(name):
        name = to_snake_case(name)
    if name[0].isdigit() or _RESERVED.fullmatch(f"{name}_2"):
        name = f"my_{name}"
    return make_unique_name(f"{name}_value" if _RESERVED.fullmatch(name) else name, used_names)


def make_unique_name(name: str, used_names: Container[str]) -> str:
    candidate, suffix = name, 1
    while candidate in used_names:
        suffix += 1
        candidate = f"{name}_{suffix}"
    return candidate


def sanitize_comment(text: object) -> str:
    """One line of ASCII that is safe in a comment and in a string."""
    line = re.sub(r"[^A-Za-z0-9 .,:;'()+=<>_-]", " ", _transliterate(str(text).replace("·", "."), " "))
    return shorten(_BLOCK_DELIMITER.sub(r"\g<0> ", line), 160, placeholder="...")


def sanitize_label(text: str) -> str:
    """`text` in title case, safe in a string literal. Non-ASCII letters are preserved."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text))
    return _BLOCK_DELIMITER.sub(r"\g<0> ", " ".join(word.title() if word[0].isascii() else word for word in words))


def _transliterate(text: str, separator: str = "_") -> str:
    """Removes accents, and writes Greek letters by name and others by code point, so that names stay distinct."""

    def convert_letter(letter: str) -> str:
        if letter.isascii() or not letter.isalnum():
            return letter
        name = unicodedata.name(letter, "")
        return (
            f"{separator}{name.split()[-1].lower()}{separator}" if name.startswith("GREEK") else f"u{ord(letter):04x}"
        )

    letters = unicodedata.normalize("NFKD", text)
    return "".join(convert_letter(letter) for letter in letters if not unicodedata.combining(letter))
