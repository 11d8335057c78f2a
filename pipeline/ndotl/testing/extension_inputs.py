"""The input domains of glTF's material extensions, for the lighting stages that evaluate them."""

from ndotl.testing.input_domains import BLACK, RED, WHITE, make_log_uniform_domain, make_uniform_domain

# Each input is the surface value of its name. The first edge value disables the extension.
EXTENSION_INPUTS = {
    "ior": make_uniform_domain("ior {}", [1.5, 1, 0, 2.4], 1, 3),
    "specular_factor": make_uniform_domain("specular_factor {}", [1, 0, 0.5], 0, 1),
    "specular_color": make_uniform_domain("specular_color {}", [WHITE, BLACK, RED, (100, 100, 100)], 0, 2),
    "clearcoat": make_uniform_domain("clearcoat {}", [0, 1], 0, 1),
    "clearcoat_roughness": make_uniform_domain("clearcoat_roughness {}", [0.5, 0, 1], 0, 1),
    "sheen_color": make_uniform_domain("sheen_color {}", [BLACK, WHITE, RED], 0, 1),
    "sheen_roughness": make_uniform_domain("sheen_roughness {}", [0.5, 0, 1], 0, 1),
    "iridescence": make_uniform_domain("iridescence {}", [0, 1], 0, 1),
    "iridescence_ior": make_uniform_domain("iridescence_ior {}", [1.3, 1, 2.4], 1, 3),
    "iridescence_thickness": make_uniform_domain("iridescence_thickness {}", [400, 0, 10_000], 0, 1500),
    "anisotropy": make_uniform_domain("anisotropy {}", [0, 1, 0.5], 0, 1),
    "transmission": make_uniform_domain("transmission {}", [0, 1], 0, 1),
    "thickness": make_uniform_domain("thickness {}", [0, 1], 0, 10),
    "attenuation_color": make_uniform_domain("attenuation_color {}", [WHITE, BLACK, RED], 0, 1),
    "attenuation_distance": make_log_uniform_domain("attenuation_distance {}", [1, 1e-6, 1e30], 0.01, 100),
    "dispersion": make_uniform_domain("dispersion {}", [0, 1], 0, 20),
    "diffuse_transmission": make_uniform_domain("diffuse_transmission {}", [0, 1], 0, 1),
    "diffuse_transmission_color": make_uniform_domain("diffuse_transmission_color {}", [WHITE, BLACK, RED], 0, 1),
}
