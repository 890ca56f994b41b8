// Mixes a share of the next channel into each channel.
uniform float share = 0.1;
vec4 mainColor(vec4 c) { return vec4(mix(c.rgb, c.gbr, share), c.a); }
