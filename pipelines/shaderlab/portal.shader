// Draws nothing, but marks its pixels in the stencil buffer for the other world's passes to test.
Shader "ndotl/Portal"
{
    SubShader
    {
        Pass
        {
            ColorMask 0
            ZWrite Off
            Stencil { Ref 1 Pass Replace }
        }
    }
}
