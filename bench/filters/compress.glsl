// Reinhard's tone curve. Negative values become zero.
vec4 mainColor(vec4 c) {
    vec3 light = max(c.rgb, 0.0);
    return vec4(light / (1.0 + light), c.a);
}
