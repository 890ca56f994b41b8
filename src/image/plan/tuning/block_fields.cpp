#include "image/plan/tuning/block_fields.hpp"

namespace polyglaze::image {
namespace {

std::vector<std::int64_t> powers_of_two(std::int64_t least, std::int64_t most) {
    std::vector<std::int64_t> values;
    for (std::int64_t value = least; value <= most; value *= 2) {
        values.push_back(value);
    }
    return values;
}

std::vector<BlockField> options_of_loop(BlockShape& block) {
    return {
        {"vectors", &block.is_vectorized},
        {"unrolled reach", &block.max_unrolled_halo, {0, 4, 8}},
        {"cache bytes", &block.cache_bytes, powers_of_two(1 << 10, 1 << 22)},
    };
}

std::vector<BlockField> options_of_group_sweep(BlockShape& block) {
    return {
        {"unrolled reach", &block.max_unrolled_halo, {0, 4, 8, 32}},
        {"opaque version", &block.tries_opaque},
        {"early loads", &block.early_loads, {0, 3, 16, 28, 40, 64}},
        {"window rows", &block.max_window_rows, {0, 8, 16}},
        {"overlaid buffers", &block.overlays_buffers},
        {"resident groups", &block.resident_groups, {0, 1, 2, 3, 4, 5, 6, 8}},
    };
}

std::vector<BlockField> options_of_patches(BlockShape& block) {
    return {
        {"access bytes", &block.access_bytes, {0, 4, 8, 16}},
        {"reused rows", &block.reuses_rows},
    };
}

}  // namespace

std::int64_t BlockField::get() const {
    return std::visit([](const auto* field) { return static_cast<std::int64_t>(*field); }, place);
}

void BlockField::set(std::int64_t value) const {
    std::visit([&]<class Field>(Field* field) { *field = static_cast<Field>(value); }, place);
}

std::vector<BlockField> geometry_of(BlockShape& block, const Pass& pass) {
    if (block.runs_as_loop) {
        return {
            {"width", &block.size.width, powers_of_two(16, 8192)},
            {"height", &block.size.height, {1, 2}},
        };
    }
    std::vector<BlockField> fields{
        {"width", &block.size.width, powers_of_two(4, 1024)},
        {"height", &block.size.height, powers_of_two(1, 64)},
        {"invocations", &block.invocations, powers_of_two(32, 512)},
    };
    if (pass.has_line_buffers()) {
        fields.push_back({"run length", &block.pixels_per_invocation, powers_of_two(1, 8)});
    } else {
        fields.push_back({"patch width", &block.patch.width, powers_of_two(1, 8)});
        fields.push_back({"patch height", &block.patch.height, powers_of_two(1, 4)});
    }
    return fields;
}

std::vector<BlockField> options_of(BlockShape& block, const Pass& pass) {
    std::vector<BlockField> fields;
    if (block.runs_as_loop) {
        fields = options_of_loop(block);
    } else if (pass.has_line_buffers()) {
        fields = options_of_group_sweep(block);
    } else if (!pass.window) {
        fields = options_of_patches(block);
    }
    fields.push_back({"column rows", &block.max_column_rows, powers_of_two(1, 1024)});
    fields.push_back({"minimum number of groups", &block.min_groups, powers_of_two(1, 8192)});
    return fields;
}

}  // namespace polyglaze::image
