#version 450
// One step of bodies that all attract each other. Their number is a multiple of 64.

layout(local_size_x = 64) in;

struct Body {
    vec3 position;
    float mass;
    vec3 velocity;
};

layout(std430) readonly buffer Before { Body before[]; };
layout(std430) writeonly buffer After { Body after[]; };
uniform float seconds;
uniform float softening = 0.01;

shared vec4 others[64];

void main() {
    Body body = before[gl_GlobalInvocationID.x];
    vec3 pull = vec3(0);
    for (int first = 0; first < before.length(); first += 64) {
        Body other = before[first + int(gl_LocalInvocationID.x)];
        others[gl_LocalInvocationID.x] = vec4(other.position, other.mass);
        barrier();
        for (int i = 0; i < 64; ++i) {
            vec3 offset = others[i].xyz - body.position;
            float nearness = inversesqrt(dot(offset, offset) + softening);
            pull += offset * (others[i].w * nearness * nearness * nearness);
        }
        barrier();
    }
    body.velocity += pull * seconds;
    body.position += body.velocity * seconds;
    after[gl_GlobalInvocationID.x] = body;
}
