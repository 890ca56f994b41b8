#include "compiler/backends/llvm/writer.hpp"

#include <cstddef>

#include "base/text.hpp"
#include "compiler/backends/llvm/outlining.hpp"
#include "compiler/backends/llvm/statements.hpp"
#include "hal/cpu_kernel.hpp"

// A kernel loops over its work groups, and over each one's invocations.
//
// With barriers, an invocation is a coroutine. At a barrier it notes in scratch memory where to
// resume, and the loop goes on to the next invocation. The loop is repeated until all have ended.

namespace polyglaze::compiler::llvm {
namespace {

using hal::InstructionSet;

std::string_view target_attributes(InstructionSet instructions) {
    switch (instructions) {
        case InstructionSet::sse2: return R"("target-cpu"="x86-64")";
        case InstructionSet::avx2:
            return R"("target-cpu"="x86-64-v3" "target-features"="+fast-gather")";
        case InstructionSet::avx512: return R"("target-cpu"="x86-64-v4")";
        case InstructionSet::avx512_vbmi:
            return R"("target-cpu"="x86-64-v4" "target-features"="+avx512vbmi")";
        case InstructionSet::neon: return R"("target-cpu"="generic" "target-features"="+neon")";
    }
    return {};
}

/// Functions that LLVM compiles together.
class Module {
public:
    void define(std::string_view head, Function& function, std::string_view exit) {
        base::append_line(definitions_, "define hidden {} #0 {}", head, function.finish(exit));
        declarations_.insert(function.declarations().begin(), function.declarations().end());
    }

    /// The stack is aligned, or each spill of a register would straddle two cache lines.
    std::string text(InstructionSet instructions) const {
        return fmt::format(
            "target triple = \"{}-unknown-linux-gnu\"\n\n{}{}\n"
            R"(attributes #0 = {{ nounwind alignstack=64 {} "prefer-vector-width"="512" )"
            R"("denormal-fp-math"="preserve-sign" "no-jump-tables"="true" }})"
            "\n",
            instructions == InstructionSet::neon ? "aarch64" : "x86_64", definitions_,
            fmt::join(declarations_, "\n"), target_attributes(instructions));
    }

private:
    std::string definitions_;
    std::set<std::string> declarations_;
};

class KernelWriter {
public:
    KernelWriter(const ir::Program& program, InstructionSet instructions)
        : program_(program), instructions_(instructions) {}

    KernelCode write() {
        write_scratch_function();
        write_kernel_function();
        return {main_.text(instructions_) + other_modules_, std::string(hal::cpu_kernel_symbol), "",
                layout_.kernel_interface()};
    }

private:
    // Where an invocation resumes. The numbers in between stand for the barriers.
    static constexpr int at_start = 0;
    static constexpr int at_end = -1;

    /// Loads of words that are known to exist can be moved out of loops.
    std::string head_of(std::string_view name, std::string_view third_parameter,
                        std::string_view more = "") const {
        const std::uint64_t bytes = layout_.word_bytes();
        return fmt::format(
            "void @{}(ptr noalias {}, ptr noalias align 4 {}{}, ptr noalias {}, ptr noalias align "
            "{} {}{})",
            name, buffers_parameter.name,
            bytes > 0 ? fmt::format("dereferenceable({}) ", bytes) : "", words_parameter.name,
            third_parameter, hal::scratch_alignment, scratch_parameter.name, more);
    }

    void write_scratch_function() {
        Function out(instructions_);
        const Operand end =
            Arrays(out, program_, layout_).after_dynamic_arrays(layout_.dynamic_arrays().size());
        const Operand bytes = out.binary("add", end, scratch_slack);
        main_.define(fmt::format("i64 @{}({})", hal::cpu_scratch_symbol, words_parameter), out,
                     fmt::format("ret {}", bytes));
    }

    void write_kernel_function() {
        const auto field = [this](std::size_t offset) {
            return out_.load({Scalar::i32}, out_.offset({"%groups"}, offset));
        };
        const Operand first = field(offsetof(hal::CpuGroups, x));
        const Operand y = field(offsetof(hal::CpuGroups, y));
        const Operand z = field(offsetof(hal::CpuGroups, z));
        out_.line("{} = load ptr, {}", interrupted_flag.name,
                  out_.offset({"%groups"}, offsetof(hal::CpuGroups, interrupted)));
        out_.repeat(int32(0), field(offsetof(hal::CpuGroups, count)), 1, [&](const Operand& index) {
            const Operands group_id{out_.binary("add", first, index), y, z};
            if (layout_.has_barriers()) {
                write_group_with_barriers(group_id);
            } else {
                for_each_invocation(group_id, [this](const Invocation& invocation) {
                    write_statements(invocation);
                });
            }
        });
        main_.define(head_of(hal::cpu_kernel_symbol, "%groups"), out_, "ret void");
    }

    void write_statements(const Invocation& invocation) {
        StatementWriter writer(out_, program_, layout_, invocation);
        const std::span body(program_.body);
        std::size_t next = 0;
        for (const Outlined& part :
             layout_.has_barriers() ? std::vector<Outlined>() : choose_outlined(program_)) {
            writer.write_part(body.subspan(next, part.position - next));
            call_outlined(part, writer, invocation);
            next = part.position + 1;
        }
        writer.write_part(body.subspan(next));
    }

