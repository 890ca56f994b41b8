// A power curve.
uniform float power = 0.8;
vec4 mainColor(vec4 c) { return vec4(pow(c.rgb, vec3(power)), c.a); }
