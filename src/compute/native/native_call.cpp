#include "compute/native/native_call.hpp"

#include <algorithm>
#include <map>

#include "base/fail.hpp"

namespace polyglaze::compute {
namespace {

/// In GL, the filtering and wrapping are properties of the texture, so they cannot differ.
void require_one_sampler_for_each_texture(std::span<const KernelParameter> parameters,
                                          std::span<const Argument* const> arguments) {
    std::map<const Storage*, Sampler> samplers;
    for (std::size_t formal = 0; formal < parameters.size(); ++formal) {
        if (parameters[formal].kind != KernelParameter::Kind::sampled_texture) {
            continue;
        }
        const auto& [texels, sampler] = std::get<TextureValue>(arguments[formal]->value);
        if (samplers.try_emplace(texels->storage.get(), sampler).first->second != sampler) {
            base::fail(ErrorCode::unsupported,
                       "'{}': native GLSL cannot sample one texture in two ways",
                       parameters[formal].name);
        }
    }
}

bool is_negative_number(const Argument& argument) {
    const auto* scalar = std::get_if<Scalar>(&argument.value);
    return scalar != nullptr &&
           std::visit([](auto number) { return static_cast<double>(number) < 0; }, scalar->value);
}

ScalarType signed_like(ScalarType type) {
    switch (type) {
        case ScalarType::u8: return ScalarType::i8;
        case ScalarType::u16: return ScalarType::i16;
        case ScalarType::u32: return ScalarType::i32;
        case ScalarType::u64: return ScalarType::i64;
        default: return type;
    }
}

}  // namespace

NativeCall::NativeCall(std::span<const KernelParameter> parameters,
                       std::span<const Argument* const> arguments, Operands& operands,
                       NativeSource::Language language)
    : language_(language) {
    packed_.reserve(parameters.size());
    for (std::size_t formal = 0; formal < parameters.size(); ++formal) {
        if (arguments[formal] == nullptr) {
            fail_missing_argument(parameters[formal]);
        }
        packed_.push_back(pack_argument(formal, parameters[formal], *arguments[formal], operands));
    }
    if (language == NativeSource::Language::glsl) {
        require_one_sampler_for_each_texture(parameters, arguments);
    }
}

NativeCall::PackedArgument NativeCall::pack_argument(std::size_t formal,
                                                     const KernelParameter& parameter,
                                                     const Argument& argument, Operands& operands) {
    if (const auto* view = std::get_if<const View*>(&argument.value)) {
        return hal::Binding{.bytes = operands.add(formal, **view, parameter.written, 0).size()};
    }
    if (parameter.kind == KernelParameter::Kind::uniform_block) {
        const std::string bytes = bytes_of(parameter, argument);
        operands.add_bytes(formal, std::as_bytes(std::span(bytes)));
        return hal::Binding{.bytes = bytes.size()};
    }
    if (const auto* texture = std::get_if<TextureValue>(&argument.value)) {
        operands.add_texture(formal, *texture->texels, parameter.written);
        return hal::Binding{.sampler = checked(argument.name, texture->sampler)};
    }
    if (const auto* sampler = std::get_if<Sampler>(&argument.value)) {
        return checked(argument.name, *sampler);
    }
    if (const auto* local = std::get_if<LocalMemory>(&argument.value)) {
        if (local->bytes == 0 || local->bytes > std::numeric_limits<std::uint32_t>::max()) {
            base::fail(ErrorCode::invalid_argument, "'{}' cannot have {} bytes of local memory",
                       argument.name, local->bytes);
        }
        local_bytes += local->bytes;
        return *local;
    }
    return bytes_of(parameter, argument);
}

std::string NativeCall::bytes_of(KernelParameter parameter, const Argument& argument) const {
    // In OpenCL C a vector of three is as large as one of four.
    const auto padded_size = [&](std::uint64_t numbers) {
        return size_of(parameter.type) * (is_opencl() && numbers == 3 ? 4 : numbers);
    };
    const auto* raw = std::get_if<std::span<const std::byte>>(&argument.value);
    if (raw != nullptr && !raw->empty() &&
        (parameter.type == ScalarType::none || raw->size() == padded_size(parameter.numbers))) {
        return {reinterpret_cast<const char*>(raw->data()), raw->size()};
    }
    if (parameter.type == ScalarType::none) {
        if (raw != nullptr) {
            base::fail(ErrorCode::invalid_argument, "'{}' is given no bytes", argument.name);
        }
        parameter.type = std::get<Scalar>(argument.value).type;  // The driver reports no type.
        parameter.numbers = 1;
    }
    if (language_ == NativeSource::Language::ptx && is_negative_number(argument)) {
        parameter.type = signed_like(parameter.type);  // Compilers declare an `int` as `.u32`.
    }
    std::string bytes(padded_size(parameter.numbers), '\0');
    store_numbers(argument, parameter, std::as_writable_bytes(std::span(bytes)).data());
    return bytes;
}

Sampler NativeCall::checked(std::string_view name, const Sampler& sampler) const {
    const bool repeats =
        sampler.wrapping == Wrapping::repeat || sampler.wrapping == Wrapping::mirror;
    if (!sampler.normalized && (repeats || !is_opencl())) {
        base::fail(ErrorCode::invalid_argument, "'{}': a sampler {} must be normalized", name,
                   is_opencl() ? "that repeats" : "in GLSL");
    }
    return sampler;
}

hal::FencePtr NativeCall::issue(const runtime::Resources& resources, const hal::Grid& part,
                                const Triple& /*all*/) const {
    base::SmallVector<hal::Argument, 8> arguments;
    auto memory = resources.memory.begin();
    for (const PackedArgument& argument : packed_) {
        if (const auto* binding = std::get_if<hal::Binding>(&argument)) {
            arguments.push_back(hal::Binding{*memory++, binding->bytes, binding->sampler});
        } else if (const auto* bytes = std::get_if<std::string>(&argument)) {
            arguments.push_back(std::as_bytes(std::span(*bytes)));
        } else if (const auto* sampler = std::get_if<Sampler>(&argument)) {
            arguments.push_back(*sampler);
        } else {
            arguments.push_back(std::get<LocalMemory>(argument));
        }
    }
    const std::shared_ptr<const KernelBuild> build = builds->on(resources.device);
    hal::Program& program = std::get<NativeBuild>(*build).program->built->get();
    return resources.device->driver().launch(program, arguments, part, resources.after);
}

}  // namespace polyglaze::compute
