from dataclasses import dataclass

import ndotl


@dataclass(frozen=True)
class NoEffect(ndotl.Effect):
    """Leaves the colour as it is.

    Use it to switch off one item of an inherited list of effects.

    ```yaml
    pipeline:
      effects: [none]
    ```
    """

    def get_passes(self) -> list[ndotl.EffectPass]:
        return []
