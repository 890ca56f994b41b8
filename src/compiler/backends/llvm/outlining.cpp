#include "compiler/backends/llvm/outlining.hpp"

#include <algorithm>
#include <iterator>

#include "compiler/passes/cost.hpp"
#include "compiler/passes/simplify/effects.hpp"

namespace polyglaze::compiler::llvm {
namespace {

/// Each module takes LLVM a few milliseconds, however short it is.
constexpr std::uint64_t min_outlined_instructions = 400;

Outlined outline(const ir::Program& program, std::size_t position) {
    const ir::Effects inside(program.body[position]);
    ir::Effects before;
    ir::Effects after;
    for (std::size_t other = 0; other < program.body.size(); ++other) {
        if (other != position) {
            (other < position ? before : after).add(program.body[other]);
        }
    }
    Outlined outlined{position};
    std::ranges::set_intersection(inside.set, after.read, std::back_inserter(outlined.outputs));

    // An output keeps its earlier value on a path that does not set it.
    std::set<ir::Value> needed = inside.read;
    needed.insert(outlined.outputs.begin(), outlined.outputs.end());
    std::ranges::set_intersection(needed, before.set, std::back_inserter(outlined.inputs));
    return outlined;
}

}  // namespace

std::vector<Outlined> choose_outlined(const ir::Program& program) {
    std::vector<Outlined> chosen;
    std::uint64_t remaining = ir::instruction_count(program.body);
    for (std::size_t position = 0; position < program.body.size(); ++position) {
        const std::uint64_t size = ir::instruction_count(program.body[position]);
        if (std::min(size, remaining - size) >= min_outlined_instructions) {
            chosen.push_back(outline(program, position));
            remaining -= size;
        }
    }
    return chosen;
}

}  // namespace polyglaze::compiler::llvm
