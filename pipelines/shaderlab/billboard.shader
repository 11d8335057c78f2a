// Turns a quad about the world's Y axis to face the camera.
Shader "ndotl/Billboard"
{
    Properties
    {
        _MainTex ("Texture", 2D) = "white" {}
    }
    SubShader
    {
        Tags { "Queue" = "AlphaTest" "DisableBatching" = "True" }

        CGINCLUDE
        #include "UnityCG.cginc"

        sampler2D _MainTex;

        v2f_img vert(appdata_img v)
        {
            float3 right = normalize(unity_CameraToWorld._m00_m10_m20 * float3(1, 0, 1));
            float2 scale = float2(length(unity_ObjectToWorld._m00_m10_m20), length(unity_ObjectToWorld._m01_m11_m21));
            float2 offset = scale * v.vertex.xy;
            v2f_img o;
            o.pos = UnityWorldToClipPos(unity_ObjectToWorld._m03_m13_m23 + offset.x * right + float3(0, offset.y, 0));
            o.uv = v.texcoord;
            return o;
        }

        float4 frag(v2f_img i) : SV_Target
        {
            float4 color = tex2D(_MainTex, i.uv);
            clip(color.a - 0.5);
            return float4(color.rgb, 1);
        }
        ENDCG

        Pass
        {
            CGPROGRAM
            #pragma vertex vert
            #pragma fragment frag
            ENDCG
        }

        Pass
        {
            Tags { "LightMode" = "ShadowCaster" }
            Cull Off
            CGPROGRAM
            #pragma vertex vert
            #pragma fragment frag
            ENDCG
        }
    }
}
