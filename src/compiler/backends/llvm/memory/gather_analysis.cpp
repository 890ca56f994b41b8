#include "compiler/backends/llvm/memory/gather_analysis.hpp"

#include <algorithm>
#include <ranges>

namespace polyglaze::compiler::llvm {
namespace {

/// Loading the gaps between runs pays while they are no longer than the runs.
constexpr std::size_t max_spacing_in_runs = 2;

bool is_set_in(const ir::Statements& statements, ir::Value value) {
    bool is_set = false;
    ir::for_each_statement(statements, [&](const ir::Statement& statement, bool) {
        is_set |= std::ranges::count(statement.results, value) > 0;
    });
    return is_set;
}

}  // namespace

bool has_vector_index(const ir::Program& program, const ir::Statement& access) {
    return program.values[access.operands[0]].is_vector();
}

bool falls_back(const ir::Program& program, const ir::Statement& branch) {
    const auto ends_with = [&](const ir::Statements& side, bool vector_index) {
        return !side.empty() && is_access(side.back()) &&
               has_vector_index(program, side.back()) == vector_index;
    };
    return ends_with(branch.body, false) && ends_with(branch.otherwise, true);
}

GatherAnalysis::GatherAnalysis(const ir::Program& program, const Layout& layout)
    : program_(program), layout_(layout) {
    ir::for_each_statement(program.body, [&](const ir::Statement& statement, bool) {
        if (is_access(statement) && !is_load(statement) &&
            program.arrays[statement.target].space == ir::Space::buffer) {
            written_slots_.insert(program.arrays[statement.target].slot);
        }
        note_spacing(statement);
    });
}

void GatherAnalysis::note_spacing(const ir::Statement& statement) {
    if (statement.kind != ir::Statement::Kind::compute ||
        layout_.storage(statement.results[0]) != Storage::ssa) {
        return;
    }
    if (statement.op == ir::Op::lane_numbers) {
        spacings_[statement.results[0]] = 1;
    } else if (statement.op == ir::Op::imul && spacings_.contains(statement.operands[0])) {
        if (const std::optional<ir::Bits> factor =
                program_.values[statement.operands[1]].constant) {
            spacings_[statement.results[0]] = spacings_.at(statement.operands[0]) * *factor;
        }
    }
}

std::optional<std::uint32_t> GatherAnalysis::spacing_of(const ir::Statement& gather) const {
    const auto found = spacings_.find(gather.operands[0]);
    const std::size_t run = gather.results.size();
    const bool is_dense = found != spacings_.end() && found->second >= run &&
                          found->second <= max_spacing_in_runs * run;
    if (!is_dense || pattern(gather) != GatherPattern::close) {
        return std::nullopt;
    }
    return static_cast<std::uint32_t>(found->second);
}

const ir::Statement* GatherAnalysis::first_sharing_with(const ir::Statement& gather) const {
    const auto found = first_sharers_.find(&gather);
    return found == first_sharers_.end() ? nullptr : found->second;
}

std::uint32_t GatherAnalysis::words_shared_by(const ir::Statement& first) const {
    const auto sharers = std::ranges::count(first_sharers_ | std::views::values, &first);
    // Up to four gathers are taken for a bilinear sample, and more for a cubic one.
    const std::size_t pixels_in_row = sharers <= 4 ? 2 : 4;
    return pixels_in_row * run_bytes(first) <= 4 ? 1 : 2;
}

std::uint64_t GatherAnalysis::run_bytes(const ir::Statement& gather) const {
    return gather.results.size() * ir::size_of(program_.arrays[gather.target].type);
}

std::vector<const ir::Statement*> GatherAnalysis::shared_within(const ir::Statement& loop) const {
    std::vector<const ir::Statement*> gathers;
    for (auto [entry, end] = in_loops_.equal_range(&loop); entry != end; ++entry) {
        gathers.push_back(entry->second);
    }
    return gathers;
}

std::optional<GatherAnalysis::Stride> GatherAnalysis::stride_to_prefetch(
    const ir::Statement& gather) const {
    if (!prefetching_.contains(&gather)) {
        return std::nullopt;
    }
    return strides_.at(gather.operands[0]);
}

void GatherAnalysis::visit(std::span<const ir::Statement> statements, const ir::Statement* loop,
                           bool is_rare) {
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<const ir::Statement*>> sharable;
    std::set<std::uint32_t> prefetched;
    for (const ir::Statement& statement : statements) {
        if (statement.kind == ir::Statement::Kind::compute) {
            note_strides(statement);
        } else if (is_load(statement) && has_vector_index(program_, statement)) {
            patterns_[&statement] = is_rare ? GatherPattern::rare : guess_pattern(statement);
            if (!is_rare && program_.arrays[statement.target].space == ir::Space::buffer &&
                strides_.contains(statement.operands[0]) &&
                prefetched.insert(statement.target).second) {
                prefetching_.insert(&statement);
            }
            if (can_share(statement)) {
                sharable[{statement.target, lanes_of(program_, statement)}].push_back(&statement);
            }
        }
        visit(statement.body, is_loop(statement) ? &statement : loop, is_rare);
        visit(statement.otherwise, loop, is_rare || falls_back(program_, statement));
    }
    for (const auto& [key, gathers] : sharable) {
        share(gathers, loop);
    }
}

void GatherAnalysis::note_strides(const ir::Statement& computation) {
    const ir::Op op = computation.op;
    const ir::Value result = computation.results[0];
    if ((op != ir::Op::iadd && op != ir::Op::imul) || !program_.values[result].is_vector() ||
        layout_.storage(result) != Storage::ssa) {
        return;
    }
    for (const std::size_t side : {0, 1}) {
        const ir::Value operand = computation.operands[side];
        const ir::ValueInfo& other = program_.values[computation.operands[1 - side]];
        const auto known = strides_.find(operand);
        if (known != strides_.end() && (op == ir::Op::iadd || other.constant)) {
            const ir::Bits factor = op == ir::Op::iadd ? 1 : *other.constant;
            strides_[result] = {known->second.value,
                                static_cast<std::int32_t>(known->second.factor * factor)};
        } else if (op == ir::Op::imul && !other.is_vector() && !other.constant) {
            strides_[result] = {computation.operands[1 - side]};
        }
    }
}

/// An array of a fixed length is taken for a table.
GatherPattern GatherAnalysis::guess_pattern(const ir::Statement& gather) const {
    const bool is_table = program_.arrays[gather.target].length > 0;
    return is_table || strides_.contains(gather.operands[0]) ? GatherPattern::scattered
                                                             : GatherPattern::close;
}

bool GatherAnalysis::can_share(const ir::Statement& gather) const {
    const ir::Array& array = program_.arrays[gather.target];
    return pattern(gather) == GatherPattern::scattered && array.space == ir::Space::buffer &&
           array.sharing == ir::Sharing::none && !written_slots_.contains(array.slot) &&
           run_bytes(gather) <= 4;
}

void GatherAnalysis::share(const std::vector<const ir::Statement*>& gathers,
                           const ir::Statement* loop) {
    const ir::Statement* first = gathers.front();
    if (gathers.size() > 1) {
        for (const ir::Statement* gather : gathers) {
            first_sharers_[gather] = first;
        }
    } else if (loop != nullptr && !is_set_in(loop->body, first->operands[0])) {
        first_sharers_[first] = first;
        in_loops_.emplace(loop, first);
        prefetching_.erase(first);  // It walks along its rows.
    }
}

}  // namespace polyglaze::compiler::llvm
