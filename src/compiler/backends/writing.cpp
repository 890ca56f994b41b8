#include "compiler/backends/writing.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace polyglaze::compiler {

Usage::Usage(const ir::Program& program) {
    using enum ir::Statement::Kind;
    ir::for_each_statement(program.body, [&](const ir::Statement& statement, bool) {
        for (const ir::Value result : statement.results) {
            variables[program.values[result].type].insert(result);
        }
        if (statement.kind == atomic) {
            atomic_types = atomic_types | ir::TypeSet{program.arrays[statement.target].type};
        }
        if (ir::is_access(statement)) {
            ArrayUse& use = arrays[statement.target];
            const std::size_t count =
                statement.kind == store ? statement.operands.size() - 1 : statement.results.size();
            use.read |= !ir::is_store(statement);
            use.written |= !ir::is_load(statement);
            use.indexed_at_run_time |= !program.values[statement.operands[0]].constant;
            use.run_lengths.insert(count);
            use.shortest_write =
                std::min(use.shortest_write, statement.kind == load ? ir::max_run_length : count);
        } else if (statement.kind == fence) {
            fences_buffers |= statement.target != 0;
        } else if (statement.kind == jump) {
            labels.insert(statement.target);
        }
    });
}

std::string variable_name(ir::Value value) {
    return fmt::format("v{}", value);
}

std::string declare_variables(const Usage::Variables& by_type,
                              const std::function<std::string(ir::Scalar)>& type_name) {
    constexpr std::size_t per_line = 12;
    std::string text;
    for (const auto& [type, variables] : by_type) {
        std::vector<std::string> names;
        for (const ir::Value variable : variables) {
            names.push_back(variable_name(variable));
            if (names.size() == per_line || variable == *variables.rbegin()) {
                base::append_line(text, "    {} {};", type_name(type), fmt::join(names, ", "));
                names.clear();
            }
        }
    }
    return text;
}

std::string real_literal(ir::Scalar type, ir::Bits bits, std::string_view suffix) {
    const double number = ir::real_of(type, bits);
    std::string digits = type == ir::Scalar::f32
                             ? fmt::format("{}", std::abs(static_cast<float>(number)))
                             : fmt::format("{}", std::abs(number));
    digits += digits.find_first_of(".e") == std::string::npos ? ".0" : "";
    digits += suffix;
    return std::signbit(number) ? "(-" + digits + ")" : digits;
}

}  // namespace polyglaze::compiler
