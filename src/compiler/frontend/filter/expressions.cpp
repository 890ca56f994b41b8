#include "compiler/frontend/filter/expressions.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <set>

#include "base/text.hpp"
#include "compiler/frontend/spirv/tools.hpp"
#include "compiler/ir/interpreter.hpp"
#include "compiler/lower/lower.hpp"

namespace polyglaze::compiler {
namespace {

using base::append_line;

constexpr const char* selector = "pgz_expression";

constexpr const char* map_functions = R"(
mat3 pgz_as_map(float pgz_x) { return mat3(mat2(pgz_x)); }
mat3 pgz_as_map(mat2 pgz_x) { return mat3(pgz_x); }
mat3 pgz_as_map(mat3x2 pgz_x) { return mat3(pgz_x); }
mat3 pgz_as_map(mat3 pgz_x) { return pgz_x; }
)";

/// Overloads of `pgz_put`, which stores a value's components.
std::string output_functions() {
    std::string text = "layout(std430) buffer pgz_Output { double pgz_output[]; };\n";
    const auto overload = [&](const std::string& type, int count, const auto& subscript) {
        append_line(text, "void pgz_put({} pgz_x) {{", type);
        for (int i = 0; i < count; ++i) {
            append_line(text, "pgz_output[{}] = double(pgz_x{});", i, subscript(i));
        }
        text += "}\n";
    };
    for (const char* scalar : {"float", "double", "int", "uint", "bool"}) {
        overload(scalar, 1, [](int) { return ""; });
    }
    for (int size = 2; size <= 4; ++size) {
        for (const char* prefix : {"", "i", "u", "b"}) {
            overload(fmt::format("{}vec{}", prefix, size), size,
                     [](int i) { return fmt::format("[{}]", i); });
        }
        for (int rows = 2; rows <= 4; ++rows) {
            overload(fmt::format("mat{}x{}", size, rows), size * rows,
                     [rows](int i) { return fmt::format("[{}][{}]", i / rows, i % rows); });
        }
    }
    return text;
}

/// Finds the selected expression by bisection. `first` is the id of the first.
void append_selection(std::string& code, std::span<const PragmaExpression> expressions,
                      std::size_t first) {
    if (expressions.size() == 1) {
        append_line(code, "#line {}\npgz_put({});", expressions[0].line, expressions[0].text);
        return;
    }
    const std::size_t half = expressions.size() / 2;
    append_line(code, "if ({} < {}) {{", selector, first + half);
    append_selection(code, expressions.first(half), first);
    code += "} else {\n";
    append_selection(code, expressions.subspan(half), first + half);
    code += "}\n";
}

}  // namespace

spirv::Words compile_expressions(const Wrapper& wrapper,
                                 std::span<const PragmaExpression> expressions) {
    if (expressions.empty()) {
        return {};
    }
    std::string code = map_functions + output_functions();
    append_line(code, "uniform int {};\nvoid main() {{", selector);
    append_selection(code, expressions, 0);
    return spirv::inline_and_simplify(wrapper.compile_with(code + "}\n"));
}

Expressions::Expressions(const spirv::Words& compiled, UniformLayout layout)
    : layout_(std::move(layout)), program_(compiled.empty() ? ir::Program() : lower(compiled)) {}

std::vector<double> Expressions::evaluate(ExpressionId expression,
                                          const UniformWords& uniforms) const {
    const std::array selected{static_cast<std::uint32_t>(expression)};
    const auto uniform = [&](const std::string& name) -> std::span<const std::uint32_t> {
        const UniformLayout::Entry* entry = layout_.find(name);
        if (entry == nullptr) {
            return selected;
        }
        return std::span(uniforms).subspan(entry->offset, entry->words);
    };
    std::vector<double> components;
    for (const ir::Bits bits : ir::interpret(program_, uniform)) {
        components.push_back(ir::real_of(ir::Scalar::f64, bits));
    }
    return components;
}

}  // namespace polyglaze::compiler
