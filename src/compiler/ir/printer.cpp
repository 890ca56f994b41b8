#include "compiler/ir/printer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>

#include "base/text.hpp"
#include "compiler/ir/subgroups.hpp"

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

/// Deeper statements are indented no further, since a switch nests a block for each of its cases.
constexpr std::size_t max_printed_depth = 32;

std::string_view space_name(Space space) {
    switch (space) {
        case Space::local: return "local";
        case Space::constant: return "constant";
        case Space::shared: return "shared";
        case Space::uniform: return "uniform";
        case Space::buffer: return "buffer";
        case Space::group_id: return "group_id";
        case Space::invocation_id: return "invocation_id";
        case Space::texture: return "texture";
        case Space::target: return "target";
        case Space::fragment_position: return "fragment_position";
    }
    return {};
}

std::string print_constant(Scalar type, Bits bits) {
    if (type == Scalar::boolean) {
        return bits != 0 ? "true" : "false";
    }
    if (is_integer(type)) {
        return fmt::to_string(signed_of(type, bits));
    }
    const double number = real_of(type, bits);
    const std::string digits =
        type == Scalar::f64 ? fmt::to_string(number) : fmt::to_string(static_cast<float>(number));
    return digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits;
}

std::string print_array(const Array& array) {
    std::string text = fmt::format("{} {}[{}]", space_name(array.space), name_of(array.type),
                                   array.length > 0 ? fmt::to_string(array.length) : "");
    if (!array.name.empty()) {
        text += fmt::format(" {:?}", array.name);
    }
    if (array.space == Space::buffer || array.space == Space::uniform ||
        array.space == Space::texture || array.space == Space::target || array.is_dynamic()) {
        text += fmt::format(" slot {}", array.slot);
    }
    if (array.sharing != Sharing::none) {
        text += array.sharing == Sharing::aliased ? " aliased" : " coherent";
    }
    std::vector<std::string> contents;
    contents.reserve(array.contents.size());
    for (const Bits bits : array.contents) {
        contents.push_back(print_constant(array.type, bits));
    }
    return contents.empty() ? text : fmt::format("{} {{{}}}", text, fmt::join(contents, ", "));
}

std::string print_operands(const Program& program, std::span<const Value> operands) {
    std::vector<std::string> names;
    for (const Value operand : operands) {
        const ValueInfo& value = program.values[operand];
        names.push_back(value.constant ? print_constant(value.type, *value.constant)
                                       : fmt::format("%{}", operand));
    }
    return fmt::to_string(fmt::join(names, ", "));
}

/// Such as "%1, %2: f32x16 = ".
std::string print_results(const Program& program, const Values& results) {
    if (results.empty()) {
        return {};
    }
    const ValueInfo& first = program.values[results[0]];
    return fmt::format("%{}: {}{} = ", fmt::join(results, ", %"), name_of(first.type),
                       first.is_vector() ? fmt::format("x{}", first.lanes) : "");
}

/// Such as "@1[%2], %3". All the operands of a load are its address.
std::string print_access(const Program& program, const Statement& access) {
    const std::span operands(access.operands);
    const std::size_t address = is_load(access) || operands.empty() ? operands.size() : 1;
    return fmt::format(
        "@{}[{}]{}{}", access.target, print_operands(program, operands.first(address)),
        address < operands.size() ? ", " : "", print_operands(program, operands.subspan(address)));
}

/// Such as "subgroup reduce iadd %2".
std::string print_subgroup_action(const Program& program, const Statement& statement) {
    const SubgroupOpInfo& operation = info(subgroup_op(statement));
    std::string text = fmt::format("subgroup {}", operation.name);
    if (operation.combines) {
        text += fmt::format(" {}", info(statement.op).name);
    }
    return statement.operands.empty() ? text
                                      : text + " " + print_operands(program, statement.operands);
}

std::string print_action(const Program& program, const Statement& statement) {
    const std::string_view op = info(statement.op).name;
    const std::string operands = print_operands(program, statement.operands);
    switch (statement.kind) {
        case Kind::compute: return fmt::format("{}{}{}", op, operands.empty() ? "" : " ", operands);
        case Kind::load: return "load " + print_access(program, statement);
        case Kind::store: return "store " + print_access(program, statement);
        case Kind::vector_load: return "vector_load " + print_access(program, statement);
        case Kind::vector_store: return "vector_store " + print_access(program, statement);
        case Kind::atomic: return fmt::format("atomic {} {}", op, print_access(program, statement));
        case Kind::subgroup: return print_subgroup_action(program, statement);
        case Kind::barrier: return "barrier";
        case Kind::fence: return statement.target == 0 ? "fence shared" : "fence all";
        case Kind::branch: return "if " + operands;
        case Kind::block: return fmt::format("block L{}", statement.target);
        case Kind::loop: return fmt::format("loop L{}", statement.target);
        case Kind::parallel_loop: return "parallel_loop " + operands;
        case Kind::jump: return fmt::format("jump L{}", statement.target);
    }
    return {};
}

class Printer {
public:
    explicit Printer(const Program& program) : program_(program) {}

    std::string print() {
        print_heading();
        print_arrays();
        print_statements(program_.body);
        return std::move(text_);
    }

private:
    void print_heading() {
        text_ += draws(program_) ? "fragment shader"
                                 : fmt::format("kernel {}", fmt::join(program_.group_size, "x"));
        text_ += program_.precise ? ", precise\n" : "\n";
    }

    void print_arrays() {
        std::set<std::uint32_t> accessed;
        for_each_statement(program_.body, [&](const Statement& statement, bool) {
            if (is_access(statement)) {
                accessed.insert(statement.target);
            }
        });
        for (const std::uint32_t index : accessed) {
            base::append_line(text_, "@{} = {}", index, print_array(program_.arrays.at(index)));
        }
    }

    std::string& indent() { return text_.append(2 * std::min(depth_, max_printed_depth), ' '); }

    void print_line(const Statement& statement) { indent() += ir::print(program_, statement); }

    void print_nested(const Statements& statements) {
        text_ += " {\n";
        ++depth_;
        print_statements(statements);
        --depth_;
        indent() += '}';
    }

    void print_statements(const Statements& statements) {
        for (const Statement& statement : statements) {
            print_line(statement);
            if (has_label(statement) || is_loop(statement) || statement.kind == Kind::branch) {
                print_nested(statement.body);
            }
            if (!statement.otherwise.empty()) {
                text_ += " else";
                print_nested(statement.otherwise);
            }
            text_ += '\n';
        }
    }

    const Program& program_;
    std::string text_;
    std::size_t depth_ = 0;
};

}  // namespace

std::string print(const Program& program) {
    return Printer(program).print();
}

std::string print(const Program& program, const Statement& statement) {
    return print_results(program, statement.results) + print_action(program, statement);
}

}  // namespace polyglaze::ir
