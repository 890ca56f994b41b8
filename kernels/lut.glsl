// Looks colors up in the table of a .cube file: a cube, with tetrahedral interpolation, or a curve
// for each channel, or both in turn. Colors outside the table's domain are clamped to it.
#pragma space(encoded)
#pragma adds(color)

// Example (color): table=warm.cube

#pragma data(table)
#define CUBE_ROWS (min(table_size.x, 4096) * min(table_size.x, 4096))
#define IS_CUBE (table_size.y > CUBE_ROWS)
#define DOMAIN_ROW (IS_CUBE ? CUBE_ROWS : 1)
// 'table' must come from a .cube file
#pragma require(table_size.x >= 2 && (IS_CUBE || table_size.y == 2))

// Finds the entry at or below a color, and how far the color is on the way to the next.
vec3 locate(vec3 color, out ivec3 entry) {
    vec3 low = table(ivec2(0, DOMAIN_ROW)).rgb, high = table(ivec2(1, DOMAIN_ROW)).rgb;
    vec3 position = clamp((color - low) / (high - low), 0.0, 1.0) * float(table_size.x - 1);
    entry = min(ivec3(position), table_size.x - 2);
    return position - vec3(entry);
}

vec3 in_cube(ivec3 entry) { return table(ivec2(entry.r, entry.g + entry.b * table_size.x)).rgb; }

vec3 in_curves(ivec3 entry) {
    return vec3(table(ivec2(entry.r, 0)).r, table(ivec2(entry.g, 0)).g, table(ivec2(entry.b, 0)).b);
}

// A shaper, a curve that is applied before the cube, is in the rows after the cube's: its length,
// its domain's two ends, and its entries.
vec3 in_shaper(int index) {
    return table(ivec2(index % table_size.x, CUBE_ROWS + 1 + index / table_size.x)).rgb;
}

float on_shaper(float position, float last, int channel) {
    float below = min(floor(position), last - 1.0);
    return mix(in_shaper(3 + int(below))[channel], in_shaper(4 + int(below))[channel], position - below);
}

#pragma stage(shaped)
#pragma when(table_size.y > CUBE_ROWS + 1)
#pragma input(src, 0)
#pragma input(table)
vec4 mainPixel(ivec2 p) {
    float last = in_shaper(0).r - 1.0;
    vec3 low = in_shaper(1), high = in_shaper(2);
    vec3 position = clamp((src(p).rgb - low) / (high - low), 0.0, 1.0) * last;
    return vec4(on_shaper(position.r, last, 0), on_shaper(position.g, last, 1),
                on_shaper(position.b, last, 2), src(p).a);
}

// Tetrahedral interpolation walks from a cell's first corner to the opposite one, taking the axes in
// the order of their fractions, the largest first.
#pragma stage(cube)
#pragma when(IS_CUBE)
#pragma input(shaped, 0)
#pragma input(table)
vec4 mainPixel(ivec2 p) {
    ivec3 entry;
    vec3 fraction = locate(shaped(p).rgb, entry);
    bool rg = fraction.r >= fraction.g, gb = fraction.g >= fraction.b, rb = fraction.r >= fraction.b;
    ivec3 first = ivec3(rg && rb, !rg && gb, !rb && !gb);
    ivec3 second = ivec3(rg || rb, !rg || gb, !rb || !gb);
    float most = dot(fraction, vec3(first)), middle = dot(fraction, vec3(second - first));
    float least = dot(fraction, vec3(1 - second));
    return vec4((1.0 - most) * in_cube(entry) + (most - middle) * in_cube(entry + first) +
                (middle - least) * in_cube(entry + second) + least * in_cube(entry + 1), shaped(p).a);
}

#pragma stage(curves)
#pragma when(!IS_CUBE)
#pragma input(cube, 0)
#pragma input(table)
vec4 mainPixel(ivec2 p) {
    ivec3 entry;
    vec3 fraction = locate(cube(p).rgb, entry);
    return vec4(mix(in_curves(entry), in_curves(entry + 1), fraction), cube(p).a);
}
