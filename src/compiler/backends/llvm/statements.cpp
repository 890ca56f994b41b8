#include "compiler/backends/llvm/statements.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "compiler/backends/llvm/arithmetic.hpp"
#include "compiler/backends/llvm/memory/accesses.hpp"

namespace polyglaze::compiler::llvm {
namespace {

using ir::Statement;
using Kind = Statement::Kind;

/// An interruptible program looks at its flag before each loop that lies within at most so many.
constexpr int max_depth_of_interruption = 2;

}  // namespace

Type StatementWriter::type_of(ir::Value value) const {
    return {program_.values[value].type, program_.values[value].lanes};
}

/// Without mask registers, LLVM would pack a mask into narrow lanes at each phi.
Variable StatementWriter::place_of(ir::Value value) {
    const ir::ValueInfo& info = program_.values[value];
    if (layout_.storage(value) == Storage::frame) {
        return {stored_type(info), out_.offset(invocation_.frame, layout_.frame_offset(value))};
    }
    if (!variables_.contains(value)) {
        const bool is_kept_wide = info.is_vector() && !out_.has(hal::InstructionSet::avx512);
        const Variable added = out_.variable(is_kept_wide ? stored_type(info) : type_of(value));
        variables_.emplace(value, added);
        if (info.is_vector()) {  // Inactive lanes may be read before they are set.
            out_.in_entry([&] { out_.set(added, constant_bits(added.type, 0)); });
        }
    }
    return variables_.at(value);
}

Operand StatementWriter::get(ir::Value value) {
    if (const std::optional<ir::Bits> bits = program_.values[value].constant) {
        return constant_bits(type_of(value), *bits);
    }
    if (layout_.storage(value) == Storage::ssa) {
        return operands_.at(value);
    }
    return read(place_of(value), value);
}

Operand StatementWriter::read(const Variable& place, ir::Value value) {
    Operand stored = out_.get(place);
    return stored.type == type_of(value) ? stored : out_.compare("slt", stored, 0);
}

Operands StatementWriter::get(std::span<const ir::Value> values) {
    Operands operands;
    for (const ir::Value value : values) {
        operands.push_back(get(value));
    }
    return operands;
}

void StatementWriter::set(ir::Value value, const Operand& operand) {
    if (layout_.storage(value) == Storage::ssa) {
        operands_.insert_or_assign(value, out_.broadcast(operand, type_of(value).lanes));
        return;
    }
    const Variable place = place_of(value);
    out_.set(place, out_.cast("sext", operand, place.type.scalar));
}

void StatementWriter::save(const ir::Values& values, const Pointer& memory) {
    std::uint64_t offset = 0;
    for (const ir::Value value : values) {
        const Type type = stored_type(program_.values[value]);
        out_.store(out_.cast("sext", get(value), type.scalar), out_.offset(memory, offset));
        offset += bytes_to_pass({value});
    }
}

void StatementWriter::restore(const ir::Values& values, const Pointer& memory) {
    std::uint64_t offset = 0;
    for (const ir::Value value : values) {
        set(value, read({stored_type(program_.values[value]), out_.offset(memory, offset)}, value));
        offset += bytes_to_pass({value});
    }
}

/// Each value is aligned for the largest scalar.
std::uint64_t StatementWriter::bytes_to_pass(const ir::Values& values) const {
    std::uint64_t bytes = 0;
    for (const ir::Value value : values) {
        bytes += std::max<std::uint64_t>(stored_type(program_.values[value]).bytes(), 8);
    }
    return bytes;
}

void StatementWriter::write_part(std::span<const Statement> statements) {
    gathers_.add(statements);
    write(statements);
}

void StatementWriter::write(std::span<const Statement> statements) {
    for (std::span rest = statements; !rest.empty(); rest = rest.subspan(1)) {
        if (!written_early_.contains(&rest.front())) {
            write_first(rest);
        }
    }
}

void StatementWriter::write_first(std::span<const Statement> rest) {
    const Statement& statement = rest.front();
    switch (statement.kind) {
        case Kind::compute: return write_computation(statement);
        case Kind::load:
        case Kind::vector_load:
            return has_vector_index(program_, statement) ? write_gathers(rest)
                                                         : write_load(statement);
        case Kind::store:
        case Kind::vector_store: return write_store(statement);
        case Kind::atomic: {
            const ArrayMemory memory = arrays_.memory_of(statement.target, invocation_.frame);
            const Pointer word = address(memory, statement.operands[0], 1);
            const Operands operands = get(std::span(statement.operands).subspan(1));
            return set(statement.results[0],
                       write_atomic(out_, memory, word, statement.op, operands));
        }
        case Kind::barrier: return invocation_.wait ? invocation_.wait() : void();
        case Kind::fence: return statement.target != 0 ? out_.line("fence acq_rel") : void();
        case Kind::branch: return write_branch(statement);
        case Kind::block:
            labels_[statement.target] = out_.new_label();
            write(statement.body);
            return out_.start(labels_[statement.target]);
        case Kind::loop: return write_loop(statement);
        case Kind::jump: return out_.jump(labels_.at(statement.target));
        case Kind::subgroup:
        case Kind::parallel_loop: break;
    }
    base::fail(ErrorCode::internal, "a statement that needs vectorizing has reached the back end");
}

void StatementWriter::write_computation(const Statement& statement) {
    const ir::Value result = statement.results[0];
    const Operands operands = get(statement.operands);
    set(result, compute(out_, statement.op, type_of(result), operands));
    if (statement.op == ir::Op::iadd && operands[1].constant && type_of(result) == Type{} &&
        layout_.storage(result) == Storage::ssa) {
        sums_[result] = {operands[0], ir::signed_of(Scalar::i32, *operands[1].constant)};
    }
}

/// A branch that has only an `otherwise` leaves a loop or fills a table, and seldom does.
void StatementWriter::write_branch(const Statement& branch) {
    const bool is_usual = falls_back(program_, branch) || branch.body.empty();
    out_.if_else(
        get(branch.operands[0]), [&] { write(branch.body); }, [&] { write(branch.otherwise); },
        is_usual ? Expect::mostly_true : Expect::nothing);
}

void StatementWriter::return_if_interrupted() {
    if (!program_.is_interruptible) {
        return;
    }
    const Label goes_on = out_.new_label();
    const Label stops = out_.new_label();
    const Operand flag = out_.load({Scalar::i8}, interrupted_flag, true);
    out_.branch(out_.compare("eq", flag, 0), goes_on, stops, Expect::mostly_true);
    out_.start(stops);
    out_.return_nothing();
    out_.start(goes_on);
}

void StatementWriter::write_loop(const Statement& loop) {
    if (loop_depth_ <= max_depth_of_interruption) {
        return_if_interrupted();
    }
    for (const Statement* gather : gathers_.shared_within(loop)) {
        recent_fetches_.emplace(gather,
                                RecentFetch::empty(out_, lanes_of(program_, *gather), 2, true));
    }
    const Label head = labels_[loop.target] = out_.new_label();
    out_.start(head);
    ++loop_depth_;
    write(loop.body);
    --loop_depth_;
    out_.jump(head);
}

/// `index` counts units of that many elements. Outside buffers an index is far from wrapping, so a
/// small constant term can go into the address, and neighboring accesses share a register.
Pointer StatementWriter::address(const ArrayMemory& memory, ir::Value index, std::uint32_t unit) {
    const auto element = [&](const Pointer& base, const Operand& count) {
        return out_.offset(base, memory.element,
                           unit == 1 ? count : out_.binary("mul", count, unit));
    };
    if (memory.bytes) {
        return element(memory.start, out_.resize(get(index), Scalar::i64));
    }
    const auto sum = sums_.find(index);
    if (sum == sums_.end() || std::abs(sum->second.constant) > (1 << 20)) {
        return element(memory.start, out_.cast("sext", get(index), Scalar::i64));
    }
    return element(element(memory.start, out_.cast("sext", sum->second.base, Scalar::i64)),
                   int64(sum->second.constant));
}

void StatementWriter::set_loaded(std::span<const ir::Value> results, const Operands& members) {
    for (std::size_t i = 0; i < results.size(); ++i) {
        const Scalar type = type_of(results[i]).scalar;
        set(results[i], type == Scalar::boolean ? out_.compare("ne", members[i], 0)
                                                : out_.resize(members[i], type));
    }
}

void StatementWriter::write_load(const Statement& load) {
    const ir::Space space = program_.arrays[load.target].space;
    if (space == ir::Space::group_id || space == ir::Space::invocation_id) {
        write_id(load,
                 space == ir::Space::group_id ? invocation_.group_id : invocation_.invocation_id);
        return;
    }
    const ArrayMemory memory = arrays_.memory_of(load.target, invocation_.frame);
    const auto run_length = static_cast<std::uint32_t>(load.results.size());
    const auto sum = sums_.find(load.operands[0]);
    if (sum != sums_.end() && run_length == 1 &&
        can_load_shifted(out_, memory, type_of(load.results[0]), sum->second.constant)) {
        const Pointer center = out_.offset(memory.start, memory.element,
                                           out_.cast("sext", sum->second.base, Scalar::i64));
        set(load.results[0],
            load_shifted(out_, center, type_of(load.results[0]), sum->second.constant));
        return;
    }
    const Pointer first =
        address(memory, load.operands[0], load.kind == Kind::load ? run_length : 1);
    set_loaded(load.results, load_runs(out_, memory, first, run_length, type_of(load.results[0])));
}

void StatementWriter::write_id(const Statement& load, const Operands& id) {
    const Operand axis = get(load.operands[0]);
    if (axis.constant) {
        set(load.results[0], id.at(*axis.constant));
        return;
    }
    const Operand y_or_z = out_.select(out_.compare("eq", axis, 1), id[1], id[2]);
    set(load.results[0], out_.select(out_.compare("eq", axis, 0), id[0], y_or_z));
}

/// Whether a later statement gathers at the same indices, and may be moved up past computations.
bool StatementWriter::can_join(const Statement& gather, const Statement& later) const {
    const auto is_ssa = [this](ir::Value value) { return layout_.storage(value) == Storage::ssa; };
    if (later.kind != gather.kind || later.operands != gather.operands ||
        later.results.size() != gather.results.size()) {
        return false;
    }
    const ir::Array& first = program_.arrays[gather.target];
    const ir::Array& second = program_.arrays[later.target];
    return first.is_dynamic() && second.is_dynamic() && first.type == second.type &&
           std::ranges::all_of(later.results, is_ssa) &&
           std::ranges::all_of(later.operands, is_ssa);
}

const RecentFetch* StatementWriter::recent_fetch_for(const Statement& gather) {
    const Statement* first = gathers_.first_sharing_with(gather);
    if (first == nullptr) {
        return nullptr;
    }
    if (!recent_fetches_.contains(first)) {
        const std::uint32_t words = gathers_.words_shared_by(*first);
        recent_fetches_.emplace(first,
                                RecentFetch::empty(out_, lanes_of(program_, gather), words, false));
    }
    return &recent_fetches_.at(first);
}

/// Gathers from the arrays of an image's channels share their tests and loops.
void StatementWriter::write_gathers(std::span<const Statement> rest) {
    const Statement& first = rest.front();
    Gather gather{.arrays = {arrays_.memory_of(first.target, invocation_.frame)},
                  .indices = get(first.operands[0]),
                  .offset = first.operands.size() > 1 ? get(first.operands[1]) : int32(0),
                  .run_length = static_cast<std::uint32_t>(first.results.size()),
                  .pattern = gathers_.pattern(first),
                  .recent = recent_fetch_for(first)};
    if (const auto spacing = gathers_.spacing_of(first)) {
        set_loaded(first.results,
                   write_spaced_gather(out_, gather, *spacing, type_of(first.results[0])));
        return;
    }
    if (const auto stride = gathers_.stride_to_prefetch(first)) {
        prefetch_rows(out_, gather, out_.binary("mul", get(stride->value), stride->factor));
    }
    ir::Values results = first.results;
    for (const Statement& later : rest.subspan(1)) {
        if (!program_.arrays[first.target].is_dynamic() ||
            (later.kind != Kind::compute && !is_load(later))) {
            break;
        }
        if (can_join(first, later)) {
            gather.arrays.push_back(arrays_.memory_of(later.target, invocation_.frame));
            std::ranges::copy(later.results, std::back_inserter(results));
            written_early_.insert(&later);
        }
    }
    set_loaded(results, write_gather(out_, gather));
}

void StatementWriter::write_store(const Statement& store) {
    const bool is_vector = store.kind == Kind::vector_store;
    const ArrayMemory memory = arrays_.memory_of(store.target, invocation_.frame);
    const Operand mask = is_vector ? get(store.operands[1]) : constant({Scalar::boolean}, 1);
    Operands members = get(std::span(store.operands).subspan(is_vector ? 2 : 1));
    for (Operand& member : members) {
        member = out_.broadcast(member, lanes_of(program_, store));
    }
    if (has_vector_index(program_, store)) {
        scatter_runs(out_, memory, get(store.operands[0]), members, mask);
    } else {
        const Pointer first = address(memory, store.operands[0], is_vector ? 1 : members.size());
        store_runs(out_, memory, first, members, mask);
    }
}

}  // namespace polyglaze::compiler::llvm
