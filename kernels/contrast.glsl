// Moves sRGB-encoded values away from middle grey, or toward it.
#pragma space(encoded)
#pragma bands(separate)

// Example (tone): amount=1.6

#pragma range(amount, 0, 1000)
#pragma range(middle, 0, 1)
uniform float amount = 1.0;  // 0 gives flat grey, and 1 changes nothing.
uniform float middle = 0.5;  // The value that stays as it is.

vec4 mainColor(vec4 src) { return vec4(middle + amount * (src.rgb - middle), src.a); }
