#version 450
// Each work group turns its word x into 2 * x + value.

layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Words { uint words[]; };

#ifdef MANY_VALUES
// Too many for any device's push constants. The last one counts.
layout(std140, binding = 1) uniform Values { uvec4 values[512]; };
#define value values[511].w
#else
layout(push_constant) uniform Values { uint value; };
#endif

void main() { words[gl_WorkGroupID.x] = 2u * words[gl_WorkGroupID.x] + value; }
