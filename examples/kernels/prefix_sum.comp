#version 450
// Each work group replaces its block of values with running totals, and stores the block's total.
// Once those totals have been turned into running totals too, a launch with `carries` adds them to
// the blocks that follow.

layout(local_size_x = 256) in;
layout(constant_id = 0) const bool carries = false;
layout(std430) buffer Values { uint values[]; };
layout(std430) buffer Totals { uint totals[]; };

shared uint block[256];

void main() {
    uint id = gl_LocalInvocationID.x;
    uint group = gl_WorkGroupID.x;
    uint index = gl_GlobalInvocationID.x;
    bool is_inside = index < uint(values.length());
    if (carries) {
        if (is_inside && group > 0u) {
            values[index] += totals[group - 1u];
        }
        return;
    }
    uint sum = is_inside ? values[index] : 0u;
    for (uint step = 1u; step < 256u; step *= 2u) {
        block[id] = sum;
        barrier();
        sum += id >= step ? block[id - step] : 0u;
        barrier();
    }
    if (is_inside) {
        values[index] = sum;
    }
    if (id == 255u) {
        totals[group] = sum;
    }
}
