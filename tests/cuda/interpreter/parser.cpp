// Parses modules that hold variables and kernels, but no other functions.

#include <charconv>
#include <cstring>
#include <utility>

#include "module.hpp"
#include "syntax.hpp"
#include "tokens.hpp"

namespace polyglaze::test::ptx {
namespace {

[[noreturn]] void reject(std::string_view what, std::string_view word) {
    throw SyntaxError(std::string(what) + " '" + std::string(word) + "'");
}

int number_in(std::string_view digits) {
    int number = 0;
    std::from_chars(digits.begin(), digits.end(), number);
    return number;
}

/// What follows the state space in a declaration.
struct Variable {
    std::string name;
    std::size_t alignment = 0;
    std::size_t element_bytes = 0;
    std::size_t length = 1;  ///< 0 for `[]`.

    /// Adds the variable to the end of a state space, and returns its address there.
    std::size_t append_to(std::size_t& used) const {
        const std::size_t address = (used + alignment - 1) / alignment * alignment;
        used = address + length * element_bytes;
        return address;
    }
};

Variable parse_variable(Tokens& tokens) {
    Variable variable;
    bool is_pointer = false;  // Its `.align` is then that of what it points to.
    while (tokens.peek().starts_with('.')) {
        const std::string_view word = tokens.take().substr(1);
        is_pointer |= word.starts_with("ptr");
        if (word.ends_with("align")) {
            const std::uint64_t alignment = tokens.take_number();
            variable.alignment = is_pointer ? 0 : alignment;
        } else if (const std::optional<Type> type = Type::named(word)) {
            variable.element_bytes = type->bits / 8;
        }
    }
    variable.name = tokens.take();
    if (variable.element_bytes == 0) {
        reject("no type is given for", variable.name);
    }
    variable.alignment = std::max(variable.alignment, variable.element_bytes);
    if (tokens.accept("[")) {
        variable.length = tokens.is_at_number() ? tokens.take_number() : 0;
        tokens.expect("]");
    }
    return variable;
}

Syntax parse_opcode(std::string_view opcode) {
    Syntax syntax{.name = opcode.substr(0, opcode.find('.'))};
    for (std::string_view rest = opcode.substr(syntax.name.size()); !rest.empty();) {
        const std::string_view word = rest.substr(1, rest.find('.', 1) - 1);
        rest.remove_prefix(1 + word.size());
        if (const std::optional<Type> type = Type::named(word)) {
            syntax.types.push_back(*type);
        } else {
            syntax.modifiers.push_back(word);
        }
    }
    return syntax;
}

Operation decode(const Syntax& syntax) {
    for (const auto decoder :
         {decode_access, decode_conversion, decode_warp_wide, decode_real, decode_integer}) {
        if (Operation operation = decoder(syntax)) {
            return operation;
        }
    }
    reject("the interpreter has no such form of the instruction", syntax.name);
}

/// What the module has declared before a kernel.
struct ModuleScope {
    std::map<std::string, std::size_t> globals;  ///< Their offsets among the module's variables.
    std::vector<Variable> shared;
};

class KernelParser {
public:
    KernelParser(Tokens& tokens, const ModuleScope& scope) : tokens_(tokens) {
        name_special_registers();
        for (const auto& [name, offset] : scope.globals) {
            names_[name] = add_constant(offset, true);
        }
        for (const Variable& variable : scope.shared) {
            declare_shared(variable);
        }
    }

    Kernel parse() {
        parse_parameters();
        while (!tokens_.accept("{")) {
            parse_tuning_directive();
        }
        parse_block();
        kernel_.instructions.push_back({Instruction::Kind::exit});
        resolve_branches();
        place_dynamic_arrays();
        return std::move(kernel_);
    }

private:
    void name_special_registers() {
        Register next = 0;
        for (const std::string_view name : vector_registers) {
            for (const char* axis : {".x", ".y", ".z"}) {
                names_[std::string(name) + axis] = next++;
            }
        }
        names_["%laneid"] = lane_register;
        names_["%warpid"] = warp_register;
        names_["WARP_SZ"] = add_constant(32);
        names_["_"] = kernel_.register_count++;
    }

