# The panorama that lights the scene can also stand behind it. Each pixel's ray looks it up as a mirror would, so it
# has no parallax, and it is tone-mapped with everything else. A blur reads it as a rough reflection does.
description: The environment as background
extends: environment
scene:
  camera: {position: [0, 0, 1.7], fov: 55}
  background: environment
