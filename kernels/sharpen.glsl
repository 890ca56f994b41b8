// Sharpens a photograph. It changes only lightness, so edges get no colored fringes; it leaves
// faint detail such as noise alone; and it limits halos. Lightness is CIE L* / 100.
#pragma bands(separate)

// Example (neighborhood): sigma=2 amount=3 halo=0.1

#pragma range(sigma, 0, 1000)
#pragma range(amount, 0, 1000)
#pragma range(threshold, 0, 1e6)
#pragma range(halo, 0, 1e6)
uniform float sigma = 1.0;        // The size of the detail, in pixels.
uniform float amount = 1.5;       // How much of the detail to add.
uniform float threshold = 0.01;  // Detail up to this lightness is not sharpened.
uniform float halo = 0.04;  // How far a pixel may overshoot the range of the 3x3 pixels around it.

float luminance_of(vec3 color) { return dot(color, vec3(0.2126, 0.7152, 0.0722)); }

// CIE's curve is straight up to this lightness. In plain data, the value itself is the lightness.
const float toe = 0.08, toe_slope = 24389.0 / 2700.0;

float to_lightness(float y) {
    if (pgz_is_data) return y;
    return y > toe / toe_slope ? 1.16 * pow(y, 1.0 / 3.0) - 0.16 : y * toe_slope;
}

float to_luminance(float l) {
    float root = (l + 0.16) * (1.0 / 1.16);
    return l > toe ? root * root * root : l * (1.0 / toe_slope);
}

#pragma stage(lightness)
vec4 mainColor(vec4 src) { return vec4(vec3(to_lightness(luminance_of(src.rgb))), src.a); }

#pragma stage(result)
#pragma use(soft = blur(lightness, sigma = sigma))
#pragma input(src, 0)
#pragma input(lightness, 1)
#pragma input(soft, 0)
vec4 mainPixel(ivec2 p) {
    float own = lightness(p).r, low = own, high = own;
    for (int y = -1; y <= 1; ++y) {
        for (int x = -1; x <= 1; ++x) {
            vec4 other = lightness(p + ivec2(x, y));
            float visible = other.a > 0.0 ? other.r : own;
            low = min(low, visible);
            high = max(high, visible);
        }
    }
    float detail = own - soft(p).r;
    float change = amount * (detail - clamp(detail, -threshold, threshold));
    float wanted = clamp(own + change, low - halo, high + halo);

    vec4 color = src(p);
    if (pgz_is_data) return vec4(color.rgb + (wanted - own), color.a);
    // Scaling keeps the hue and the saturation. The offset lets black become lighter too.
    const float offset = 0.001;
    float gain = (to_luminance(max(wanted, 0.0)) + offset) / (to_luminance(max(own, 0.0)) + offset);
    return vec4((color.rgb + offset) * gain - offset, color.a);
}
