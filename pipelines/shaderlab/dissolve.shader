// Discards fragments where noise is below a threshold, with a glowing edge.
Shader "ndotl/Dissolve"
{
    Properties
    {
        _Color ("Color", Color) = (1, 1, 1, 1)
        _Roughness ("Roughness", Range(0.02, 1)) = 0.3
        _Amount ("Amount", Range(0, 1)) = 0.45
        _EdgeWidth ("Edge width", Range(0.001, 1)) = 0.15
        [HDR] _EdgeColor ("Edge color", Color) = (4, 0.9, 0.05, 1)
        _Size ("Diagonal of the object", Float) = 1.5262
    }
    SubShader
    {
        Cull Off
        CGPROGRAM
        #pragma surface surf Pbr vertex:vert addshadow
        #include "pbr.cginc"

        float4 _Color, _EdgeColor;
        float _Roughness, _Amount, _EdgeWidth, _Size;

        struct Input { float3 noisePosition; float facing : VFACE; };

        void vert(inout appdata_full v, out Input o)
        {
            UNITY_INITIALIZE_OUTPUT(Input, o);
            o.noisePosition = v.vertex.xyz * (8 * UNITY_PI / _Size);
        }

        float computeNoise(float3 position)
        {
            float total = 0;
            for (int octave = 0; octave < 4; octave++)
            {
                float3 p = position * pow(2.1, octave) + total;
                total += dot(sin(p), cos(p.yzx)) * pow(0.35, octave);
            }
            return 0.5 + 0.5 * tanh(0.7 * total);
        }

        void surf(Input IN, inout SurfaceOutputStandard o)
        {
            float margin = computeNoise(IN.noisePosition) - lerp(-_EdgeWidth, 1, _Amount);
            clip(margin);
            o.Albedo = _Color.rgb;
            o.Normal = float3(0, 0, IN.facing);  // the holes expose back faces
            o.Smoothness = 1 - _Roughness;
            o.Emission = _EdgeColor.rgb * pow(saturate(1 - margin / _EdgeWidth), 2);
        }
        ENDCG
    }
}
