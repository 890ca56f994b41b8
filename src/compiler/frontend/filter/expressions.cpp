#include "compiler/frontend/filter/expressions.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include "base/text.hpp"
#include "compiler/frontend/spirv/tools.hpp"
#include "compiler/ir/inline.hpp"
#include "compiler/ir/interpreter.hpp"
#include "compiler/ir/partial_evaluation.hpp"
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

/// A uniform's component, given the word that holds it.
ir::Value from_word(ir::Scalar type, ir::Value word, ir::Builder& builder) {
    if (type == ir::Scalar::boolean) {
        return builder.logical_not(builder.compare(ir::Op::iequal, word, builder.integer(0)));
    }
    return type == ir::Scalar::i32 ? word : builder.convert(ir::Op::bitcast, type, {word});
}

/// Stands in for the uniforms of a program that is inlined into another.
class UniformStandIns {
public:
    UniformStandIns(const ir::Program& callee, ir::Builder& builder)
        : callee_(callee), builder_(builder) {}

    /// Call this before inlining. A uniform that is indexed at run time becomes a local array.
    void define(std::uint32_t array, std::span<const ir::Value> words) {
        const ir::Scalar type = callee_.arrays[array].type;
        ir::Values& components = components_[array];
        for (const ir::Value word : words) {
            components.push_back(from_word(type, word, builder_));
        }
        if (is_indexed_at_run_time(array)) {
            const std::uint32_t copy = copies_[array] =
                builder_.add_array({ir::Space::local, "uniform_copy", type, words.size()});
            for (std::uint32_t index = 0; index < components.size(); ++index) {
                builder_.store(copy, builder_.integer(index), {components[index]});
            }
        }
    }

    ir::Values load(std::uint32_t array, ir::Value index, std::size_t count) {
        const std::optional<ir::Bits> known = builder_.known(index);
        if (!known) {
            return builder_.load(copies_.at(array), index, count);
        }
        const auto loaded = std::span(components_.at(array)).subspan(*known * count, count);
        return {loaded.begin(), loaded.end()};
    }

private:
    bool is_indexed_at_run_time(std::uint32_t array) const {
        bool found = false;
        ir::for_each_statement(callee_.body, [&](const ir::Statement& statement, bool) {
            found |= ir::is_load(statement) && statement.target == array &&
                     !callee_.values[statement.operands[0]].constant;
        });
        return found;
    }

    const ir::Program& callee_;
    ir::Builder& builder_;
    std::map<std::uint32_t, ir::Values> components_;  // By the callee's array.
    std::map<std::uint32_t, std::uint32_t> copies_;   // Likewise.
};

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

std::vector<double> ExpressionEvaluator::evaluate(ExpressionId expression,
                                                  const UniformWords& uniforms) {
    read_.clear();
    const std::array selected{static_cast<std::uint32_t>(expression)};
    const auto uniform = [&](const std::string& name) -> std::span<const std::uint32_t> {
        const UniformLayout::Entry* entry = layout_.find(name);
        if (entry == nullptr) {
            return selected;
        }
        if (read_.empty() || read_.back() != entry->offset) {
            read_.push_back(entry->offset);
        }
        return std::span(uniforms).subspan(entry->offset, entry->words);
    };
    std::vector<double> components;
    for (const ir::Bits bits : interpreter_.run(uniform)) {
        components.push_back(ir::real_of(ir::Scalar::f64, bits));
    }
    return components;
}

std::optional<std::vector<double>> Expressions::constant_value(ExpressionId expression) const {
    constexpr std::uint64_t max_steps = 100'000;
    std::vector<std::optional<ir::Bits>> stored;
    const auto load = [&](const ir::Array& array, std::span<const ir::Fact>, bool) {
        return array.name == selector ? ir::Fact{expression} : ir::Fact();
    };
    const auto store = [&](std::span<const ir::Fact> scalars) {
        stored.push_back(scalars[0].bits);
    };
    if (!ir::evaluate_partially(program_, {load, store}, max_steps).is_complete || stored.empty()) {
        return std::nullopt;
    }
    std::vector<double> components;
    for (const std::optional<ir::Bits>& bits : stored) {
        if (!bits) {
            return std::nullopt;
        }
        components.push_back(ir::real_of(ir::Scalar::f64, *bits));
    }
    return components;
}

ir::Values Expressions::build(ExpressionId expression, const ir::Values& uniforms,
                              ir::Builder& builder) const {
    UniformStandIns stand_ins(program_, builder);
    for (std::uint32_t array = 0; array < program_.arrays.size(); ++array) {
        const ir::Array& declared = program_.arrays[array];
        if (declared.space != ir::Space::uniform) {
            continue;
        }
        if (const UniformLayout::Entry* entry = layout_.find(declared.name)) {
            stand_ins.define(array, std::span(uniforms).subspan(entry->offset, entry->words));
        } else {
            stand_ins.define(array, std::array{builder.integer(expression)});
        }
    }
    // A component may be computed inside a block, and leaves that through a variable.
    ir::Values components;
    const auto store = [&](std::uint32_t /*output*/, ir::Value /*next*/,
                           const ir::Values& scalars) {
        components.push_back(scalars[0]);
        if (!builder.known(scalars[0])) {
            components.back() = builder.variable(ir::Scalar::f64);
            builder.assign(components.back(), scalars[0]);
        }
    };
    const auto load = [&](std::uint32_t array, const ir::Values& address, std::size_t count) {
        return stand_ins.load(array, address[0], count);
    };
    ir::inline_program(builder, program_, {load, store});
    return components;
}

}  // namespace polyglaze::compiler
