// The renderer's own inputs, on which Unity's include files are written. Python implements these prototypes.

struct NdotlLight
{
    int type;  // 0 is directional, 1 point and 2 spot
    float3 position;
    float3 direction;  // a unit vector to the light
    float3 color;  // with intensity; black if the pass has no light
    float range;
    float distance_attenuation;  // with the cone, and 0 out of range
    float shadow_attenuation;  // 1 in a vertex shader
};

// The light of this draw: the main light, or in a ForwardAdd pass each light in turn.
NdotlLight ndotl_get_pass_light(float3 world_position);

// The other lights, in a URP pass.
int ndotl_get_additional_light_count();
NdotlLight ndotl_get_additional_light(int index, float3 world_position);

// Of the vertex or fragment that is being shaded.
float3 ndotl_get_world_position();

float3 ndotl_sample_ambient(float3 world_normal);
float3 ndotl_sample_reflection(float3 world_direction, float perceptual_roughness);

// The color after the pipeline's fog stage, which fades it to fog_color.
float3 ndotl_apply_fog(float3 color, float3 fog_color);
