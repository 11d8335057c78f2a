"""Code generators that consume the graph: LLVM IR for the CPU, and GLSL or HLSL text."""
