#include "compiler/filter/expressions.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "compiler/ir/interpreter.hpp"
#include "compiler/lower/lower.hpp"
#include "compiler/spirv/tools.hpp"

namespace polyglaze::compiler {
namespace {

using base::append_line;

/// Overloads of `pgz_put`, which appends a value's number of components, then the components.
std::string output_functions() {
    std::string text = R"(layout(std430) buffer pgz_Output { double pgz_output[]; };
int pgz_end = 0;
void pgz_append(double pgz_x) { pgz_output[pgz_end++] = pgz_x; }
)";
    const auto overload = [&](const std::string& type, int count, const std::string& component) {
        append_line(text, "void pgz_put({} pgz_x) {{ pgz_append({});", type, count);
        append_line(text, "for (int pgz_i = 0; pgz_i < {}; ++pgz_i) pgz_append(double({})); }}",
                    count, component);
    };
    for (const char* scalar : {"float", "double", "int", "uint", "bool"}) {
        overload(scalar, 1, "pgz_x");
    }
    for (int size = 2; size <= 4; ++size) {
        for (const char* prefix : {"", "i", "u", "b"}) {
            overload(fmt::format("{}vec{}", prefix, size), size, "pgz_x[pgz_i]");
        }
        for (int rows = 2; rows <= 4; ++rows) {
            overload(fmt::format("mat{}x{}", size, rows), size * rows,
                     fmt::format("pgz_x[pgz_i / {0}][pgz_i % {0}]", rows));
        }
    }
    return text;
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
    std::string code = output_functions() + "void main() {\n";
    for (const PragmaExpression& expression : expressions) {
        append_line(code, "#line {}\npgz_put({});", expression.line, expression.text);
    }
    return spirv::inline_and_simplify(wrapper.compile_with(code + "}\n"));
}

Expressions::Expressions(const spirv::Words& compiled)
    : program_(compiled.empty() ? ir::Program() : lower(compiled)) {}

bool Expressions::reads(const std::string& uniform) const {
    return std::ranges::count(program_.arrays, uniform, &ir::Array::name) > 0;
}

std::vector<std::vector<double>> Expressions::evaluate(const UniformValues& uniforms) const {
    const std::vector<ir::Bits> output = ir::interpret(program_, [&](const std::string& name) {
        const auto found = uniforms.find(name);
        return found == uniforms.end() ? std::span<const std::uint32_t>() : found->second;
    });
    std::vector<std::vector<double>> results;
    for (auto next = output.begin(); next != output.end();) {
        results.emplace_back(static_cast<std::size_t>(ir::real_of(ir::Scalar::f64, *next++)));
        for (double& component : results.back()) {
            component = ir::real_of(ir::Scalar::f64, *next++);
        }
    }
    return results;
}

}  // namespace polyglaze::compiler
