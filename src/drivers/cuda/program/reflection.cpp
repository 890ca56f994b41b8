#include "drivers/cuda/program/reflection.hpp"

#include <algorithm>
#include <cctype>
#include <span>
#include <string>

#include "base/fail.hpp"

namespace polyglaze::cuda {
namespace {

using Tokens = std::span<const std::string_view>;
using Kind = KernelParameter::Kind;

bool is_name_letter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' ||
           letter == '$' || letter == '%';
}

/// The length of the comment, string, name, directive or single character that starts the text.
std::size_t length_of_token(std::string_view text) {
    const auto through = [&](std::string_view end, std::size_t from) {
        const std::size_t found = text.find(end, from);
        return found == std::string_view::npos ? text.size() : found + end.size();
    };
    if (text.starts_with("//")) {
        return through("\n", 2);
    }
    if (text.starts_with("/*")) {
        return through("*/", 2);
    }
    if (text.starts_with('"')) {
        return through("\"", 1);
    }
    if (text.starts_with('.') || is_name_letter(text.front())) {
        return std::find_if_not(text.begin() + 1, text.end(), is_name_letter) - text.begin();
    }
    return 1;
}

std::vector<std::string_view> tokens_of(std::string_view text) {
    std::vector<std::string_view> tokens;
    while (!text.empty()) {
        const std::string_view token = text.substr(0, length_of_token(text));
        text.remove_prefix(token.size());
        if (std::isspace(static_cast<unsigned char>(token.front())) == 0 &&
            !token.starts_with("//") && !token.starts_with("/*")) {
            tokens.push_back(token);
        }
    }
    return tokens;
}

bool contains(Tokens tokens, std::string_view wanted) {
    return std::ranges::find(tokens, wanted) != tokens.end();
}

/// The tokens before the first `end`, or all of them.
Tokens before(Tokens tokens, std::string_view end) {
    return {tokens.begin(), std::ranges::find(tokens, end)};
}

/// The tokens after the first `start`, or none.
Tokens after(Tokens tokens, std::string_view start) {
    return tokens.subspan(std::min(before(tokens, start).size() + 1, tokens.size()));
}

/// The tokens up to the brace that closes the first block.
Tokens through_block(Tokens tokens) {
    int depth = 0;
    const auto closes = [&](std::string_view token) {
        depth += token == "{" ? 1 : 0;
        return token == "}" && --depth == 0;
    };
    return {tokens.begin(), std::ranges::find_if(tokens, closes)};
}

std::uint32_t number_of(std::string_view token) {
    return static_cast<std::uint32_t>(std::stoul(std::string(token), nullptr, 0));
}

struct PtxType {
    std::string_view name;
    ScalarType scalar;
    std::uint64_t bytes;
};

constexpr auto ptx_types = std::to_array<PtxType>({
    {".b8", ScalarType::u8, 1},
    {".u8", ScalarType::u8, 1},
    {".s8", ScalarType::i8, 1},
    {".b16", ScalarType::u16, 2},
    {".u16", ScalarType::u16, 2},
    {".s16", ScalarType::i16, 2},
    {".b32", ScalarType::u32, 4},
    {".u32", ScalarType::u32, 4},
    {".s32", ScalarType::i32, 4},
    {".b64", ScalarType::u64, 8},
    {".u64", ScalarType::u64, 8},
    {".s64", ScalarType::i64, 8},
    {".f32", ScalarType::f32, 4},
    {".f64", ScalarType::f64, 8},
});

/// Reads a declaration such as `.param .align 4 .b8 name[12]`.
void add_parameter(Tokens declaration, Signature& signature) {
    KernelParameter parameter{.name = std::string(before(declaration, "[").back())};
    const auto* const type = std::ranges::find_if(
        ptx_types, [&](const PtxType& known) { return contains(declaration, known.name); });
    if (type == ptx_types.end()) {
        base::fail(ErrorCode::unsupported, "the parameter '{}' is no number, pointer or struct",
                   parameter.name);
    }
    std::uint64_t bytes = type->bytes;
    if (const Tokens length = after(declaration, "["); !length.empty()) {
        bytes *= number_of(length.front());
    } else if (contains(declaration, ".ptr")) {
        parameter.kind = Kind::buffer;
    } else {
        // Unless it is marked, a pointer looks like any other unsigned 64-bit integer.
        parameter.kind = type->scalar == ScalarType::u64 ? Kind::unknown : Kind::value;
        parameter.type = type->scalar;
        parameter.numbers = 1;
    }
    parameter.written = parameter.kind != Kind::value;
    signature.parameters.push_back(std::move(parameter));
    signature.parameter_bytes.push_back(bytes);
}

/// Reads `.reqntid x, y, z`, where y and z may be left out.
std::array<std::uint32_t, 3> required_group_size(Tokens header) {
    const Tokens list = after(header, ".reqntid");
    if (list.empty()) {
        return {};
    }
    std::array<std::uint32_t, 3> size{number_of(list[0]), 1, 1};
    for (std::size_t axis = 1; axis < 3 && 2 * axis < list.size() && list[2 * axis - 1] == ",";
         ++axis) {
        size.at(axis) = number_of(list[2 * axis]);
    }
    return size;
}

bool is_used_by_a_function(Tokens module, std::string_view name) {
    for (Tokens rest = after(module, ".func"); !rest.empty(); rest = after(rest, ".func")) {
        const bool has_body = contains(before(rest, ";"), "{");
        if (has_body && contains(through_block(rest), name)) {
            return true;
        }
    }
    return false;
}

/// The name of an `.extern .shared` array that the kernel may use, or nothing.
std::string_view dynamic_shared_array(Tokens module, Tokens kernel) {
    for (Tokens rest = after(module, ".extern"); !rest.empty(); rest = after(rest, ".extern")) {
        const std::string_view name = before(before(rest, ";"), "[").back();
        if (rest.front() == ".shared" &&
            (contains(kernel, name) || is_used_by_a_function(module, name))) {
            return name;
        }
    }
    return {};
}

}  // namespace

Signature read_signature(std::string_view ptx, std::string_view entry_point) {
    const std::vector<std::string_view> module = tokens_of(ptx);
    Tokens rest = after(module, ".entry");
    // A kernel may be declared before it is defined.
    while (!rest.empty() && (rest.front() != entry_point || !contains(before(rest, ";"), "{"))) {
        rest = after(rest, ".entry");
    }
    if (rest.empty()) {
        base::fail(ErrorCode::invalid_argument, "the PTX has no kernel '{}'", entry_point);
    }
    const Tokens header = before(rest, "{");
    Signature signature{.group_size = required_group_size(header)};
    for (Tokens list = before(after(header, "("), ")"); !list.empty(); list = after(list, ",")) {
        add_parameter(before(list, ","), signature);
    }
    if (const auto name = dynamic_shared_array(module, through_block(rest)); !name.empty()) {
        signature.parameters.push_back({std::string(name), Kind::local_memory});
        signature.parameter_bytes.push_back(0);
    }
    return signature;
}

}  // namespace polyglaze::cuda
