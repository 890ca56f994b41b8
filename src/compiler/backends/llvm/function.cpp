#include "compiler/backends/llvm/function.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "compiler/ir/program.hpp"

namespace polyglaze::compiler::llvm {

std::uint32_t Function::register_lanes(Scalar scalar) const {
    return std::uint64_t{4} * hal::vector_width_of(instructions_) / ir::size_of(scalar);
}

void Function::append(std::string_view instruction) {
    if (is_terminated_) {
        start(new_label());  // It is unreachable.
    }
    base::append_line(body_, "  {}", instruction);
}

std::string Function::append_named(std::string_view instruction) {
    std::string value = fmt::format("%t{}", count_++);
    line("{} = {}", value, instruction);
    return value;
}

void Function::terminate(std::string_view instruction) {
    if (!is_terminated_) {
        append(instruction);
    }
    is_terminated_ = true;
}

std::string Function::call_text(const std::string& result, std::string_view callee,
                                const std::vector<Argument>& arguments) {
    std::vector<std::string> types;
    std::vector<std::string> values;
    for (const auto& [type, value] : arguments) {
        types.push_back(type);
        values.push_back(fmt::format("{} {}", type, value));
    }
    declare(fmt::format("declare {} @{}({})", result, callee, fmt::join(types, ", ")));
    return fmt::format("call {} @{}({})", result, callee, fmt::join(values, ", "));
}

Operand Function::binary(std::string_view instruction, const Operand& a, const Operand& b) {
    const std::uint32_t lanes = std::max(a.lanes(), b.lanes());
    const Operand left = broadcast(a, lanes);
    return emit(left.type, "{} {}, {}", instruction, left, broadcast(b, lanes).name);
}

Operand Function::compare(std::string_view predicate, const Operand& a, const Operand& b) {
    const char kind = ir::is_real(a.scalar()) ? 'f' : 'i';
    Operand result = binary(fmt::format("{}cmp {}", kind, predicate), a, b);
    result.type.scalar = Scalar::boolean;
    return result;
}

Operand Function::select(const Operand& condition, const Operand& if_true,
                         const Operand& if_false) {
    const std::uint32_t lanes = std::max({condition.lanes(), if_true.lanes(), if_false.lanes()});
    // With a scalar condition, x86 would branch.
    const Operand mask = broadcast(condition, lanes);
    const Operand chosen = broadcast(if_true, lanes);
    return emit(chosen.type, "select {}, {}, {}", mask, chosen, broadcast(if_false, lanes));
}

Operand Function::cast(std::string_view instruction, const Operand& from, Scalar to) {
    const Type type{to, from.lanes()};
    return from.type == type ? from : emit(type, "{} {} to {}", instruction, from, type);
}

Operand Function::resize(const Operand& from, Scalar to) {
    return cast(bit_width(to) < bit_width(from.scalar()) ? "trunc" : "zext", from, to);
}

Operand Function::bitcast(const Operand& from, Scalar to) {
    const Type type{to, from.lanes() * bit_width(from.scalar()) / bit_width(to)};
    return from.type == type ? from : emit(type, "bitcast {} to {}", from, type);
}

Operand Function::broadcast(const Operand& from, std::uint32_t lanes) {
    const Type type{from.scalar(), lanes};
    if (from.type == type) {
        return from;
    }
    if (from.constant) {
        return constant_bits(type, *from.constant);
    }
    const Operand first = emit(type, "insertelement {} poison, {}, i32 0", type, from);
    return emit(type, "shufflevector {}, {} poison, {}", first, type,
                constant({Scalar::i32, lanes}, 0));
}

Operand Function::lane(const Operand& vector, std::uint32_t index) {
    if (vector.lanes() == 1) {
        return vector;
    }
    return emit({vector.scalar()}, "extractelement {}, i32 {}", vector, index);
}

Pointer Function::offset(const Pointer& base, Scalar element, const Operand& index) {
    if (index.constant == 0) {
        return base;
    }
    return {name("getelementptr {}, {}, {}", Type{element}, base, index)};
}

Pointer Function::offset(const Pointer& base, std::uint64_t bytes) {
    return offset(base, Scalar::i8, int64(static_cast<std::int64_t>(bytes)));
}

Operand Function::load(Type type, const Pointer& from, bool is_volatile) {
    return emit(type, "load {}{}, {}, align {}", is_volatile ? "volatile " : "", type, from,
                ir::size_of(type.scalar));
}

void Function::store(const Operand& value, const Pointer& to, bool is_volatile) {
    line("store {}{}, {}, align {}", is_volatile ? "volatile " : "", value, to,
         ir::size_of(value.scalar()));
}

Variable Function::variable(Type type) {
    Variable added{type, {}};
    in_entry([&] { added.address = {name("alloca {}", type)}; });
    return added;
}

void Function::set(const Variable& to, const Operand& value) {
    store(broadcast(value, to.type.lanes), to.address);
}

Pointer Function::temporary(const std::string& purpose) {
    Pointer& memory = temporaries_[purpose];
    if (memory.name.empty()) {
        constexpr std::size_t scalars = ir::max_lanes * ir::max_run_length;
        in_entry([&] { memory = {name("alloca [{} x i64], align 64", scalars)}; });
    }
    return memory;
}

void Function::start(const Label& label) {
    jump(label);
    base::append_line(body_, "{}:", label);
    is_terminated_ = false;
}

void Function::jump(const Label& target) {
    terminate(fmt::format("br label %{}", target));
}

void Function::branch(const Operand& condition, const Label& if_true, const Label& if_false,
                      Expect expect) {
    const bool has_weights = expect == Expect::mostly_true;
    if (has_weights) {
        declare("!0 = !{!\"branch_weights\", i32 100, i32 1}");
    }
    terminate(fmt::format("br {}, label %{}, label %{}{}", condition, if_true, if_false,
                          has_weights ? ", !prof !0" : ""));
}

void Function::jump_by_number(const Operand& number, const std::map<int, Label>& targets,
                              const Label& otherwise) {
    std::string cases;
    for (const auto& [key, target] : targets) {
        cases += fmt::format(" {} {}, label %{}", number.type, key, target);
    }
    terminate(fmt::format("switch {}, label %{} [{} ]", number, otherwise, cases));
}

void Function::if_else(const Operand& condition, const std::function<void()>& if_true,
                       const std::function<void()>& if_false, Expect expect) {
    const Label true_side = new_label();
    const Label false_side = new_label();
    const Label end = new_label();
    branch(condition, true_side, false_side, expect);
    start(true_side);
    if_true();
    jump(end);
    start(false_side);
    if_false();
    start(end);
}

void Function::repeat(const Operand& first, const Operand& end, std::int64_t step,
                      const std::function<void(const Operand&)>& body) {
    if (first.constant && end.constant && *first.constant + step >= *end.constant) {
        body(first);
        return;
    }
    const Variable counter = variable(first.type);
    const Label head = new_label();
    const Label exit = new_label();
    set(counter, first);
    start(head);
    const Operand current = get(counter);
    body(current);
    const Operand next = binary("add", current, step);
    set(counter, next);
    branch(compare("ult", next, end), head, exit);
    start(exit);
}

void Function::in_entry(const std::function<void()>& fill) {
    // The instructions are collected apart, since `fill` may call this function again.
    std::string outer = std::exchange(body_, {});
    const bool was_terminated = std::exchange(is_terminated_, false);
    fill();
    entry_ += std::exchange(body_, std::move(outer));
    is_terminated_ = was_terminated;
}

std::string Function::finish(std::string_view exit) {
    terminate(exit);
    return fmt::format("{{\nentry:\n{}{}}}\n", entry_, body_);
}

}  // namespace polyglaze::compiler::llvm
