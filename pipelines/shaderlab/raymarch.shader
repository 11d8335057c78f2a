// Sphere-traces a distance field inside a cube, and writes the hit's depth.
Shader "ndotl/Raymarch"
{
    Properties
    {
        _Color ("Color", Color) = (1, 1, 1, 1)
        _Roughness ("Roughness", Range(0.02, 1)) = 0.12
        _Blend ("Blend width", Range(0.001, 0.15)) = 0.14
    }
    SubShader
    {
        Cull Front  // back faces remain when the camera is inside

        CGINCLUDE
        #include "Lighting.cginc"

        float4 _Color;
        float _Roughness, _Blend;

        float computeDistance(float3 p)
        {
            float nearest = length(float2(length(p.xz) - 0.3, p.y)) - 0.045;
            for (int index = 0; index < 3; index++)
            {
                float angle = _Time.y + 2 * UNITY_PI * index / 3;
                float ball = distance(p, float3(0.3 * cos(angle), 0.2 * sin(_Time.y + 0.7 + 1.9 * index), 0.3 * sin(angle))) - 0.1;
                nearest = min(nearest, ball) - pow(max(_Blend - abs(nearest - ball), 0), 2) / (4 * _Blend);
            }
            return nearest;
        }

        struct v2f { float4 pos : SV_POSITION; float3 local : TEXCOORD0; float3 world : TEXCOORD1; };

        v2f vert(float4 position : POSITION)
        {
            v2f o = { UnityObjectToClipPos(position), position.xyz, mul(unity_ObjectToWorld, position).xyz };
            return o;
        }

        // Returns the hit in object space, and discards a ray that misses.
        float3 march(float3 origin, float3 direction, out float depth)
        {
            float middle = -dot(origin, direction), t = middle - 0.5, gap = 1;
            for (int count = 0; count < 96 && gap > 1e-4 && t < middle + 0.5; count++)
            {
                gap = computeDistance(origin + t * direction);
                t += gap;
            }
            clip(middle + 0.5 - t);
            float4 position = UnityObjectToClipPos(origin + t * direction);
            depth = position.z / position.w;
            return origin + t * direction;
        }
        ENDCG

        Pass
        {
            Tags { "LightMode" = "ForwardBase" }
            CGPROGRAM
            #pragma vertex vert
            #pragma fragment frag

            float4 frag(v2f i, out float depth : SV_Depth) : SV_Target
            {
                float3 V = normalize(_WorldSpaceCameraPos - i.world);
                float3 p = march(i.local, UnityWorldToObjectDir(-V), depth), gradient = 0;
                float3 taps[4] = { float3(1, 1, 1), float3(1, -1, -1), float3(-1, 1, -1), float3(-1, -1, 1) };
                for (int index = 0; index < 4; index++)
                    gradient += taps[index] * computeDistance(p + 0.001 * taps[index]);
                float3 N = UnityObjectToWorldNormal(gradient);
                float occlusion = saturate(0.5 + 5 * computeDistance(p + 0.1 * normalize(gradient)));
                float3 light = _LightColor0.rgb * saturate(dot(N, _WorldSpaceLightPos0.xyz)) + occlusion * ShadeSH9(float4(N, 1));
                Unity_GlossyEnvironmentData lookup = UnityGlossyEnvironmentSetup(1 - _Roughness, V, N, 0);
                float3 reflection = Unity_GlossyEnvironment(UNITY_PASS_TEXCUBE(unity_SpecCube0), unity_SpecCube0_HDR, lookup);
                return float4(lerp(_Color.rgb * light, occlusion * reflection, lerp(0.04, 1, pow(1 - saturate(dot(N, V)), 5))), 1);
            }
            ENDCG
        }

        Pass
        {
            Tags { "LightMode" = "ShadowCaster" }
            CGPROGRAM
            #pragma vertex vert
            #pragma fragment frag

            float4 frag(v2f i, out float depth : SV_Depth) : SV_Target
            {
                march(i.local, UnityWorldToObjectDir(-UNITY_MATRIX_V[2].xyz), depth);  // along a directional light
                return 0;
            }
            ENDCG
        }
    }
}