    Register add_constant(std::uint64_t bits, bool is_in_module = false) {
        kernel_.constants.push_back({kernel_.register_count, bits, is_in_module});
        return kernel_.register_count++;
    }

    void declare_shared(const Variable& variable) {
        if (variable.length == 0) {
            dynamic_arrays_.push_back(kernel_.constants.size());
        }
        names_[variable.name] = add_constant(variable.append_to(kernel_.shared_bytes));
    }

    void place_dynamic_arrays() {
        const Variable widest{.alignment = 16};
        for (const std::size_t index : dynamic_arrays_) {
            kernel_.constants[index].bits = widest.append_to(kernel_.shared_bytes);
        }
    }

    void parse_parameters() {
        tokens_.expect("(");
        for (; tokens_.accept(".param"); tokens_.accept(",")) {
            const Variable variable = parse_variable(tokens_);
            const std::size_t offset = variable.append_to(kernel_.parameter_bytes);
            kernel_.parameters.push_back({offset, kernel_.parameter_bytes - offset});
            names_[variable.name] = add_constant(offset);
        }
        tokens_.expect(")");
    }

    void parse_tuning_directive() {
        const bool is_required = tokens_.take() == ".reqntid";
        std::array<unsigned, 3> numbers{1, 1, 1};
        for (unsigned& number : numbers) {
            number = static_cast<unsigned>(tokens_.take_number());
            if (!tokens_.accept(",")) {
                break;
            }
        }
        if (is_required) {
            kernel_.required_block = numbers;
        }
    }

    void parse_block() {
        while (!tokens_.accept("}")) {
            const std::string_view first = tokens_.take();
            if (first == "{") {
                parse_block();
            } else if (tokens_.accept(":")) {
                labels_[first] = kernel_.instructions.size();
            } else {
                parse_statement(first);
                tokens_.expect(";");
            }
        }
    }

    void parse_statement(std::string_view first) {
        if (first == ".reg") {
            parse_registers();
        } else if (first == ".shared") {
            declare_shared(parse_variable(tokens_));
        } else if (first == ".local") {
            const Variable variable = parse_variable(tokens_);
            names_[variable.name] = add_constant(variable.append_to(kernel_.local_bytes));
        } else if (first == ".pragma") {
            tokens_.take();
        } else {
            parse_instruction(first);
        }
    }

    void parse_registers() {
        tokens_.take();  // Every register has 64 bits here.
        do {
            const std::string name(tokens_.take());
            if (!tokens_.accept("<")) {
                names_[name] = kernel_.register_count++;
                continue;
            }
            for (std::uint64_t index = 0, count = tokens_.take_number(); index < count; ++index) {
                names_[name + std::to_string(index)] = kernel_.register_count++;
            }
            tokens_.expect(">");
        } while (tokens_.accept(","));
    }

    Register parse_scalar() {
        if (tokens_.is_at_number()) {
            const auto [entry, is_new] = literals_.try_emplace(tokens_.take_number());
            if (is_new) {
                entry->second = add_constant(entry->first);
            }
            return entry->second;
        }
        const std::string_view name = tokens_.take();
        const auto found = names_.find(name);
        if (found == names_.end()) {
            reject("nothing is declared as", name);
        }
        return found->second;
    }

    Operand parse_operand() {
        Operand operand{.is_negated = tokens_.accept("!")};
        if (tokens_.accept("[")) {
            operand.elements = {parse_scalar()};
            operand.offset = tokens_.accept("+") ? tokens_.take_number() : 0;
            tokens_.expect("]");
            return operand;
        }
        const bool is_vector = tokens_.accept("{");
        do {
            operand.elements.push_back(parse_scalar());
        } while (tokens_.accept(is_vector ? "," : "|"));
        if (is_vector) {
            tokens_.expect("}");
        }
        return operand;
    }

