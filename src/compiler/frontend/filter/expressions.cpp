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

std::vector<std::uint32_t> uniform_words(NumberType type, std::span<const double> numbers) {
    std::vector<std::uint32_t> words;
    words.reserve(numbers.size());
    for (const double number : numbers) {
        words.push_back(type == NumberType::real ? ir::real_bits(ir::Scalar::f32, number)
                                                 : static_cast<std::int64_t>(number));
    }
    return words;
}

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

Expressions::Expressions(const spirv::Words& compiled)
    : program_(compiled.empty() ? ir::Program() : lower(compiled)) {}

std::vector<double> Expressions::evaluate(ExpressionId expression,
                                          const UniformValues& uniforms) const {
    return evaluate(expression, uniforms, [](const std::string&) { return Words(); });
}

/// That it reads one proves nothing, since a global's initializer is run for every expression.
Expressions::Result Expressions::evaluate_strictly(ExpressionId expression,
                                                   const UniformValues& uniforms) const {
    std::set<std::string> lacked;
    Result result{evaluate(expression, uniforms, [&](const std::string& name) {
        lacked.insert(name);
        return Words();
    })};
    const auto is_same = [](double a, double b) {
        return a == b || (std::isnan(a) && std::isnan(b));
    };
    for (const std::string& varied : lacked) {
        const std::vector<std::uint32_t> others(16, std::bit_cast<std::uint32_t>(1.5F));
        const auto stand_in = [&](const std::string& name) {
            return name == varied ? Words(others) : Words();
        };
        if (!std::ranges::equal(result.components, evaluate(expression, uniforms, stand_in),
                                is_same)) {
            result.lacked = varied;
        }
    }
    return result;
}

std::vector<double> Expressions::evaluate(ExpressionId expression, const UniformValues& uniforms,
                                          const ir::UniformSource& otherwise) const {
    const std::array selected{static_cast<std::uint32_t>(expression)};
    const auto uniform = [&](const std::string& name) -> Words {
        if (name == selector) {
            return selected;
        }
        const auto found = uniforms.find(name);
        return found == uniforms.end() ? otherwise(name) : found->second;
    };
    std::vector<double> components;
    for (const ir::Bits bits : ir::interpret(program_, uniform)) {
        components.push_back(ir::real_of(ir::Scalar::f64, bits));
    }
    return components;
}

}  // namespace polyglaze::compiler
