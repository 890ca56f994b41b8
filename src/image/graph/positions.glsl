// Each pixel's own column and row, as grey and alpha.
vec4 mainPixel(ivec2 p) { return vec4(p.xxx, p.y); }