    void call_outlined(const Outlined& part, StatementWriter& caller,
                       const Invocation& invocation) {
        const std::uint64_t bytes =
            std::max(caller.bytes_to_pass(part.inputs), caller.bytes_to_pass(part.outputs));
        Pointer values;
        out_.in_entry([&] { values = {out_.name("alloca [{} x i8], align 8", bytes)}; });
        const Operands& group = invocation.group_id;
        const Operands& local = invocation.invocation_id;
        caller.save(part.inputs, values);
        out_.call_void(define_outlined(part), buffers_parameter, words_parameter, values,
                       scratch_parameter, group[0], group[1], group[2], local[0], local[1],
                       local[2], interrupted_flag);
        caller.return_if_interrupted();
        caller.restore(part.outputs, values);
    }

    /// Returns the function's name.
    std::string define_outlined(const Outlined& part) {
        Function out(instructions_);
        const Pointer values{"%values"};
        Invocation invocation{.frame = out.offset(scratch_parameter, layout_.frames_offset())};
        for (const char axis : {'x', 'y', 'z'}) {
            invocation.group_id.push_back({{Scalar::i32}, fmt::format("%group.{}", axis)});
            invocation.invocation_id.push_back({{Scalar::i32}, fmt::format("%local.{}", axis)});
        }
        StatementWriter writer(out, program_, layout_, invocation);
        writer.restore(part.inputs, values);
        writer.write_part(std::span(program_.body).subspan(part.position, 1));
        writer.save(part.outputs, values);

        std::string name = fmt::format("statement{}", part.position);
        const std::string ids =
            fmt::format(", {}, {}, {}", fmt::join(invocation.group_id, ", "),
                        fmt::join(invocation.invocation_id, ", "), interrupted_flag);
        Module module;
        module.define(head_of(name, values.name, ids), out, "ret void");
        other_modules_ += fmt::format("\n{}", module.text(instructions_));
        return name;
    }

    void for_each_invocation(const Operands& group_id,
                             const std::function<void(Invocation)>& body) {
        const Variable frame = out_.variable({Scalar::i64});
        out_.set(frame, constant_bits(frame.type, layout_.frames_offset()));
        const auto along = [this](std::size_t axis, const auto& inner) {
            out_.repeat(int32(0), int32(program_.group_size.at(axis)), 1, inner);
        };
        along(2, [&](const Operand& z) {
            along(1, [&](const Operand& y) {
                along(0, [&](const Operand& x) {
                    const Operand offset = out_.get(frame);
                    if (layout_.has_barriers()) {
                        out_.set(frame, out_.binary("add", offset, layout_.frame_bytes()));
                    }
                    body({group_id, {x, y, z}, out_.offset(scratch_parameter, Scalar::i8, offset)});
                });
            });
        });
    }

    Variable resume_point(const Invocation& invocation) {
        return {{Scalar::i32}, out_.offset(invocation.frame, Layout::resume_offset)};
    }

    void write_group_with_barriers(const Operands& group_id) {
        for_each_invocation(group_id, [this](const Invocation& invocation) {
            out_.set(resume_point(invocation), int32(at_start));
        });
        const Variable is_waiting = out_.variable({Scalar::boolean});
        const Label round = out_.new_label();
        const Label done = out_.new_label();
        out_.start(round);
        out_.set(is_waiting, constant(is_waiting.type, 0));
        for_each_invocation(group_id, [&](Invocation invocation) {
            write_coroutine(std::move(invocation), is_waiting);
        });
        out_.branch(out_.get(is_waiting), round, done);
        out_.start(done);
    }

    /// The dispatch comes last, when the barriers are known.
    void write_coroutine(Invocation invocation, const Variable& is_waiting) {
        const Variable resume = resume_point(invocation);
        const Label dispatch = out_.new_label();
        const Label suspended = out_.new_label();
        std::map<int, Label> entries;
        const auto add_entry = [&] {
            const int number = static_cast<int>(entries.size());
            out_.start(entries[number] = out_.new_label());
        };
        invocation.wait = [&] {
            out_.set(resume, int32(std::ssize(entries)));
            out_.set(is_waiting, constant(is_waiting.type, 1));
            out_.jump(suspended);
            add_entry();
        };
        out_.jump(dispatch);
        add_entry();
        write_statements(invocation);
        out_.set(resume, int32(at_end));
        out_.jump(suspended);

        out_.start(dispatch);
        out_.jump_by_number(out_.get(resume), entries, suspended);
        out_.start(suspended);
    }

    const ir::Program& program_;
    InstructionSet instructions_;
    Layout layout_{program_};
    Function out_{instructions_};
    Module main_;
    std::string other_modules_;
};

}  // namespace

KernelCode write_kernel(const ir::Program& program, InstructionSet instructions) {
    return KernelWriter(program, instructions).write();
}

}  // namespace polyglaze::compiler::llvm
