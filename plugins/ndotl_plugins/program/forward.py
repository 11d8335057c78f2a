from dataclasses import dataclass

import ndotl


@dataclass(frozen=True)
class Forward(ndotl.Program):
    """Runs the pass's other stages: vertex, surface, lights, lighting and fog.

    colour = blend(fog(base term + Σ direct light), destination).

    ```yaml
    pipeline: {program: forward}
    ```
    """
