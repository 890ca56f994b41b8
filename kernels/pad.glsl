// Adds a border around the image.

// Example (geometry): margin=24 mode=mirror

#pragma range(margin, 0, 500000)
uniform int margin = 0;  // The border's width on each side that is not given its own.

#pragma optional(left, top, right, bottom)
#pragma range(left, 0, 500000)
#pragma range(top, 0, 500000)
#pragma range(right, 0, 500000)
#pragma range(bottom, 0, 500000)
uniform int left;    // The border's width on the left. By default, `margin`.
uniform int top;     // The border's width at the top. By default, `margin`.
uniform int right;   // The border's width on the right. By default, `margin`.
uniform int bottom;  // The border's width at the bottom. By default, `margin`.

#pragma choices(mode, edge, mirror, repeat, constant)
uniform int mode = mode_edge;  // What fills the border. `mirror` repeats the edge pixels too.
#pragma optional(color)
uniform vec4 color = vec4(0, 0, 0, 1);  // For `constant`, in linear light. By default, opaque black.
#pragma require(color_count == 0 || mode == mode_constant)  // 'color' goes with mode=constant

#pragma space(any = mode != mode_constant)
#pragma adds(alpha = mode == mode_constant && color.a < 1.0)
#pragma adds(color = mode == mode_constant && color.rg != color.gb)

#define SIDE(name, count) (count > 0 ? name : margin)
uniform ivec2 before, after;
#pragma derive(before = ivec2(SIDE(left, left_count), SIDE(top, top_count)))
#pragma derive(after = ivec2(SIDE(right, right_count), SIDE(bottom, bottom_count)))

#define PADDED (before + src_size + after)
#define SHIFT mat3x2(1, 0, 0, 1, -before)

ivec2 wrapped(ivec2 q, ivec2 period) {
    ivec2 rest = q % period;
    return mix(rest, rest + period, lessThan(rest, ivec2(0)));
}

// Keeps the coordinates that are inside the image, so that a CPU copies the middle of a row as it is.
ivec2 inside_or(ivec2 q, ivec2 folded) {
    return mix(folded, q, equal(q, clamp(q, ivec2(0), src_size - 1)));
}

// If the last channel is a band and not alpha, its default is zero like that of the other channels.
uniform vec4 fill;
#pragma derive(fill = pgz_has_band && color_count == 0 ? vec4(0) : color)

#pragma stage(filled)
#pragma when(mode == mode_constant)
#pragma input(src, 0)
#pragma map(src, SHIFT)
#pragma size(PADDED.x, PADDED.y)
vec4 mainPixel(ivec2 p) {
    ivec2 q = p - before;
    return mix(src(q), fill, bvec4(q != clamp(q, ivec2(0), src_size - 1)));
}

#pragma stage(framed)
#pragma when(mode == mode_edge)
#pragma input(filled, 0)
#pragma map(filled, SHIFT)
#pragma size(PADDED.x, PADDED.y)
vec4 mainPixel(ivec2 p) { return filled(p - before); }

#pragma stage(mirrored)
#pragma when(mode == mode_mirror)
#pragma input(framed, 2 * max(before.x, after.x), 2 * max(before.y, after.y))
#pragma map(framed, SHIFT)
#pragma size(PADDED.x, PADDED.y)
vec4 mainPixel(ivec2 p) {
    ivec2 q = wrapped(p - before, 2 * src_size);
    return framed(inside_or(p - before, min(q, 2 * src_size - 1 - q)));
}

#pragma stage(repeated)
#pragma when(mode == mode_repeat)
#pragma input(mirrored)
#pragma size(PADDED.x, PADDED.y)
vec4 mainPixel(ivec2 p) { return mirrored(inside_or(p - before, wrapped(p - before, src_size))); }
