// Lambert for every type of light, with shadows and fog: a base pass, then an additive pass for each other light.
Shader "ndotl/Forward"
{
    Properties
    {
        _Color ("Color", Color) = (1, 1, 1, 1)
        [Enum(UnityEngine.Rendering.BlendMode)] _SrcBlend ("Additive source factor", Float) = 1
    }
    SubShader
    {
        CGINCLUDE
        #include "Lighting.cginc"
        #include "AutoLight.cginc"

        float4 _Color;

        struct v2f
        {
            float4 pos : SV_POSITION;
            float3 world : TEXCOORD0;
            float3 normal : TEXCOORD1;
            SHADOW_COORDS(2)
            UNITY_FOG_COORDS(3)
        };

        v2f vert(appdata_base v)
        {
            v2f o;
            o.pos = UnityObjectToClipPos(v.vertex);
            o.world = mul(unity_ObjectToWorld, v.vertex).xyz;
            o.normal = UnityObjectToWorldNormal(v.normal);
            TRANSFER_SHADOW(o)
            UNITY_TRANSFER_FOG(o, o.pos);
            return o;
        }

        float4 frag(v2f i) : SV_Target
        {
            float3 N = normalize(i.normal);
            float3 L = normalize(UnityWorldSpaceLightDir(i.world));
            UNITY_LIGHT_ATTENUATION(attenuation, i, i.world)  // distance, cone and shadow
            float3 light = _LightColor0.rgb * attenuation * saturate(dot(N, L));
        #ifdef UNITY_PASS_FORWARDBASE
            light += ShadeSH9(float4(N, 1));  // once, not for each light
        #endif
            float4 color = float4(_Color.rgb * light, 1);
            UNITY_APPLY_FOG(i.fogCoord, color);  // an additive pass fades to black
            return color;
        }
        ENDCG

        Pass
        {
            Tags { "LightMode" = "ForwardBase" }
            CGPROGRAM
            #pragma vertex vert
            #pragma fragment frag
            #pragma multi_compile_fwdbase
            #pragma multi_compile_fog
            ENDCG
        }

        Pass
        {
            Tags { "LightMode" = "ForwardAdd" }
            Blend [_SrcBlend] One
            ZWrite Off
            CGPROGRAM
            #pragma vertex vert
            #pragma fragment frag
            #pragma multi_compile_fwdadd_fullshadows
            #pragma multi_compile_fog
            ENDCG
        }
    }
    Fallback "Diffuse"  // supplies the ShadowCaster pass
}
