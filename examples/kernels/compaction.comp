#version 450
#extension GL_EXT_shader_8bit_storage : require
#extension GL_KHR_shader_subgroup_ballot : require
// Lists the positions of the bytes above a threshold. Each subgroup needs only one atomic operation.

layout(local_size_x = 256) in;
layout(std430) readonly buffer Bytes { uint8_t bytes[]; };
layout(std430) buffer Found { uint count; uint positions[]; } found;
uniform uint threshold;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < bytes.length() && uint(bytes[i]) > threshold) {
        uvec4 finders = subgroupBallot(true);
        uint first = 0;
        if (subgroupElect()) {
            first = atomicAdd(found.count, subgroupBallotBitCount(finders));
        }
        found.positions[subgroupBroadcastFirst(first) + subgroupBallotExclusiveBitCount(finders)] = i;
    }
}
