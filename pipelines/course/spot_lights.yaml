# A spot light is a point light that shines only within a cone. Comparing the angle off its axis with the cone's gives a
# hard edge. Ramping between an inner and an outer angle gives a soft one, and squaring the ramp eases it.
description: Spot lights
extends: point_lights
pipeline:
  cone: smooth
scene:
  lights:
    - name: spot
      type: spot
      position: [-1, 4, 1.5]
      look_at: [0, 0, 0]
      angle: 48  # the whole aperture
      inner_angle: 20
      range: 20
      color: [1, 0.8, 0.55]
      intensity: 2.2
