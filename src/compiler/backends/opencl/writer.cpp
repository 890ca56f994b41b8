#include "compiler/backends/opencl/writer.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "base/embedded.hpp"
#include "base/fail.hpp"
#include "base/text.hpp"
#include "compiler/backends/opencl/syntax.hpp"
#include "compiler/backends/writing.hpp"
#include "compiler/ir/subgroups.hpp"

namespace polyglaze::compiler {
namespace {

using base::append_line;
using ir::Space;
using ir::Statement;
using Kind = Statement::Kind;

constexpr const char* entry_point = "polyglaze_main";

std::string_view qualifiers_of(const ir::Array& array) {
    switch (array.space) {
        case Space::shared: return "local";
        case Space::constant: return "constant";
        case Space::local: return "private";
        default: return array.sharing == ir::Sharing::coherent ? "volatile global" : "global";
    }
}

class OpenClWriter {
public:
    OpenClWriter(const ir::Program& program, const hal::Description& device)
        : program_(program), device_(device), usage_(program) {}

    KernelCode write() {
        require_device_fence();
        kernel_interface_.group_size = program_.group_size;
        for (const auto& [index, use] : usage_.arrays) {
            declare_array(index, use);
        }
        write_prelude();
        write_signature();
        text_ += locals_;
        text_ += declare_variables(usage_.variables,
                                   [](auto type) { return std::string(opencl_type(type)); });
        write(program_.body, 1);
        text_ += "}\n";
        return {std::move(text_), entry_point, options(), std::move(kernel_interface_)};
    }

private:
    /// Only through a coherent buffer can a kernel rely on what other work groups write.
    void require_device_fence() const {
        const auto is_coherent = [&](const auto& used) {
            return program_.arrays[used.first].sharing == ir::Sharing::coherent;
        };
        if (usage_.fences_buffers && !device_.code.has_device_fence &&
            std::ranges::any_of(usage_.arrays, is_coherent)) {
            base::fail(ErrorCode::unsupported,
                       "it has a memory barrier and a coherent buffer, and the device's fences "
                       "cover only one work group");
        }
    }

    std::string options() const {
        std::string all = "-cl-denorms-are-zero";
        if (const int version = device_.code.fence_version; version != 0 && usage_.fences_buffers) {
            all += fmt::format(" -cl-std=CL{}.0", version / 100);
        }
        return all;
    }

    void declare_array(std::uint32_t index, const Usage::ArrayUse& use) {
        const ir::Array& array = program_.arrays[index];
        const std::string_view type = opencl_type(array.type);
        std::vector<std::string> contents;
        switch (array.space) {
            case Space::local:
                append_line(locals_, "    {} a{}[{}];", type, index, array.length);
                break;
            case Space::shared:
                append_line(locals_, "    local {} a{}[{}] __attribute__((aligned(16)));", type,
                            index, array.length);
                break;
            case Space::constant:
                for (const ir::Bits bits : array.contents) {
                    contents.push_back(opencl_literal(array.type, bits));
                }
                append_line(constant_arrays_, "constant {} a{}[] = {{{}}};", type, index,
                            fmt::join(contents, ", "));
                break;
            case Space::buffer:
                parameters_.push_back(fmt::format(
                    "{} {}{}* {}a{}", qualifiers_of(array), use.written ? "" : "const ", type,
                    array.sharing == ir::Sharing::none ? "restrict " : "", index));
                barrier_orders_buffers_ |= use.read && use.written;
                kernel_interface_.memory.push_back({array.slot, use.written});
                break;
            case Space::uniform: place_uniform(index, use); break;
            default: break;
        }
    }

    std::size_t words_in(KernelInterface::Block block) const {
        return kernel_interface_.blocks.at(block).size();
    }

    std::uint64_t arrays_in(Space space) const {
        return std::ranges::count_if(usage_.arrays, [&](const auto& used) {
            return program_.arrays[used.first].space == space;
        });
    }

    /// How many words of uniforms fit beside the addresses of the buffers and of the table.
    std::uint64_t room_for_values() const {
        // A single uniform is either among the values or in the table, so it needs no room for
        // both.
        const std::uint64_t tables = arrays_in(Space::uniform) > 1 ? 1 : 0;
        const std::uint64_t addresses = arrays_in(Space::buffer) + tables;
        const std::uint64_t all = device_.code.argument_bytes;
        const std::uint64_t left = all - std::min(all, addresses * sizeof(std::uint64_t));
        return std::min(max_words_by_value, left / sizeof(std::uint32_t));
    }

