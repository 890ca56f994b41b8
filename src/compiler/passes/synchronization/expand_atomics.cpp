#include "compiler/passes/synchronization/expand_atomics.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "base/fail.hpp"
#include "compiler/passes/emitter.hpp"

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

/// For each array of floating-point numbers that is replaced, its array of integers.
using IntegerArrays = std::map<std::uint32_t, std::uint32_t>;

/// Returns an array with the same memory as integers. A buffer may have such a view already.
std::uint32_t integer_view(Program& program, std::uint32_t index) {
    Array view = program.arrays[index];
    view.type = integer_of_size(size_of(view.type));
    const auto found = std::ranges::find_if(program.arrays, [&](const Array& other) {
        return view.space == Space::buffer && other.space == Space::buffer &&
               other.slot == view.slot && other.type == view.type;
    });
    if (found != program.arrays.end()) {
        return found - program.arrays.begin();
    }
    program.arrays[index] = std::move(view);
    return index;
}

IntegerArrays replace_arrays(Program& program, const Features& features) {
    IntegerArrays replaced;
    for_each_statement(program.body, [&](const Statement& statement, bool) {
        if (statement.kind != Kind::atomic) {
            return;
        }
        const Scalar type = program.values[statement.results[0]].type;
        if (size_of(type) == 8 && !features.has_int64_atomics) {
            base::fail(ErrorCode::unsupported, "the device has no 64-bit atomics");
        }
        const bool is_native = statement.op == Op::add && features.atomic_add_types.contains(type);
        if (is_real(type) && !is_native && !replaced.contains(statement.target)) {
            replaced[statement.target] = integer_view(program, statement.target);
        }
    });
    return replaced;
}

class AtomicExpander {
public:
    AtomicExpander(Program& program, IntegerArrays arrays)
        : emit_(program), arrays_(std::move(arrays)) {}

    void add(Statements statements) {
        for (Statement& statement : statements) {
            if (is_access(statement) && arrays_.contains(statement.target)) {
                statement.target = arrays_.at(statement.target);
                const bool computes = statement.op != Op::copy && statement.op != Op::select;
                computes ? add_swap_loop(statement) : add_access_to_bits(std::move(statement));
                continue;
            }
            emit_.append_rewritten(std::move(statement),
                                   [&](Statements list) { add(std::move(list)); });
        }
    }

private:
    Scalar element_of(const Statement& access) const {
        return emit_.program().arrays[access.target].type;
    }

    /// For a load, a store or an exchange.
    void add_access_to_bits(Statement access) {
        const Scalar element = element_of(access);
        for (Value& operand : std::span(access.operands).subspan(1)) {
            operand = emit_.convert(Op::bitcast, element, {operand});
        }
        const Values results = access.results;
        std::ranges::generate(access.results, [&] { return emit_.variable(element); });
        emit_.append(access);
        for (std::size_t i = 0; i < results.size(); ++i) {
            emit_.set(results[i], Op::bitcast, {access.results[i]});
        }
    }

    /// The first swap guesses that the element is 0, and so also serves as an atomic load. Bits are
    /// compared and not numbers, so that a NaN ends the loop too.
    void add_swap_loop(const Statement& atomic) {
        const Scalar element = element_of(atomic);
        const Value guess = emit_.variable(element);
        const std::uint32_t done = emit_.new_label();
        const auto attempt = [&] {
            const Value expected = emit_.compute(Op::copy, {guess});
            const Value old = emit_.convert(Op::bitcast, emit_.type(atomic.results[0]), {expected});
            const Value updated = emit_.compute(atomic.op, {old, atomic.operands[1]});
            const Value bits = emit_.convert(Op::bitcast, element, {updated});
            const Value found = emit_.variable(element);
            emit_.append({Kind::atomic,
                          Op::select,
                          atomic.target,
                          {found},
                          {atomic.operands[0], bits, expected}});
            emit_.branch(emit_.compute(Op::iequal, {found, expected}),
                         {{.kind = Kind::jump, .target = done}});
            emit_.set(guess, Op::copy, {found});
        };
        emit_.set(guess, Op::copy, {emit_.constant(element, 0)});
        emit_.loop_until(done, attempt);
        emit_.set(atomic.results[0], Op::bitcast, {emit_.compute(Op::copy, {guess})});
    }

    Emitter emit_;
    IntegerArrays arrays_;
};

}  // namespace

void expand_atomics(Program& program, const Features& features) {
    if (IntegerArrays replaced = replace_arrays(program, features); !replaced.empty()) {
        AtomicExpander expander(program, std::move(replaced));
        expander.add(std::exchange(program.body, {}));
    }
}

}  // namespace polyglaze::ir
