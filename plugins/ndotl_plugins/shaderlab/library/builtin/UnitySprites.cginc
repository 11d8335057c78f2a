// The vertex and fragment shaders of Sprites/Default, which output premultiplied alpha.
#ifndef UNITY_SPRITES_INCLUDED
#define UNITY_SPRITES_INCLUDED

#include "UnityCG.cginc"

sampler2D _MainTex, _AlphaTex;
float4 _Color = 1, _RendererColor = 1;
float2 _Flip = 1;
float _EnableExternalAlpha;

struct appdata_t { float4 vertex : POSITION; float4 color : COLOR; float2 texcoord : TEXCOORD0; };
struct v2f { float4 vertex : SV_POSITION; float4 color : COLOR; float2 texcoord : TEXCOORD0; };

float4 UnityFlipSprite(float3 position, float2 flip) { return float4(position * float3(flip, 1), 1); }
float4 SampleSpriteTexture(float2 uv) { return tex2D(_MainTex, uv); }

v2f SpriteVert(appdata_t input)
{
    float4 position = UnityObjectToClipPos(UnityFlipSprite(input.vertex.xyz, _Flip));
#ifdef PIXELSNAP_ON
    position = UnityPixelSnap(position);
#endif
    v2f output = { position, _RendererColor * _Color * input.color, input.texcoord };
    return output;
}

float4 SpriteFrag(v2f input) : SV_Target
{
    float4 color = input.color * SampleSpriteTexture(input.texcoord);
    return float4(color.rgb * color.a, color.a);
}

#endif
