#include "compiler/frontend/filter/analysis.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "compiler/dsl/statements.hpp"
#include "compiler/frontend/filter/stage_call.hpp"
#include "compiler/ir/def_use.hpp"
#include "compiler/passes/cost.hpp"
#include "compiler/passes/dead_code.hpp"
#include "compiler/passes/narrow/code_flow.hpp"
#include "compiler/passes/simplify/effects.hpp"

namespace polyglaze::compiler {
namespace {

/// The stage's program as it simplifies when every input is opaque.
ir::Program with_opaque_inputs(const Stage& stage) {
    ir::Builder builder;
    const ir::ArrayRef position(builder, {ir::Space::invocation_id, "", ir::Scalar::i32, 3});
    const ir::ArrayRef result(builder, {ir::Space::buffer, "", ir::Scalar::f32});
    std::vector<ir::ArrayRef> inputs;
    inputs.reserve(stage.inputs.size());
    for (std::uint32_t slot = 0; slot < stage.inputs.size(); ++slot) {
        inputs.emplace_back(
            builder, ir::Array{.space = ir::Space::texture, .type = ir::Scalar::f32, .slot = slot});
    }
    const auto read = [&](std::size_t input, const ir::Vec2& pixel) {
        ir::Numbers color = inputs[input].fetch(pixel);
        color.back() = ir::real(builder, 1);
        return color;
    };
    std::map<std::uint32_t, ir::ArrayRef> uniforms;  // By slot.
    const auto uniform = [&](const ir::Array& array, ir::Number index) {
        return uniforms.try_emplace(array.slot, builder, array).first->second[index];
    };
    const ir::Numbers color = inline_stage(stage.code, {{position[0], position[1]}, read, uniform});
    result.store(ir::integer(builder, 0), color);
    ir::remove_dead_code(builder.program());
    return std::move(builder.program());
}

bool accesses_space(const ir::Statement& statement, const ir::Program& program, ir::Space space) {
    return ir::is_access(statement) && program.arrays[statement.target].space == space;
}

/// Whether every path gives `value` the constant 1.
bool is_always_one(const ir::Program& program, ir::Value value) {
    std::multimap<ir::Value, ir::Value> copies;
    ir::for_each_statement(program.body, [&](const ir::Statement& statement, bool) {
        if (ir::is_copy(statement)) {
            copies.emplace(statement.results[0], statement.operands[0]);
        }
    });
    std::set<ir::Value> seen{value};
    for (ir::Values pending{value}; !pending.empty();) {
        const ir::Value next = pending.back();
        pending.pop_back();
        if (!copies.contains(next) && program.values[next].constant != ir::bits_of(1.0F)) {
            return false;
        }
        for (auto [copy, end] = copies.equal_range(next); copy != end; ++copy) {
            if (seen.insert(copy->second).second) {
                pending.push_back(copy->second);
            }
        }
    }
    return true;
}

/// Whether `value` comes from the inputs through nothing but minima, maxima and selections.
bool is_chosen_by_order(const ir::Program& program, ir::Value value) {
    std::multimap<ir::Value, const ir::Statement*> definitions;
    ir::for_each_statement(program.body, [&](const ir::Statement& statement, bool) {
        if (statement.kind == ir::Statement::Kind::compute) {
            definitions.emplace(statement.results[0], &statement);
        }
    });
    bool compares = false;
    std::set<ir::Value> seen{value};
    for (ir::Values pending{value}; !pending.empty();) {
        auto [entry, end] = definitions.equal_range(pending.back());
        for (pending.pop_back(); entry != end; ++entry) {
            const ir::Statement& step = *entry->second;
            const bool orders = step.op == ir::Op::min || step.op == ir::Op::max;
            if (!orders && step.op != ir::Op::select && !ir::is_copy(step)) {
                return false;
            }
            compares |= orders;
            std::ranges::copy_if(ir::sources_of(step), std::back_inserter(pending),
                                 [&](ir::Value source) { return seen.insert(source).second; });
        }
    }
    return compares;
}

/// Sets `is_read_row_by_row` for the inputs that a loop reads at a changing x and a fixed y.
void find_reads_along_rows(const ir::Program& program, const ir::DefUse& def_use,
                           const ir::Statement& loop, Stage& stage) {
    std::set<ir::Value> changing = ir::Effects(loop).set;
    std::erase_if(changing, [&](ir::Value value) { return !def_use.is_variable(value); });
    const auto changes = [&](ir::Value value) { return changing.contains(value); };
    ir::for_each_statement(loop.body, [&](const ir::Statement& statement, bool) {
        if (accesses_space(statement, program, ir::Space::texture)) {
            stage.inputs[program.arrays[statement.target].slot].is_read_row_by_row |=
                changes(statement.operands[0]) && !changes(statement.operands[1]);
        }
        if (std::ranges::any_of(statement.operands, changes)) {
            changing.insert(statement.results.begin(), statement.results.end());
        }
    });
}

}  // namespace

void analyze_stage(Stage& stage) {
    const ir::Program program = with_opaque_inputs(stage);
    stage.work = StageWork::of(program);
    const ir::DefUse def_use(program);
    std::vector<std::uint32_t> reads(stage.inputs.size());
    ir::for_each_statement(program.body, [&](const ir::Statement& statement, bool in_loop) {
        ++stage.size;
        if (accesses_space(statement, program, ir::Space::buffer)) {
            stage.keeps_opaque = is_always_one(program, statement.operands.back());
            stage.only_compares = is_chosen_by_order(program, statement.operands[1]);
        } else if (accesses_space(statement, program, ir::Space::texture)) {
            std::uint32_t& count = reads[program.arrays[statement.target].slot];
            count = in_loop ? StageInput::many_reads : count + 1;
        } else if (ir::is_loop(statement) && !ir::contains_loop(statement.body)) {
            find_reads_along_rows(program, def_use, statement, stage);
        }
    });
    for (const ir::Array& array : program.arrays) {
        stage.size += array.space == ir::Space::local ? array.length : 0;
    }
    for (std::size_t i = 0; i < stage.inputs.size(); ++i) {
        // An input of which only alpha is read shows no reads at all.
        stage.inputs[i].reads = reads[i] == 0 ? StageInput::many_reads : reads[i];
    }
}

bool only_moves_pixels(const Stage& stage) {
    if (stage.inputs.size() != 1 || stage.inputs[0].reads != 1) {
        return false;
    }
    const ir::Program program = stage.code.unpack_program();
    std::vector<ir::Values> reads;
    std::span<const ir::Value> result;
    ir::for_each_statement(program.body, [&](const ir::Statement& statement, bool /*in_loop*/) {
        if (accesses_space(statement, program, ir::Space::texture)) {
            reads.push_back(statement.results);
        } else if (accesses_space(statement, program, ir::Space::buffer)) {
            result = std::span(statement.operands).subspan(1);
        }
    });
    return reads.size() == 1 && std::ranges::equal(reads[0], result);
}

}  // namespace polyglaze::compiler
