#include "image/codegen/pass_builder.hpp"

namespace polyglaze::image::codegen {

ir::ArrayRef PassBuilder::uniform(const UniformSlot& slot, ir::Scalar type, std::string_view name) {
    if (const auto declared = uniforms_.find(slot.offset); declared != uniforms_.end()) {
        return declared->second;
    }
    const ir::ArrayRef array(builder_, {.space = ir::Space::uniform,
                                        .name = std::string(name),
                                        .type = type,
                                        .length = slot.words,
                                        .slot = slot.offset});
    uniforms_.emplace(slot.offset, array);
    return array;
}

Numbers PassBuilder::components(const UniformSlot& slot, ir::Scalar type, std::string_view name) {
    const ir::ArrayRef array = uniform(slot, type, name);
    Numbers numbers;
    for (std::uint32_t i = 0; i < slot.words; ++i) {
        numbers.push_back(array[i]);
    }
    return numbers;
}

Numbers PassBuilder::integers(const UniformSlot& slot, std::string_view name) {
    return components(slot, ir::Scalar::i32, name);
}

Numbers PassBuilder::floats(const UniformSlot& slot, std::string_view name) {
    return components(slot, ir::Scalar::f32, name);
}

Vec2 PassBuilder::integer_pair(const UniformSlot& slot, std::string_view name) {
    const Numbers pair = integers(slot, name);
    return {pair[0], pair[1]};
}

KernelRect PassBuilder::rect(const UniformSlot& slot, std::string_view name) {
    const Numbers edges = integers(slot, name);
    return {{edges[0], edges[1]}, {edges[2], edges[3]}};
}

ir::ArrayRef PassBuilder::bound_array(ir::Space space, std::uint32_t slot, ir::Scalar type,
                                      std::string name) {
    const std::uint64_t length = space == ir::Space::target ? 4 : 0;
    return {
        builder_,
        {.space = space, .name = std::move(name), .type = type, .length = length, .slot = slot}};
}

KernelRect PassBuilder::part_of_group(const UniformSlot& area, const UniformSlot& part_size) {
    const KernelRect whole = rect(area, "area");
    const Vec2 size = integer_pair(part_size, "part_size");
    const Vec2 first = whole.first + Vec2{group_id(0) * size.x, group_id(1) * size.y};
    return {first, {min(first.x + size.x, whole.end.x), min(first.y + size.y, whole.end.y)}};
}

ir::ArrayRef PassBuilder::local_array(ir::Scalar type, std::int64_t length, std::string name) {
    return {builder_,
            {ir::Space::local, std::move(name), type, static_cast<std::uint64_t>(length)}};
}

ir::ArrayRef PassBuilder::array_of_run(ir::Scalar type, std::int64_t length, std::string name) {
    const ir::ArrayRef array = local_array(type, length, std::move(name));
    builder_.program().arrays[array.index()].is_of_run = true;
    return array;
}

ir::ArrayRef PassBuilder::shared_array(ir::Scalar type, std::int64_t length, std::string name) {
    return {builder_,
            {ir::Space::shared, std::move(name), type, static_cast<std::uint64_t>(length)}};
}

ir::ArrayRef PassBuilder::dynamic_array(ir::Scalar type, const UniformSlot& length,
                                        std::string name) {
    return bound_array(ir::Space::shared, length.offset, type, std::move(name));
}

Color color_of(const Numbers& channels, const PassKernel::Image& image) {
    const auto component = [&](char letter, Number if_missing) {
        const std::size_t channel = image.components.find(letter);
        return channel == std::string::npos ? if_missing : channels[channel];
    };
    const Number grey = channels[0];
    return {component('r', grey), component('g', grey), component('b', grey),
            component('a', grey.literal(1))};
}

Numbers channels_of(const Color& color, const PassKernel::Image& image) {
    Numbers channels;
    for (const char letter : image.components) {
        channels.push_back(color.at(std::string_view("rgba").find(letter)));
    }
    return channels;
}

}  // namespace polyglaze::image::codegen
