// Instancing and stereo macros. Each object is drawn alone for one eye, so instanced properties are plain uniforms.
#ifndef UNITY_INSTANCING_INCLUDED
#define UNITY_INSTANCING_INCLUDED

#define UNITY_VERTEX_INPUT_INSTANCE_ID
#define UNITY_INSTANCE_ID
#define UNITY_SETUP_INSTANCE_ID(input)
#define UNITY_TRANSFER_INSTANCE_ID(input, output)
#define UNITY_GET_INSTANCE_ID(input) 0
#define UNITY_INSTANCING_BUFFER_START(buffer)
#define UNITY_INSTANCING_BUFFER_END(buffer)
#define UNITY_INSTANCING_CBUFFER_START(buffer)
#define UNITY_INSTANCING_CBUFFER_END
#define UNITY_DEFINE_INSTANCED_PROP(type, name) type name;

// Before Unity 2017.3 this took no buffer argument. The last argument is the property in both forms.
#define UNITY_ACCESS_INSTANCED_PROP(...) NDOTL_SELECT_SECOND(__VA_ARGS__, __VA_ARGS__, 0)
#define NDOTL_SELECT_SECOND(first, second, ...) second

#define UNITY_VERTEX_OUTPUT_STEREO
#define UNITY_INITIALIZE_VERTEX_OUTPUT_STEREO(output)
#define UNITY_TRANSFER_VERTEX_OUTPUT_STEREO(input, output)
#define UNITY_SETUP_STEREO_EYE_INDEX_POST_VERTEX(input)
#define UnityStereoTransformScreenSpaceTex(uv) (uv)
#define TransformStereoScreenSpaceTex(uv, w) (uv)
#define UnityStereoClamp(uv, scale_offset) (uv)
#define UnityStereoScreenSpaceUVAdjust(uv, scale_offset) ndotl_scale_and_offset(uv, scale_offset)

float2 ndotl_scale_and_offset(float2 uv, float4 st) { return uv * st.xy + st.zw; }
float4 ndotl_scale_and_offset(float4 uv, float4 st) { return uv * st.xyxy + st.zwzw; }

#endif
