#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "compiler/backends/llvm/operand.hpp"
#include "hal/code_format.hpp"

namespace polyglaze::compiler::llvm {

template <class T>
concept Arithmetic = std::is_arithmetic_v<T>;

/// The name of a basic block.
using Label = std::string;

/// What the code's layout and the allocation of registers should assume of a condition.
enum class Expect : std::uint8_t { nothing, mostly_true };

/// A place that is set on several paths. LLVM turns it into phis.
struct Variable {
    Type type;
    Pointer address;
};

/// Writes one function of LLVM IR as text. Where an instruction takes several operands, a scalar
/// among vectors stands for the same value in every lane.
class Function {
public:
    explicit Function(hal::InstructionSet instructions) : instructions_(instructions) {}

    // The target.

    hal::InstructionSet instructions() const { return instructions_; }
    bool is_neon() const { return instructions_ == hal::InstructionSet::neon; }

    /// Whether the target is x86-64 with at least these instructions.
    bool has(hal::InstructionSet least) const { return !is_neon() && instructions_ >= least; }

    /// The lanes of that type in one vector register.
    std::uint32_t register_lanes(Scalar scalar) const;

    // Any instruction.

    /// Appends an instruction that gives no value.
    template <class... Args>
    void line(fmt::format_string<Args...> format, Args&&... args) {
        append(fmt::format(format, std::forward<Args>(args)...));
    }

    /// Appends an instruction, and returns the name of its value.
    template <class... Args>
    std::string name(fmt::format_string<Args...> format, Args&&... args) {
        return append_named(fmt::format(format, std::forward<Args>(args)...));
    }

    template <class... Args>
    Operand emit(Type type, fmt::format_string<Args...> format, Args&&... args) {
        return {type, name(format, std::forward<Args>(args)...)};
    }

    // Arithmetic. A C++ number becomes a constant of the other operand's type.

    Operand binary(std::string_view instruction, const Operand& a, const Operand& b);
    Operand binary(std::string_view instruction, const Operand& a, Arithmetic auto b) {
        return binary(instruction, a, constant(a.type, static_cast<double>(b)));
    }

    /// `predicate` is that of `icmp` or of `fcmp`, as the type says.
    Operand compare(std::string_view predicate, const Operand& a, const Operand& b);
    Operand compare(std::string_view predicate, const Operand& a, Arithmetic auto b) {
        return compare(predicate, a, constant(a.type, static_cast<double>(b)));
    }

    Operand select(const Operand& condition, const Operand& if_true, const Operand& if_false);

    /// Converts each lane, unless it has that type already.
    Operand cast(std::string_view instruction, const Operand& from, Scalar to);

    /// Truncates integers, or extends them with zeros.
    Operand resize(const Operand& from, Scalar to);

    /// Gives the same bits as lanes of another type, of which there may be more or fewer.
    Operand bitcast(const Operand& from, Scalar to);

    Operand broadcast(const Operand& from, std::uint32_t lanes);
    Operand lane(const Operand& vector, std::uint32_t index);

    /// Calls a function, which this declares. `arguments` are `Operand`s and `Pointer`s.
    template <class... Arguments>
    Operand call(Type result, std::string_view callee, const Arguments&... arguments) {
        return {result, append_named(call_text(result.text(), callee, {text_of(arguments)...}))};
    }

    template <class... Arguments>
    void call_void(std::string_view callee, const Arguments&... arguments) {
        append(call_text("void", callee, {text_of(arguments)...}));
    }

    /// Calls `llvm.NAME`, whose operands and result all have one type.
    template <class... Rest>
    Operand intrinsic(std::string_view intrinsic_name, const Operand& first, const Rest&... rest) {
        const Type type{first.scalar(), std::max({first.lanes(), rest.lanes()...})};
        return call(type, fmt::format("llvm.{}.{}", intrinsic_name, type.suffix()),
                    broadcast(first, type.lanes), broadcast(rest, type.lanes)...);
    }

    // Memory. An access need only be aligned for one lane.

    /// Adds a signed number of elements to an address.
    Pointer offset(const Pointer& base, Scalar element, const Operand& index);
    Pointer offset(const Pointer& base, std::uint64_t bytes);

    Operand load(Type type, const Pointer& from, bool is_volatile = false);
    void store(const Operand& value, const Pointer& to, bool is_volatile = false);

    Variable variable(Type type);
    Operand get(const Variable& from) { return load(from.type, from.address); }
    void set(const Variable& to, const Operand& value);

    /// Memory on the stack for the largest run of the widest vector. Each name gives the same
    /// memory every time.
    Pointer temporary(const std::string& purpose);

    // Control flow.

    Label new_label() { return fmt::format("b{}", count_++); }

    /// Starts a basic block, which the current one falls into.
    void start(const Label& label);
    void jump(const Label& target);
    void return_nothing() { terminate("ret void"); }
    void branch(const Operand& condition, const Label& if_true, const Label& if_false,
                Expect expect = Expect::nothing);
    void jump_by_number(const Operand& number, const std::map<int, Label>& targets,
                        const Label& otherwise);

    void if_else(const Operand& condition, const std::function<void()>& if_true,
                 const std::function<void()>& if_false, Expect expect = Expect::nothing);

    /// `i = first; do body(i); while ((i += step) < end);` with unsigned numbers.
    void repeat(const Operand& first, const Operand& end, std::int64_t step,
                const std::function<void(const Operand&)>& body);

    /// What `fill` appends goes into the entry block, and so can be used anywhere.
    void in_entry(const std::function<void()>& fill);

    // The result.

    /// Adds a line outside the function, unless it is there already.
    void declare(std::string declaration) { declarations_.insert(std::move(declaration)); }
    const std::set<std::string>& declarations() const { return declarations_; }

    /// Ends the last block with `exit`, and returns the function's body in braces.
    std::string finish(std::string_view exit);

private:
    /// An argument's type and name.
    using Argument = std::pair<std::string, std::string>;

    static Argument text_of(const Operand& operand) { return {operand.type.text(), operand.name}; }
    static Argument text_of(const Pointer& pointer) { return {"ptr", pointer.name}; }

    std::string call_text(const std::string& result, std::string_view callee,
                          const std::vector<Argument>& arguments);
    void append(std::string_view instruction);
    std::string append_named(std::string_view instruction);
    void terminate(std::string_view instruction);

    hal::InstructionSet instructions_;
    std::string entry_;
    std::string body_;
    bool is_terminated_ = false;  // Whether the current block has ended.
    std::uint32_t count_ = 0;
    std::map<std::string, Pointer> temporaries_;
    std::set<std::string> declarations_;
};

}  // namespace polyglaze::compiler::llvm
