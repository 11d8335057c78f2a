// A Deferred pass is never drawn. This lets code that it shares with forward passes compile.
#ifndef UNITY_GBUFFER_INCLUDED
#define UNITY_GBUFFER_INCLUDED

struct UnityStandardData { float3 diffuseColor; float occlusion; float3 specularColor; float smoothness; float3 normalWorld; };

#endif
