// The operations that read a table (transform.hpp). GLSL cannot pass a function, so a shell has this
// text once for each table: OWN(name) makes a name its own, and OWN(entry) reads the table.
//
// `how.x` is the index of the first entry, and `how.y` is 1 if alpha passes unchanged.

vec4 OWN(finish)(vec4 found, vec4 c, vec4 how) { return vec4(found.rgb, how.y != 0.0 ? c.a : found.a); }

float OWN(on_curve)(float position, int channel, vec4 how) {
    float below = min(floor(position), how.z - 2.0);
    int index = int(how.x + below);
    return mix(OWN(entry)(index)[channel], OWN(entry)(index + 1)[channel], position - below);
}

// Each curve has `how.z` entries, which lie closer together near 0, where curves are steep.
vec4 OWN(look_up_curves)(vec4 c, vec4 how) {
    vec4 position = sqrt(clamp(c, 0.0, 1.0)) * (how.z - 1.0);
    return vec4(OWN(on_curve)(position.r, 0, how), OWN(on_curve)(position.g, 1, how),
                OWN(on_curve)(position.b, 2, how),
                how.y != 0.0 ? c.a : OWN(on_curve)(position.a, 3, how));
}

// Finds the cell of a grid that holds a point, and returns how far into it the point lies. The last
// axis varies fastest.
vec3 OWN(locate)(vec3 point, vec3 edges, out int corner, out ivec3 strides) {
    vec3 position = clamp(point, 0.0, 1.0) * (edges - 1.0);
    vec3 cell = min(floor(position), edges - 2.0);
    vec3 steps = vec3(edges.y * edges.z, edges.z, 1);
    corner = int(dot(cell, steps));
    strides = ivec3(steps);
    return position - cell;
}

// Goes from one corner of a cell to the opposite one, along the axes in the order of `way`.
vec4 OWN(in_tetrahedron)(int corner, ivec3 strides, vec3 way) {
    float most = max(max(way.x, way.y), way.z), least = min(min(way.x, way.y), way.z);
    float middle = way.x + way.y + way.z - most - least;
    int first = way.x == most ? strides.x : way.y == most ? strides.y : strides.z;
    int last = way.z == least ? strides.z : way.y == least ? strides.y : strides.x;
    int opposite = corner + strides.x + strides.y + strides.z;
    return (1.0 - most) * OWN(entry)(corner) + (most - middle) * OWN(entry)(corner + first) +
           (middle - least) * OWN(entry)(opposite - last) + least * OWN(entry)(opposite);
}

vec4 OWN(look_up_tetrahedral)(vec4 c, vec4 how, vec4 edges) {
    int corner;
    ivec3 strides;
    vec3 way = OWN(locate)(c.rgb, edges.xyz, corner, strides);
    return OWN(finish)(OWN(in_tetrahedron)(int(how.x) + corner, strides, way), c, how);
}

vec4 OWN(in_square)(int corner, int row, vec2 way) {
    return mix(mix(OWN(entry)(corner), OWN(entry)(corner + 1), way.y),
               mix(OWN(entry)(corner + row), OWN(entry)(corner + row + 1), way.y), way.x);
}

// For grids over Lab, whose greys do not lie on the cells' diagonals.
vec4 OWN(look_up_trilinear)(vec4 c, vec4 how, vec4 edges) {
    int corner;
    ivec3 strides;
    vec3 way = OWN(locate)(c.rgb, edges.xyz, corner, strides);
    corner += int(how.x);
    vec4 found = mix(OWN(in_square)(corner, strides.y, way.yz),
                     OWN(in_square)(corner + strides.x, strides.y, way.yz), way.x);
    return OWN(finish)(found, c, how);
}

// Linear along the first ink, between two grids over the other three.
vec4 OWN(look_up_inks)(vec4 c, vec4 how, vec4 edges) {
    int corner;
    ivec3 strides;
    vec3 way = OWN(locate)(c.yzw, edges.yzw, corner, strides);
    float position = clamp(c.x, 0.0, 1.0) * (edges.x - 1.0), layer = min(floor(position), edges.x - 2.0);
    int layer_size = int(edges.y * edges.z * edges.w);
    corner += int(how.x) + int(layer) * layer_size;
    return mix(OWN(in_tetrahedron)(corner, strides, way),
               OWN(in_tetrahedron)(corner + layer_size, strides, way), position - layer);
}
