// Each pixel's own column and row, as grey and alpha.
#pragma size(size.x, size.y)
uniform ivec2 size;

vec4 mainPixel(ivec2 p) { return vec4(p.xxx, p.y); }