    void parse_instruction(std::string_view first) {
        Instruction instruction{.line = tokens_.line()};
        if (first == "@") {
            instruction.is_guard_negated = tokens_.accept("!");
            instruction.guard = parse_scalar();
            first = tokens_.take();
        }
        Syntax syntax = parse_opcode(first);
        if (syntax.name == "bra") {
            instruction.kind = Instruction::Kind::branch;
            branches_.emplace_back(kernel_.instructions.size(), tokens_.take());
        }
        for (; tokens_.peek() != ";"; tokens_.accept(",")) {
            syntax.operands.push_back(parse_operand());
        }
        const bool is_barrier = syntax.name == "bar" || syntax.name == "barrier";
        if (syntax.name == "ret" || syntax.name == "exit") {
            instruction.kind = Instruction::Kind::exit;
        } else if (is_barrier && syntax.has("sync") && !syntax.has("warp")) {
            instruction.kind = Instruction::Kind::barrier;
        } else if (syntax.name != "bra") {
            instruction.operation = decode(syntax);
        }
        kernel_.instructions.push_back(std::move(instruction));
    }

    void resolve_branches() {
        for (const auto& [index, label] : branches_) {
            if (!labels_.contains(label)) {
                reject("there is no label", label);
            }
            kernel_.instructions[index].target = labels_[label];
        }
    }

    Tokens& tokens_;
    Kernel kernel_;
    std::map<std::string, Register, std::less<>> names_;
    std::map<std::uint64_t, Register> literals_;
    std::map<std::string_view, std::size_t> labels_;
    std::vector<std::pair<std::size_t, std::string_view>> branches_;
    std::vector<std::size_t> dynamic_arrays_;  // Indices into the kernel's constants.
};

/// Constant memory is part of global memory here.
void parse_global(Tokens& tokens, Module& module, ModuleScope& scope) {
    Variable variable = parse_variable(tokens);
    std::vector<std::uint64_t> contents;
    if (tokens.accept("=")) {
        for (tokens.accept("{"); tokens.is_at_number(); tokens.accept(",")) {
            contents.push_back(tokens.take_number());
        }
        tokens.accept("}");
    }
    tokens.expect(";");
    variable.length = std::max(variable.length, contents.size());
    std::size_t used = module.variables.size();
    std::size_t place = scope.globals[variable.name] = variable.append_to(used);
    module.variables.resize(used);
    for (const std::uint64_t bits : contents) {
        std::memcpy(&module.variables[place], &bits, variable.element_bytes);
        place += variable.element_bytes;
    }
}

Module parse_module(Tokens& tokens) {
    Module module;
    ModuleScope scope;
    tokens.expect(".version");
    tokens.take();
    tokens.expect(".target");
    module.architecture = number_in(tokens.take().substr(std::strlen("sm_")));
    tokens.expect(".address_size");
    tokens.expect("64");
    while (!tokens.peek().empty()) {
        const std::string_view directive = tokens.take();
        if (directive == ".entry") {
            const std::string name(tokens.take());
            module.kernels[name] = KernelParser(tokens, scope).parse();
        } else if (directive == ".global" || directive == ".const") {
            parse_global(tokens, module, scope);
        } else if (directive == ".shared") {
            scope.shared.push_back(parse_variable(tokens));
            tokens.expect(";");
        } else if (directive != ".visible" && directive != ".extern") {
            reject("the interpreter has no directive", directive);
        }
    }
    return module;
}

}  // namespace

std::optional<Type> Type::named(std::string_view name) {
    if (name == "pred") {
        return Type{'b', 1};
    }
    static constexpr std::array<std::string_view, 4> sizes{"8", "16", "32", "64"};
    if (name.find_first_of("busf") != 0 || std::ranges::count(sizes, name.substr(1)) == 0) {
        return std::nullopt;
    }
    return Type{name[0], static_cast<unsigned>(number_in(name.substr(1)))};
}

Type Syntax::type(std::size_t index) const {
    if (index >= types.size()) {
        reject("a type is missing from", name);
    }
    return types[index];
}

const Operand& Syntax::operand(std::size_t index) const {
    if (index >= operands.size()) {
        reject("an operand is missing from", name);
    }
    return operands[index];
}

Module parse(std::string_view text) {
    Tokens tokens(text);
    try {
        return parse_module(tokens);
    } catch (const SyntaxError& error) {
        throw SyntaxError("line " + std::to_string(tokens.line()) + "; error: " + error.what());
    }
}

}  // namespace polyglaze::test::ptx
