// A gain for each channel.
uniform vec3 gains = vec3(1.1, 1.0, 0.9);
vec4 mainColor(vec4 c) { return vec4(c.rgb * gains, c.a); }
