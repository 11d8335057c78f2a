// World-space normals as colours.
Shader "ndotl/Normals"
{
    Properties
    {
        [Toggle] _Shortcut ("Assume uniform scale", Float) = 0
    }
    SubShader
    {
        Pass
        {
            CGPROGRAM
            #pragma vertex vert
            #pragma fragment frag
            #include "UnityCG.cginc"

            float _Shortcut;

            struct v2f { float4 pos : SV_POSITION; float3 normal : TEXCOORD0; };

            v2f vert(appdata_base v)
            {
                v2f o;
                o.pos = UnityObjectToClipPos(v.vertex);
                o.normal = _Shortcut ? UnityObjectToWorldDir(v.normal) : UnityObjectToWorldNormal(v.normal);
                return o;
            }

            float4 frag(v2f i) : SV_Target
            {
                return float4(0.5 * normalize(i.normal) + 0.5, 1);
            }
            ENDCG
        }
    }
}
