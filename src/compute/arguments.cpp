#include "compute/arguments.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "compiler/ir/types.hpp"

namespace polyglaze::compute {
namespace {

using Kind = KernelParameter::Kind;
using RawBytes = std::span<const std::byte>;

template <class... Types>
bool is_one_of(const Argument& argument) {
    return (std::holds_alternative<Types>(argument.value) || ...);
}

/// Returns nothing if the argument is of a kind that the parameter takes. Otherwise returns what
/// the parameter does take, for an error message.
std::string_view wanted_instead(const KernelParameter& parameter, const Argument& given) {
    const auto unless = [](bool fits, std::string_view wanted) { return fits ? "" : wanted; };
    switch (parameter.kind) {
        case Kind::buffer: return unless(is_one_of<const View*>(given), "a Buffer");
        case Kind::uniform_block:
            return unless(is_one_of<const View*, RawBytes>(given), "a Buffer or Bytes");
        case Kind::sampled_texture:
        case Kind::storage_texture: return unless(is_one_of<TextureValue>(given), "a Texture");
        case Kind::sampler: return unless(is_one_of<Sampler>(given), "a Sampler");
        case Kind::local_memory: return unless(is_one_of<LocalMemory>(given), "LocalMemory");
        case Kind::unknown:
            return unless(!is_one_of<std::span<const double>>(given), "a vector only as Bytes");
        case Kind::value:
        case Kind::constant: break;
    }
    if (parameter.type == ScalarType::none) {
        return unless(is_one_of<RawBytes>(given), "Bytes");
    }
    return unless(is_one_of<Scalar, std::span<const double>, RawBytes>(given), "numbers");
}

template <class Target, class Source>
bool can_hold(Source number) {
    if constexpr (std::is_floating_point_v<Target>) {
        const auto real = static_cast<double>(number);
        return !std::isfinite(real) || std::abs(real) <= std::numeric_limits<Target>::max();
    } else if constexpr (std::is_floating_point_v<Source>) {
        const double end = std::ldexp(1.0, std::numeric_limits<Target>::digits);
        return number == std::trunc(number) && number < end &&
               number >= static_cast<double>(std::numeric_limits<Target>::min());
    } else {
        return std::in_range<Target>(number);
    }
}

[[noreturn]] void fail_to_hold(const KernelParameter& parameter, auto number) {
    base::fail(ErrorCode::invalid_argument, "the type of '{}' cannot hold {}", parameter.name,
               number);
}

template <class Target>
void store_as(const Scalar& scalar, const KernelParameter& parameter, std::byte* destination) {
    const auto store = [&](auto number) {
        const bool is_boolean = parameter.type == ScalarType::boolean;
        if (!can_hold<Target>(number) || (is_boolean && number != 0 && number != 1)) {
            fail_to_hold(parameter, number);
        }
        const auto converted = static_cast<Target>(number);
        std::memcpy(destination, &converted, sizeof converted);
    };
    std::visit(store, scalar.value);
}

void store_half(const Scalar& scalar, const KernelParameter& parameter, std::byte* destination) {
    constexpr double largest_half = 65504;
    const double number =
        std::visit([](auto given) { return static_cast<double>(given); }, scalar.value);
    if (std::isfinite(number) && std::abs(number) > largest_half) {
        fail_to_hold(parameter, number);
    }
    const auto bits = static_cast<std::uint16_t>(ir::real_bits(ir::Scalar::f16, number));
    std::memcpy(destination, &bits, sizeof bits);
}

void store_number(const Scalar& scalar, const KernelParameter& parameter, std::byte* destination) {
    switch (parameter.type) {
        case ScalarType::i8: return store_as<std::int8_t>(scalar, parameter, destination);
        case ScalarType::u8: return store_as<std::uint8_t>(scalar, parameter, destination);
        case ScalarType::i16: return store_as<std::int16_t>(scalar, parameter, destination);
        case ScalarType::u16: return store_as<std::uint16_t>(scalar, parameter, destination);
        case ScalarType::i32: return store_as<std::int32_t>(scalar, parameter, destination);
        case ScalarType::i64: return store_as<std::int64_t>(scalar, parameter, destination);
        case ScalarType::u64: return store_as<std::uint64_t>(scalar, parameter, destination);
        case ScalarType::f16: return store_half(scalar, parameter, destination);
        case ScalarType::f32: return store_as<float>(scalar, parameter, destination);
        case ScalarType::f64: return store_as<double>(scalar, parameter, destination);
        default: return store_as<std::uint32_t>(scalar, parameter, destination);
    }
}

}  // namespace

std::size_t formal_named(std::string_view name, std::span<const compiler::Formal> formals) {
    const auto has_name = [&](const compiler::Formal& formal) {
        return formal.parameter.name == name;
    };
    const auto has_alias = [&](const compiler::Formal& formal) {
        return std::ranges::count(formal.parameter.aliases, name) > 0;
    };
    auto found = std::ranges::find_if(formals, has_name);
    if (found == formals.end()) {
        found = std::ranges::find_if(formals, has_alias);
    }
    if (found == formals.end()) {
        std::vector<std::string> names;
        for (const compiler::Formal& formal : formals) {
            names.push_back(formal.parameter.name);
        }
        base::fail(ErrorCode::invalid_argument, "there is no parameter '{}'; {}", name,
                   names.empty() ? "it takes none" : base::suggest(name, names));
    }
    return found - formals.begin();
}

Matches match(std::span<const Argument> arguments, std::span<const compiler::Formal> formals) {
    Matches matched;
    matched.resize(formals.size());
    for (const Argument& argument : arguments) {
        const std::size_t index = formal_named(argument.name, formals);
        if (std::exchange(matched[index], &argument) != nullptr) {
            base::fail(ErrorCode::invalid_argument, "'{}' is given twice", argument.name);
        }
        if (const auto wanted = wanted_instead(formals[index].parameter, argument);
            !wanted.empty()) {
            base::fail(ErrorCode::invalid_argument, "'{}' takes {}", argument.name, wanted);
        }
    }
    return matched;
}

void fail_missing_argument(const KernelParameter& parameter) {
    base::fail(ErrorCode::invalid_argument, "the argument '{}' is missing", parameter.name);
}

std::uint64_t size_of(ScalarType type) {
    constexpr std::array<std::uint64_t, 13> sizes{0, 4, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 2};
    return sizes.at(static_cast<std::size_t>(type));
}

void store_numbers(const Argument& argument, const KernelParameter& parameter, std::byte* block,
                   std::span<const std::uint32_t> offsets) {
    const std::uint64_t size = size_of(parameter.type);
    const auto* bytes = std::get_if<RawBytes>(&argument.value);
    const auto* list = std::get_if<std::span<const double>>(&argument.value);
    if (bytes != nullptr && bytes->size() != size * parameter.numbers) {
        base::fail(ErrorCode::invalid_argument, "'{}' takes {} bytes, not {}", parameter.name,
                   size * parameter.numbers, bytes->size());
    }
    if (const std::size_t given = list != nullptr ? list->size() : 1;
        bytes == nullptr && given != parameter.numbers) {
        base::fail(ErrorCode::invalid_argument, "'{}' takes {} numbers, not {}", parameter.name,
                   parameter.numbers, given);
    }
    for (std::size_t index = 0; index < parameter.numbers; ++index) {
        std::byte* destination = block + (offsets.empty() ? index * size : offsets[index]);
        if (bytes != nullptr) {
            std::ranges::copy(bytes->subspan(index * size, size), destination);
        } else {
            store_number(
                list != nullptr ? Scalar((*list)[index]) : std::get<Scalar>(argument.value),
                parameter, destination);
        }
    }
}

}  // namespace polyglaze::compute
