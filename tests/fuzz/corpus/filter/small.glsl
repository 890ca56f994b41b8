#pragma input(src, r)
#pragma range(r, 0, 9)
uniform int r = 1;
uniform vec2 t[3];
struct S { float a[2]; ivec2 b; };
vec4 f(inout S s, int i) {
    switch (i) { case 0: s.a[i] = 1.; default: break; }
    return vec4(s.a[r], s.b, 1);
}
vec4 mainPixel(ivec2 p) {
    S s;
    vec4 c = vec4(0);
    for (int i = -r; i <= r; ++i) {
        if (c.x > t[i].y) continue;
        c += src(p + i) * f(s, i);
    }
    return c;
}
