// Ends a pass that tallies its pixels. A work group counts in shared memory, then adds what it has
// found to the tile's tally. The constants that this lacks come from tally_code.cpp.

layout(std430) buffer Buffer_result { uint data[]; } result;
uniform int bins;
shared uint cells[cell_count];
vec4 negated_least, most, sum;

void begin_tally() {
    for (int i = int(gl_LocalInvocationID.x); i < channels * bins; i += invocations) {
        cells[i] = 0u;
    }
    negated_least = most = vec4(-1.0 / 0.0);
    sum = vec4(0);
    barrier();
}

void count(ivec4 bin, bvec4 is_left_out) {
    if (!is_left_out.x) atomicAdd(cells[bin.x], 1u);
    if (channels > 1 && !is_left_out.y) atomicAdd(cells[bins + bin.y], 1u);
    if (channels > 2 && !is_left_out.z) atomicAdd(cells[2 * bins + bin.z], 1u);
    if (channels > 3 && !is_left_out.w) atomicAdd(cells[3 * bins + bin.w], 1u);
}

void measure(vec4 samples, bvec4 is_left_out) {
    negated_least = mix(max(negated_least, -samples), negated_least, is_left_out);
    most = mix(max(most, samples), most, is_left_out);
    sum = mix(sum + samples, sum, is_left_out);
}

// One for each type of sample, which rounds as storing does.

void tally_u8(vec4 samples) {
    count(ivec4(uvec4(packUnorm4x8(samples)) >> uvec4(0, 8, 16, 24) & 0xffu), bvec4(false));
}

void tally_u16(vec4 samples) {
    uvec2 pairs = uvec2(packUnorm2x16(samples.xy), packUnorm2x16(samples.zw));
    ivec4 levels = ivec4(pairs.xxyy >> uvec4(0, 16, 0, 16) & 0xffffu);
    count(levels * bins >> 16, bvec4(false));
    measure(vec4(levels), bvec4(false));
}

void tally_f32(vec4 samples) {
    count(ivec4(clamp(samples * float(bins), 0.0, float(bins - 1))), isnan(samples));
    measure(samples, isnan(samples));
}

void tally_f16(vec4 samples) {
    tally_f32(vec4(unpackHalf2x16(packHalf2x16(samples.xy)), unpackHalf2x16(packHalf2x16(samples.zw))));
}

uint key_of(float number) {
    uint bits = floatBitsToUint(number);
    return bits ^ (bits < 0x80000000u ? 0x80000000u : 0xffffffffu);
}

void add_to_float(int word, float amount) {
    uint expected = 0u;
    while (true) {
        uint wanted = floatBitsToUint(uintBitsToFloat(expected) + amount);
        uint found = atomicCompSwap(result.data[word], expected, wanted);
        if (found == expected) break;
        expected = found;
    }
}

// The cells have a row for each measure and channel, with a column for each invocation.
void post(int row, vec4 own) {
    for (int channel = 0; channel < 4; ++channel) {
        cells[(4 * row + channel) * invocations + int(gl_LocalInvocationID.x)] = floatBitsToUint(own[channel]);
    }
}

float posted(int row, int channel, int invocation) {
    return uintBitsToFloat(cells[(4 * row + channel) * invocations + invocation]);
}

void hand_in_measures(int channel) {
    vec2 extremes = vec2(-1.0 / 0.0);
    float total = 0.0;
    for (int i = 0; i < invocations; ++i) {
        extremes = max(extremes, vec2(posted(0, channel, i), posted(1, channel, i)));
        total += posted(2, channel, i);
    }
    atomicMax(result.data[minima + channel], key_of(extremes.x));
    atomicMax(result.data[maxima + channel], key_of(extremes.y));
    int set = int(gl_WorkGroupID.x + 17u * gl_WorkGroupID.y) & (sets_of_sums - 1);
    add_to_float(sums + 4 * set + channel, total);
}

void end_tally() {
    int id = int(gl_LocalInvocationID.x);
    barrier();
    for (int i = id; i < channels * bins; i += invocations) {
        uint found = cells[i];
        if (found != 0u) atomicAdd(result.data[counts + i], found);
    }
    if (has_measures) {
        barrier();
        post(0, negated_least);
        post(1, most);
        post(2, sum);
        barrier();
        for (int channel = id; channel < channels; channel += invocations) {
            hand_in_measures(channel);
        }
    }
}
