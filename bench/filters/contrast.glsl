// Moves values away from middle grey.
uniform float amount = 1.1;
vec4 mainColor(vec4 c) { return vec4(0.18 + amount * (c.rgb - 0.18), c.a); }
