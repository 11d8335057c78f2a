from dataclasses import dataclass

import ndotl


@dataclass(frozen=True)
class Exact(ndotl.TracedShadow):
    """Gives shadows a sharp edge at any scale, with no shadow map.

    One ray to the light's centre, whatever the light's size (Appel, 1968).

    ```yaml
    pipeline: {shadow: exact}
    ```
    """