    void place_uniform(std::uint32_t index, const Usage::ArrayUse& use) {
        const ir::Array& array = program_.arrays[index];
        const bool in_table = use.indexed_at_run_time ||
                              words_in(KernelInterface::values) + array.length > room_for_values();
        uniforms_[index] = kernel_interface_.add_uniform(
            array, in_table ? KernelInterface::table : KernelInterface::values);
    }

    void write_prelude() {
        if (usage_.variables.contains(ir::Scalar::f64)) {
            text_ += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
        }
        if (usage_.atomic_types.contains(ir::Scalar::i64)) {
            text_ += "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n";
            text_ += "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n";
        }
        if (program_.precise) {
            text_ += "#pragma OPENCL FP_CONTRACT OFF\n";
        }
        if (device_.kind == DeviceKind::cpu) {
            text_ += "#define PGZ_CPU\n";
        }
        append_line(text_, "{}", base::embedded_text("src/compiler/backends/opencl/prelude.cl"));
        if (usage_.atomic_types.contains(ir::Scalar::f32) || ir::uses_subgroups(program_.body)) {
            append_line(text_, "{}", base::embedded_text("src/compiler/backends/opencl/nvidia.cl"));
        }
        text_ += constant_arrays_;
    }

    void write_signature() {
        if (words_in(KernelInterface::table) > 0) {
            parameters_.emplace_back("global const uint* restrict table");
        }
        if (words_in(KernelInterface::values) > 0) {
            append_line(text_, "typedef struct {{ uint words[{}]; }} Uniforms;\n",
                        words_in(KernelInterface::values));
            parameters_.emplace_back("Uniforms uniforms");
        }
        const auto [x, y, z] = program_.group_size;
        append_line(text_, "kernel __attribute__((reqd_work_group_size({}, {}, {})))", x, y, z);
        append_line(text_, "void {}({}) {{", entry_point, fmt::join(parameters_, ", "));
    }

    std::string name(ir::Value value) const { return syntax_.name(value); }

    /// An expression for the run of `count` scalars that an access reads or writes.
    std::string run_at(const Statement& access, std::size_t count) const {
        const ir::Array& array = program_.arrays[access.target];
        const std::string index = name(access.operands[0]);
        const std::string_view type = opencl_type(array.type);
        if (array.space == Space::group_id || array.space == Space::invocation_id) {
            return fmt::format("get_{}_id({})", array.space == Space::group_id ? "group" : "local",
                               index);
        }
        if (array.space == Space::uniform) {
            const KernelInterface::Uniform& uniform = uniforms_.at(access.target);
            const std::string word = fmt::format(
                "{}[{} + {}]", uniform.block == KernelInterface::table ? "table" : "uniforms.words",
                uniform.offset, index);
            return array.type == ir::Scalar::f32 ? "as_float(" + word + ")" : word;
        }
        if (count == 1) {
            return fmt::format("a{}[{}]", access.target, index);
        }
        return fmt::format("(({} {}{}*)a{})[{}]", qualifiers_of(array), type, count, access.target,
                           index);
    }

    std::string load(const Statement& statement) const {
        const ir::Values& results = statement.results;
        if (results.size() == 1) {
            return fmt::format("{} = {};", name(results[0]), run_at(statement, 1));
        }
        std::string line =
            fmt::format("{{ {}{} run = {};", opencl_type(program_.values[results[0]].type),
                        results.size(), run_at(statement, results.size()));
        for (std::size_t i = 0; i < results.size(); ++i) {
            line += fmt::format(" {} = run.s{};", name(results[i]), i);
        }
        return line + " }";
    }

    std::string store(const Statement& statement) const {
        const ir::Array& array = program_.arrays[statement.target];
        std::vector<std::string> scalars;
        for (const ir::Value scalar : std::span(statement.operands).subspan(1)) {
            scalars.push_back(name(scalar));
        }
        if (scalars.size() == 1) {
            return fmt::format("{} = {};", run_at(statement, 1), scalars[0]);
        }
        return fmt::format("{} = ({}{})({});", run_at(statement, scalars.size()),
                           opencl_type(array.type), scalars.size(), fmt::join(scalars, ", "));
    }

