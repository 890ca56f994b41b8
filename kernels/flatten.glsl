// Lays the image on a background, and so removes its alpha.
#pragma alpha(premultiplied)
#pragma drops(alpha)

// Example (combining) on cutout.png: background=0.05,0.2,0.6

#pragma optional(background)
uniform float background[4];  // A grey, or red, green and blue, in linear light. By default, white.

// 'background' takes one number or three, and any fourth must be 1
#pragma require(background_count != 2 && (background_count < 4 || background[3] == 1.0))

vec3 given_color() {
    if (background_count >= 3) return vec3(background[0], background[1], background[2]);
    return vec3(background_count > 0 ? background[0] : 1.0);
}

uniform vec3 color;
#pragma derive(color = given_color())
#pragma adds(color = pgz_has_alpha && color.rg != color.gb)

#pragma stage(laid)
#pragma when(pgz_has_alpha)
vec4 mainColor(vec4 src) { return vec4(src.rgb + (1.0 - src.a) * color, 1); }
