// The middle value of each channel in a square around each pixel, which removes specks and keeps
// edges. Color is weighted by alpha.
#pragma space(encoded)
#pragma alpha(premultiplied)

// Example (neighborhood): radius=3

#pragma range(radius, 0, 1000)
uniform int radius = 1;  // The square's side is 2 radius + 1 pixels. Up to radius 2 is much faster.

// Once a square's rows and then its columns are sorted, the median is on or beside a diagonal. The
// compiler removes the comparisons whose results are not needed.

void order(inout vec4 low, inout vec4 high) {
    vec4 least = min(low, high);
    high = max(low, high);
    low = least;
}

struct Three { vec4 a, b, c; };
struct Five { vec4 a, b, c, d, e; };

Three sorted(vec4 a, vec4 b, vec4 c) {
    order(a, b); order(b, c); order(a, b);
    return Three(a, b, c);
}

Five sorted(vec4 a, vec4 b, vec4 c, vec4 d, vec4 e) {
    order(a, b); order(d, e); order(c, e);
    order(c, d); order(a, d); order(a, c);
    order(b, e); order(b, d); order(b, c);
    return Five(a, b, c, d, e);
}

#define ROW_OF_3(y) sorted(src(p + ivec2(-1, y)), src(p + ivec2(0, y)), src(p + ivec2(1, y)))

#pragma stage(of_9)
#pragma when(radius == 1)
#pragma input(src, 1)
vec4 mainPixel(ivec2 p) {
    Three top = ROW_OF_3(-1), middle = ROW_OF_3(0), bottom = ROW_OF_3(1);
    return sorted(max(max(top.a, middle.a), bottom.a), sorted(top.b, middle.b, bottom.b).b,
                  min(min(top.c, middle.c), bottom.c)).b;
}

#define ROW_OF_5(y)                                                               \
    sorted(of_9(p + ivec2(-2, y)), of_9(p + ivec2(-1, y)), of_9(p + ivec2(0, y)), \
           of_9(p + ivec2(1, y)), of_9(p + ivec2(2, y)))
#define COLUMN(x) sorted(r0.x, r1.x, r2.x, r3.x, r4.x)

#pragma stage(of_25)
#pragma when(radius == 2)
#pragma input(of_9, 2)
vec4 mainPixel(ivec2 p) {
    Five r0 = ROW_OF_5(-2), r1 = ROW_OF_5(-1), r2 = ROW_OF_5(0), r3 = ROW_OF_5(1), r4 = ROW_OF_5(2);
    Five a = COLUMN(a), b = COLUMN(b), c = COLUMN(c), d = COLUMN(d), e = COLUMN(e);
    return sorted(max(max(a.d, b.c), max(c.b, d.a)), sorted(a.e, b.d, c.c, d.b, e.a).c,
                  min(min(b.e, c.d), min(d.c, e.b))).b;
}

#pragma stage(of_many)
#pragma window(middle = rank(of_25, radius, radius, 2 * radius * (radius + 1)), radius > 2)
