#include "compiler/lower/textures.hpp"

#include <bit>

#include "compiler/dsl/sampling.hpp"
#include "compiler/lower/texel_codes.hpp"

namespace polyglaze::compiler {
namespace {

Number floor_to_int(Number x) {
    return to_int(floor(x));
}

Number modulo(Number x, Number period) {
    const Number rest = x % period;
    return select(rest < 0, rest + period, rest);
}

Number wrapped(Number x, Number size, Wrapping wrapping) {
    switch (wrapping) {
        case Wrapping::edge: return clamp(x, 0, size - 1);
        case Wrapping::repeat: return modulo(x, size);
        case Wrapping::mirror: {
            const Number within_period = modulo(x, size * 2);
            return min(within_period, size * 2 - 1 - within_period);
        }
        default: return x;
    }
}

}  // namespace

bool Textures::handles(spv::Op op) {
    return op >= spv::OpImageSampleImplicitLod && op <= spv::OpImageQuerySamples &&
           op != spv::OpImage;
}

Numbers Textures::numbers(spirv::Id value) const {
    return numbers_of(context_.builder, context_.values(value));
}

/// Traces a handle back to its image, or to its sampler. A `sampler2D` is both.
std::uint32_t Textures::resource_behind(spirv::Id handle, bool wants_sampler) {
    const spirv::Instruction& source = context_.definitions.instruction(handle);
    switch (source.op) {
        case spv::OpSampledImage:
            return resource_behind(source.operands[wants_sampler ? 1 : 0], wants_sampler);
        case spv::OpLoad:
        case spv::OpImage:
        case spv::OpAccessChain:
        case spv::OpCopyObject: return resource_behind(source.operands[0], wants_sampler);
        default: break;
    }
    const std::optional<std::uint32_t> resource = bindings_.resource_of(handle);
    if (!resource || bindings_.resource(*resource).kind == Resource::Kind::block) {
        base::fail(ErrorCode::unsupported,
                   "'{}' is not supported: a texture must be a single 2D image or sampler, and an "
                   "image's format must have channels of 8, 16 or 32 bits",
                   context_.definitions.name(handle));
    }
    return *resource;
}

Textures::Texture Textures::texture_of(spirv::Id handle) {
    const std::uint32_t image = resource_behind(handle, false);
    const auto& choices = bindings_.variant().choices;
    const std::uint32_t word = bindings_.resource(image).word;
    return {image, choices[image].format, choices[resource_behind(handle, true)].sampler,
            bindings_.word(word), bindings_.word(word + 1)};
}

/// The one or four offsets among an instruction's optional operands, or else zeros.
Numbers Textures::offsets_in(const spirv::Instruction& instruction,
                             std::size_t mask_operand) const {
    const spirv::Words& operands = instruction.operands;
    const std::uint32_t mask = mask_operand < operands.size() ? operands[mask_operand] : 0;
    constexpr std::uint32_t offsets = std::uint32_t{spv::ImageOperandsConstOffsetMask} |
                                      spv::ImageOperandsOffsetMask |
                                      spv::ImageOperandsConstOffsetsMask;
    if ((mask & offsets) == 0) {
        return Numbers(2, {context_.builder, context_.builder.integer(0)});
    }
    // A bias, a level and a gradient come before the offsets, and a gradient is two operands.
    const int earlier =
        std::popcount(mask & 7) + ((mask & spv::ImageOperandsGradMask) != 0 ? 1 : 0);
    return numbers(operands.at(mask_operand + 1 + earlier));
}

/// The point that an instruction samples, in texels.
ir::Vec2 Textures::position_in(const spirv::Instruction& instruction,
                               const Texture& texture) const {
    Numbers point = numbers(instruction.operands[1]);
    if (instruction.op == spv::OpImageSampleProjImplicitLod ||
        instruction.op == spv::OpImageSampleProjExplicitLod) {
        point = {point[0] / point.at(2), point[1] / point.at(2)};
    }
    const auto real = [](Number size) { return size.to(ir::Scalar::f32, ir::Op::from_unsigned); };
    return {point[0] * real(texture.width), point.at(1) * real(texture.height)};
}

Numbers Textures::load(const Texture& texture, Number x, Number y) {
    const int bytes = texture.format.texel_size();
    const Number is_in_bounds = texture.contains(x, y);
    const Number texel = select(is_in_bounds, y * texture.width + x, 0);
    const Number index = bytes < 4 ? texel >> (bytes == 1 ? 2 : 1) : texel;
    Numbers words;
    for (const ir::Value loaded : context_.builder.load(bindings_.array_of(texture.resource),
                                                        index.value(), std::max(bytes / 4, 1))) {
        const Number word(context_.builder, loaded);
        // A shift takes its count modulo 32.
        words.push_back(select(is_in_bounds, bytes < 4 ? word >> (texel * (8 * bytes)) : word, 0));
    }
    return decode_texel(words, texture.format);
}

Numbers Textures::load_wrapped(const Texture& texture, Number x, Number y) {
    return load(texture, wrapped(x, texture.width, texture.sampler.wrapping),
                wrapped(y, texture.height, texture.sampler.wrapping));
}

void Textures::store(const Texture& texture, const Numbers& position, const Numbers& components) {
    ir::Builder& builder = context_.builder;
    const std::uint32_t array = bindings_.written_array_of(texture.resource);
    const int bytes = texture.format.texel_size();
    builder.only_if(texture.contains(position[0], position.at(1)).value(), [&] {
        const Number texel = position[1] * texture.width + position[0];
        const Numbers words = encode_texel(components, texture.format);
        if (bytes >= 4) {
            builder.store(array, texel.value(), values_of(words));
            return;
        }
        // Other invocations store to the rest of the word.
        const ir::Value index = (texel >> (bytes == 1 ? 2 : 1)).value();
        const Number shift = texel * (8 * bytes);
        const Number others = (texel.literal((1 << 8 * bytes) - 1) << shift) ^ -1;
        builder.atomic(ir::Op::bit_and, array, index, {others.value()});
        builder.atomic(ir::Op::bit_or, array, index, {(words[0] << shift).value()});
    });
}

Numbers Textures::sample(const spirv::Instruction& instruction, const Texture& texture) {
    const ir::Vec2 position = position_in(instruction, texture);
    const Numbers offsets = offsets_in(instruction, 2);
    const ir::Vec2 offset{offsets[0], offsets.at(1)};
    if (texture.sampler.filtering == Filtering::nearest ||
        numbers_in(texture.format.type) != TexelNumbers::real) {
        const ir::Vec2 texel =
            ir::Vec2{floor_to_int(position.x), floor_to_int(position.y)} + offset;
        return load_wrapped(texture, texel.x, texel.y);
    }
    const auto fetch = [&](const ir::Vec2& texel, Number /*has_weight*/) {
        return load_wrapped(texture, texel.x, texel.y);
    };
    return sample_bilinear(offset, {position.x - 0.5, position.y - 0.5}, fetch);
}

Numbers Textures::gather(const spirv::Instruction& instruction, const Texture& texture) {
    constexpr std::array<std::array<int, 2>, 4> corners{{{0, 1}, {1, 1}, {1, 0}, {0, 0}}};
    const ir::Vec2 position = position_in(instruction, texture);
    const ir::Vec2 corner{floor_to_int(position.x - 0.5), floor_to_int(position.y - 0.5)};
    const Numbers offsets = offsets_in(instruction, 3);
    const Number channel = numbers(instruction.operands[2])[0];
    Numbers gathered;
    for (std::size_t i = 0; i < corners.size(); ++i) {
        const bool has_four_offsets = offsets.size() == 8;
        const Number x = has_four_offsets ? offsets[2 * i] : offsets[0] + corners.at(i)[0];
        const Number y = has_four_offsets ? offsets[2 * i + 1] : offsets.at(1) + corners.at(i)[1];
        gathered.push_back(
            component_at(load_wrapped(texture, corner.x + x, corner.y + y), channel));
    }
    return gathered;
}

Numbers Textures::lower(const spirv::Instruction& instruction) {
    const spirv::Words& operands = instruction.operands;
    const Texture texture = texture_of(operands[0]);
    switch (instruction.op) {
        case spv::OpImageSampleImplicitLod:
        case spv::OpImageSampleExplicitLod:
        case spv::OpImageSampleProjImplicitLod:
        case spv::OpImageSampleProjExplicitLod: return sample(instruction, texture);
        case spv::OpImageGather: return gather(instruction, texture);
        case spv::OpImageQuerySize:
        case spv::OpImageQuerySizeLod: return {texture.width, texture.height};
        case spv::OpImageQueryLevels: return {texture.width.literal(1)};
        case spv::OpImageWrite:
            store(texture, numbers(operands[1]), numbers(operands[2]));
            return {};
        case spv::OpImageFetch:
        case spv::OpImageRead: {
            const Numbers position = numbers(operands[1]);
            const Numbers offset = offsets_in(instruction, 2);
            const Numbers texel =
                load(texture, position[0] + offset[0], position.at(1) + offset.at(1));
            const auto wanted =
                std::span(texel).first(context_.definitions.type(instruction.type).scalars);
            return {wanted.begin(), wanted.end()};
        }
        default:
            base::fail(ErrorCode::unsupported, "{} is not supported",
                       spirv::op_name(instruction.op));
    }
}

AtomicAddress Textures::atomic_address(const spirv::Instruction& pointer) {
    const Texture texture = texture_of(pointer.operands[0]);
    if (!bindings_.resource(texture.resource).has_format || texture.format.channels != 1 ||
        texture.format.channel_size() != 4) {
        base::fail(ErrorCode::unsupported, "atomics need an image of r32i, r32ui or r32f");
    }
    const Numbers position = numbers(pointer.operands[1]);
    const ir::Scalar type = context_.definitions.type(pointer.type).element->scalar;
    return {bindings_.written_array_of(texture.resource, type),
            (position.at(1) * texture.width + position[0]).value(),
            texture.contains(position[0], position[1]).value()};
}

}  // namespace polyglaze::compiler
