// Raises the shadows.
uniform float black = 0.02;
vec4 mainColor(vec4 c) { return vec4(black + (1.0 - black) * c.rgb, c.a); }