    std::string atomic(const Statement& statement) const {
        const ir::Array& array = program_.arrays[statement.target];
        const std::string old = name(statement.results[0]);
        const std::string_view space = array.space == Space::shared ? "local" : "global";
        const std::string element = run_at(statement, 1);
        const std::string value = name(statement.operands[1]);
        if (statement.op == ir::Op::add) {
            return fmt::format("{} = pgz_add_to_{}(&{}, {});", old, space, element, value);
        }
        const bool is_wide = array.type == ir::Scalar::i64;
        const bool is_signed = ir::info(statement.op).has(ir::OpInfo::reads_signed);
        const std::string type =
            fmt::format("{}{}", is_signed ? "" : "u", is_wide ? "long" : "int");
        const std::string compared =
            statement.op == ir::Op::select ? name(statement.operands[2]) + ", " : "";
        return fmt::format("{0} = {1}_{2}((volatile {3} {4}*)&{5}, {6}({4}){7});", old,
                           is_wide ? "atom" : "atomic", opencl_atomic(statement.op), space, type,
                           element, compared, value);
    }

    std::string subgroup_operation(const Statement& statement) const {
        std::vector<std::string> arguments;
        for (const ir::Value operand : statement.operands) {
            arguments.push_back(name(operand));
        }
        const std::string call =
            fmt::format("pgz_subgroup_{}({});", ir::info(ir::subgroup_op(statement)).name,
                        fmt::join(arguments, ", "));
        return statement.results.empty() ? call : name(statement.results[0]) + " = " + call;
    }

    std::string_view barrier() const {
        return barrier_orders_buffers_ ? "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"
                                       : "barrier(CLK_LOCAL_MEM_FENCE);";
    }

    std::string_view fence(const Statement& statement) const {
        if (statement.target == 0) {
            return "mem_fence(CLK_LOCAL_MEM_FENCE);";
        }
        return device_.code.fence_version != 0 ? "PGZ_SCOPED_FENCE;" : "PGZ_FENCE;";
    }

    void write(const ir::Statements& statements, std::size_t depth) {
        for (const Statement& statement : statements) {
            write(statement, depth);
        }
    }

    void write(const Statement& statement, std::size_t depth) {
        const auto line = [&](std::string_view code) {
            text_.append(4 * depth, ' ').append(code) += '\n';
        };
        const auto label = [&] {
            if (usage_.labels.contains(statement.target)) {
                line(fmt::format("label{}:;", statement.target));
            }
        };
        switch (statement.kind) {
            case Kind::compute:
                line(name(statement.results[0]) + " = " + syntax_.expression(statement) + ";");
                break;
            case Kind::load: line(load(statement)); break;
            case Kind::store: line(store(statement)); break;
            case Kind::vector_load:
            case Kind::vector_store:
            case Kind::parallel_loop:
                base::fail(ErrorCode::internal, "OpenCL C is written only for scalar programs");
            case Kind::atomic: line(atomic(statement)); break;
            case Kind::subgroup: line(subgroup_operation(statement)); break;
            case Kind::barrier: line(barrier()); break;
            case Kind::fence: line(fence(statement)); break;
            case Kind::jump: line(fmt::format("goto label{};", statement.target)); break;
            case Kind::block:
                write(statement.body, depth);
                label();
                break;
            case Kind::loop:
                line("for (;;) {");
                write(statement.body, depth + 1);
                label();
                line("}");
                break;
            case Kind::branch:
                line("if (" + name(statement.operands[0]) + ") {");
                write(statement.body, depth + 1);
                if (!statement.otherwise.empty()) {
                    line("} else {");
                    write(statement.otherwise, depth + 1);
                }
                line("}");
                break;
        }
    }

    const ir::Program& program_;
    const hal::Description& device_;
    Usage usage_;
    OpenClSyntax syntax_{program_};
    bool barrier_orders_buffers_ = usage_.fences_buffers;
    KernelInterface kernel_interface_;
    std::map<std::uint32_t, KernelInterface::Uniform> uniforms_;
    std::vector<std::string> parameters_;
    std::string constant_arrays_;
    std::string locals_;
    std::string text_;
};

}  // namespace

KernelCode write_opencl(const ir::Program& program, const hal::Description& device) {
    return OpenClWriter(program, device).write();
}

}  // namespace polyglaze::compiler
