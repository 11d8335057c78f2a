# One lighting stage serves every type of light, because the type is settled before it runs. It gets a direction and a
# radiance, which is colour × intensity × attenuation × cone × shadow. `UNITY_LIGHT_ATTENUATION` does that job in Unity.
description: Mixed lights through one attenuation stage
extends: spot_lights
scene:
  lights:
    - {name: moon, type: directional, direction: [-2, -2, -1], color: [0.03, 0.06, 0.15]}
    - {name: lamp, type: point, position: [1.3, 0.6, 0.3], range: 3, color: [1, 0.35, 0.1], intensity: 3}
    - {name: spot, type: spot, position: [-2, 3, 2], look_at: [-1, 0, -0.2], color: [0.4, 1, 0.7], intensity: 3.5}
