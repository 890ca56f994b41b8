#include "compiler/backends/ptx/arrays.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "compiler/ir/uniformity.hpp"

namespace polyglaze::compiler::ptx {
namespace {

using ir::Scalar;
using ir::Space;

/// The alignment that the widest access needs, and that the block of values has.
constexpr std::uint64_t widest_access = 16;

/// The uniforms that the threads of a warp may read at different indices. Parameters are in
/// constant memory, which serves one address at a time.
std::set<std::uint32_t> divergently_indexed_uniforms(const ir::Program& program) {
    constexpr std::uint32_t half_a_warp = 16;
    std::optional<ir::Uniformity> uniformity;
    std::set<std::uint32_t> arrays;
    ir::for_each_statement(program.body, [&](const ir::Statement& statement, bool) {
        if (!ir::is_load(statement) || program.arrays[statement.target].space != Space::uniform ||
            program.values[statement.operands[0]].constant) {
            return;
        }
        if (!uniformity) {
            uniformity.emplace(program);
        }
        // The analysis looks only along the group's first axis.
        if (program.group_size[0] < half_a_warp || uniformity->varies(statement.operands[0])) {
            arrays.insert(statement.target);
        }
    });
    return arrays;
}

std::string array_name(std::uint32_t index) {
    return fmt::format("a{}", index);
}

}  // namespace

std::string_view name_of(StateSpace space) {
    constexpr std::array names{"reg", "param", "global", "shared", "local"};
    return names.at(static_cast<std::size_t>(space));
}

std::uint64_t element_bytes(const ir::Array& array) {
    return array.space == Space::uniform ? 4 : std::max(ir::bit_width(array.type) / 8, 1U);
}

Arrays::Arrays(const ir::Program& program, const hal::CodeTarget& target, Function& out)
    : program_(program), out_(out) {
    const Usage usage(program);
    kernel_interface_.group_size = program.group_size;
    for (const auto& [index, use] : usage.arrays) {
        const ir::Array& array = program.arrays[index];
        switch (array.space) {
            case Space::buffer: placements_[index] = place_buffer(index, use); break;
            case Space::constant: placements_[index] = place_constants(index); break;
            case Space::shared:
                placements_[index] = place_in_memory(index, use, StateSpace::shared);
                break;
            case Space::local:
                placements_[index] = use.indexed_at_run_time
                                         ? place_in_memory(index, use, StateSpace::local)
                                         : place_in_registers(array);
                break;
            default: break;
        }
    }
    place_uniforms(usage, target.argument_bytes);
}

Operand Arrays::add_pointer(const std::string& name) {
    parameters_.push_back(".param .u64 " + name);
    const Operand generic = out_.compute(Scalar::i64, "ld.param.u64", {{"[" + name + "]"}});
    return out_.compute(Scalar::i64, "cvta.to.global.u64", {generic});
}

Placement Arrays::place_buffer(std::uint32_t index, const Usage::ArrayUse& use) {
    const ir::Array& array = program_.arrays[index];
    kernel_interface_.memory.push_back({array.slot, use.written});
    return {.base = add_pointer(array_name(index)),
            .is_read_only = !use.written && array.sharing == ir::Sharing::none};
}

/// Global memory, unlike constant memory, is fast for any indices and holds any amount.
Placement Arrays::place_constants(std::uint32_t index) {
    const ir::Array& array = program_.arrays[index];
    const std::uint64_t bytes = element_bytes(array);
    base::append_line(module_variables_, ".global .align {} .b{} {}[{}] = {{{:#x}}};", bytes,
                      8 * bytes, array_name(index), array.contents.size(),
                      fmt::join(array.contents, ", "));
    return {.base = out_.compute(Scalar::i64, "mov.u64", {{array_name(index)}}),
            .is_read_only = true};
}

Placement Arrays::place_in_registers(const ir::Array& array) {
    Placement placement{.space = StateSpace::reg};
    for (std::uint64_t index = 0; index < array.length; ++index) {
        placement.elements.push_back(out_.new_register(array.type));
    }
    return placement;
}

/// The assembler merges neighboring accesses to a well aligned array. An array gets that alignment
/// only if it needs no padding, which could take shared memory beyond its limit.
Placement Arrays::place_in_memory(std::uint32_t index, const Usage::ArrayUse& use,
                                  StateSpace space) {
    const ir::Array& array = program_.arrays[index];
    const std::uint64_t bytes = array.length * element_bytes(array);
    const std::uint64_t alignment =
        bytes % widest_access == 0
            ? widest_access
            : std::min(use.longest_run() * element_bytes(array), widest_access);
    base::append_line(kernel_variables_, "    .{} .align {} .b8 {}[{}];", name_of(space), alignment,
                      array_name(index), bytes);
    return {.space = space, .base = out_.compute(Scalar::i32, "mov.u32", {{array_name(index)}})};
}

/// Uniforms are parameters as far as there is room, since a table costs each launch an upload.
void Arrays::place_uniforms(const Usage& usage, std::uint64_t argument_bytes) {
    const std::uint64_t taken = sizeof(std::uint64_t) * (parameters_.size() + 1) + widest_access;
    const std::uint64_t room = (argument_bytes - std::min(argument_bytes, taken)) / 4;
    const std::vector<std::uint32_t>& values = kernel_interface_.blocks[KernelInterface::values];

    // The shortest come first, so that a long array cannot crowd out the scalars.
    std::vector<std::uint32_t> uniforms;
    for (const auto& [index, use] : usage.arrays) {
        if (program_.arrays[index].space == Space::uniform) {
            uniforms.push_back(index);
        }
    }
    std::ranges::stable_sort(uniforms, {},
                             [this](std::uint32_t index) { return program_.arrays[index].length; });

    const std::set<std::uint32_t> divergent = divergently_indexed_uniforms(program_);
    std::optional<Operand> table;
    for (const std::uint32_t index : uniforms) {
        const ir::Array& array = program_.arrays[index];
        const bool in_table = divergent.contains(index) || values.size() + array.length > room;
        const KernelInterface::Uniform uniform = kernel_interface_.add_uniform(
            array, in_table ? KernelInterface::table : KernelInterface::values);
        Placement& placement = placements_[index] = {.offset = 4 * uniform.offset};
        if (in_table) {
            table = table ? table : add_pointer("table");
            placement.base = *table;
            placement.is_read_only = true;
        } else {
            placement.space = StateSpace::param;
            placement.symbol = "uniforms";
        }
    }
    if (!values.empty()) {
        parameters_.push_back(
            fmt::format(".param .align {} .b8 uniforms[{}]", widest_access, 4 * values.size()));
    }
}

}  // namespace polyglaze::compiler::ptx
