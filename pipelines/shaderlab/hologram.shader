// Scan lines and a bright rim. A depth pass hides the object's own far side.
Shader "ndotl/Hologram"
{
    Properties
    {
        [HDR] _Glow ("Color", Color) = (0.05, 0.6, 1, 1)
        _Opacity ("Opacity", Range(0, 1)) = 0.35
        _LineCount ("Lines", Float) = 70
        _Size ("Diagonal of the object", Float) = 1.5262
    }
    SubShader
    {
        Tags { "Queue" = "Transparent" }

        Pass { ColorMask 0 }

        Pass
        {
            Blend SrcAlpha OneMinusSrcAlpha
            ZWrite Off
            CGPROGRAM
            #pragma vertex vert
            #pragma fragment frag
            #include "UnityCG.cginc"

            float4 _Glow;
            float _Opacity, _LineCount, _Size;

            struct v2f { float4 pos : SV_POSITION; float3 normal : TEXCOORD0; float3 world : TEXCOORD1; };

            v2f vert(appdata_base v)
            {
                v2f o;
                o.pos = UnityObjectToClipPos(v.vertex);
                o.normal = UnityObjectToWorldNormal(v.normal);
                o.world = mul(unity_ObjectToWorld, v.vertex).xyz;
                return o;
            }

            float4 frag(v2f i) : SV_Target
            {
                float phase = _LineCount * (i.world.y - unity_ObjectToWorld._m13) / _Size - 2 * _Time.y;
                float contrast = smoothstep(0.5, 0.25, fwidth(phase));  // lines finer than a pixel fade
                float scan = 0.5 + 0.5 * cos(2 * UNITY_PI * phase) * contrast;
                float rim = pow(saturate(1 - abs(dot(normalize(i.normal), normalize(_WorldSpaceCameraPos - i.world)))), 2.5);
                return float4((1 + 2 * rim) * _Glow.rgb, lerp(_Opacity * scan, 1, rim));
            }
            ENDCG
        }
    }
}
