#include "image/codegen/conversion_code.hpp"

#include <bit>

#include "base/embedded.hpp"
#include "base/text.hpp"

namespace polyglaze::image {
namespace {

std::string argument_name(const std::string& prefix, std::size_t operation, std::size_t argument) {
    return fmt::format("{}_{}_{}", prefix, operation, argument);
}

std::string table_prefix(const std::string& prefix, std::size_t table) {
    return fmt::format("{}_table{}_", prefix, table);
}

std::string function_name(const std::string& prefix, const color::Transform& transform,
                          std::size_t index, const ByteEnds& bytes) {
    using enum color::Operation::Kind;
    const color::Operation& operation = transform[index];
    if (operation.kind == srgb_to_linear && bytes.from && index == 0) {
        return "srgb_bytes_to_linear";
    }
    if (operation.kind == linear_to_srgb && bytes.to && index + 1 == transform.size()) {
        return "linear_to_srgb_bytes";
    }
    if (!operation.table) {
        return std::string(operation.name());
    }
    const auto tables = color::tables_of(transform);
    const auto table = std::ranges::find(tables, operation.table) - tables.begin();
    return table_prefix(prefix, table).append(operation.name());
}

}  // namespace

std::string conversion_declarations(const std::string& prefix, const Conversion& conversion,
                                    std::span<const std::string> tables) {
    constexpr std::string_view lookups = R"(#define OWN(name) {0}##name
vec4 OWN(entry)(int index) {{ return load_{1}(ivec2(index % {2}, index / {2})); }}
{3}#undef OWN
)";
    std::string text;
    for (std::size_t table = 0; table < tables.size(); ++table) {
        text +=
            fmt::format(lookups, table_prefix(prefix, table), tables[table], color::Table::width,
                        base::embedded_text("src/image/pixels/color/lookups.glsl"));
    }
    for (std::size_t index = 0; index < conversion.transform.size(); ++index) {
        for (std::size_t place = 0; place < conversion.transform[index].arguments.size(); ++place) {
            base::append_line(text, "uniform vec4 {};", argument_name(prefix, index, place));
        }
    }
    return text;
}

std::string conversion_expression(const std::string& prefix, const Conversion& conversion,
                                  std::string value, const ByteEnds& bytes) {
    for (std::size_t index = 0; index < conversion.transform.size(); ++index) {
        for (std::size_t place = 0; place < conversion.transform[index].arguments.size(); ++place) {
            value += ", " + argument_name(prefix, index, place);
        }
        value =
            fmt::format("{}({})", function_name(prefix, conversion.transform, index, bytes), value);
    }
    return value;
}

void bind_conversion(const std::string& prefix, const Conversion& conversion,
                     compute::ShaderArguments& arguments) {
    for (std::size_t index = 0; index < conversion.transform.size(); ++index) {
        const auto& vectors = conversion.transform[index].arguments;
        for (std::size_t place = 0; place < vectors.size(); ++place) {
            compute::Words& words = arguments.uniforms[argument_name(prefix, index, place)];
            words.clear();
            for (const double component : vectors[place]) {
                words.push_back(std::bit_cast<std::uint32_t>(static_cast<float>(component)));
            }
        }
    }
}

}  // namespace polyglaze::image
