"""pyrender's window, which ndotl does not have."""

from typing import Any

from ndotl.errors import Error


class Viewer:
    def __init__(self, *arguments: Any, **options: Any) -> None:
        raise Error(
            "pyrender.Viewer is not supported, since ndotl opens no window; "
            "run `ndotl preview MODEL` to orbit a model in a browser, or use OffscreenRenderer"
        )
