#include "compiler/passes/vectorize/profitability.hpp"

#include <algorithm>

namespace polyglaze::ir {
namespace {

// What each scalar of an access loses, where a statement on vectors gains 1.
constexpr double gather_loss = 16;
constexpr double scatter_loss = 32;
constexpr double shuffle_loss = 4;  // Runs that are contiguous must still be transposed.

constexpr double assumed_iterations = 16;

/// Each branch and each access that differs between lanes becomes a test with two paths. With more
/// of those, LLVM takes many times as long as for the scalar program.
constexpr std::size_t max_lane_tests = 256;

class ProfitEstimate {
public:
    ProfitEstimate(const Program& program, const Uniformity& uniformity)
        : program_(program), uniformity_(uniformity), strides_(program.values.size(), 0) {}

    double profit_of(const Statements& statements) {
        double profit = 0;
        for (const Statement& statement : statements) {
            profit += is_access(statement) ? -loss_of(statement) : gain_of(statement);
            for (const Value result : statement.results) {
                strides_[result] = uniformity_.varies(result) ? stride_of(statement) : 0;
            }
            const bool is_loop = statement.kind == Statement::Kind::loop;
            profit += (is_loop ? assumed_iterations : 1) * profit_of(statement.body);
            profit += profit_of(statement.otherwise);
        }
        return profit;
    }

private:
    /// How much an integer probably grows from one lane to the next. Nothing if it is irregular.
    using Stride = std::optional<Bits>;

    double gain_of(const Statement& statement) const {
        const bool computes = statement.kind == Statement::Kind::compute && !is_copy(statement);
        return computes && uniformity_.varies(statement.results[0]) ? 1 : 0;
    }

    double loss_of(const Statement& access) const {
        const Stride stride = strides_[access.operands[0]];
        const std::size_t run =
            is_load(access) ? access.results.size() : access.operands.size() - 1;
        // The lanes' copies of a local array are interleaved, so there an equal index is
        // contiguous.
        const bool is_local = program_.arrays[access.target].space == Space::local;
        if (stride == 0) {
            return 0;
        }
        if (stride == 1 && !is_local) {
            return run > 1 ? shuffle_loss * static_cast<double>(run) : 0;
        }
        return (is_load(access) ? gather_loss : scatter_loss) * static_cast<double>(run);
    }

    /// It assumes that clamps and other selections leave the operand that varies as it is.
    Stride stride_of(const Statement& statement) const {
        if (is_access(statement)) {
            const bool is_id = program_.arrays[statement.target].space == Space::invocation_id;
            return is_id ? Stride(1) : std::nullopt;
        }
        const Value first = statement.operands[statement.op == Op::select ? 1 : 0];
        const Value last = statement.operands.back();
        const Stride a = strides_[first];
        const Stride b = strides_[last];
        if (!a || !b) {
            return std::nullopt;
        }
        switch (statement.op) {
            case Op::iadd: return truncate(Scalar::i32, *a + *b);
            case Op::isub: return truncate(Scalar::i32, *a - *b);
            case Op::imul: return a == 0 ? scaled(*b, first) : scaled(*a, last);
            case Op::copy: return copied_stride(statement);
            case Op::select:
            case Op::smin:
            case Op::smax:
            case Op::umin:
            case Op::umax: return a != 0 || b != 0 ? Stride(std::max(*a, *b)) : std::nullopt;
            default: return std::nullopt;
        }
    }

    /// A variable that varies although it is set to a uniform value does so because the lanes take
    /// different paths, as with the counter of a loop that they leave at different times.
    Stride copied_stride(const Statement& copy) const {
        return uniformity_.varies(copy.operands[0]) ? strides_[copy.operands[0]] : std::nullopt;
    }

    Stride scaled(Bits stride, Value factor) const {
        const std::optional<Bits> constant = program_.values[factor].constant;
        return constant ? Stride(truncate(Scalar::i32, stride * *constant)) : std::nullopt;
    }

    const Program& program_;
    const Uniformity& uniformity_;
    std::vector<Stride> strides_;  // For a variable, that of its latest assignment.
};

}  // namespace

bool has_too_many_lane_tests(const Statements& statements, const Uniformity& uniformity) {
    // The accesses of a parallel loop are mostly contiguous, so there only the gathers count.
    const bool counts_accesses = uniformity.spans_invocations();
    std::size_t count = counts_accesses ? 0 : resampling_loads(statements, uniformity).size();
    for_each_statement(statements, [&](const Statement& statement, bool) {
        const bool is_tested =
            statement.kind == Statement::Kind::branch || (counts_accesses && is_access(statement));
        count += is_tested && uniformity.varies(statement.operands[0]) ? 1 : 0;
    });
    return count > max_lane_tests;
}

std::vector<const Statement*> resampling_loads(const Statements& statements,
                                               const Uniformity& uniformity) {
    std::set<Value> rounded;
    std::vector<const Statement*> loads;
    for_each_statement(statements, [&](const Statement& statement, bool) {
        const auto is_rounded = [&](Value value) { return rounded.contains(value); };
        if (is_load(statement) && is_rounded(statement.operands[0])) {
            loads.push_back(&statement);
        } else if (statement.kind == Statement::Kind::compute &&
                   uniformity.varies(statement.results[0]) &&
                   (statement.op == Op::to_signed ||
                    std::ranges::any_of(statement.operands, is_rounded))) {
            rounded.insert(statement.results[0]);
        }
    });
    return loads;
}

bool is_worth_vectorizing(const Program& program) {
    const Uniformity uniformity(program);
    return !has_too_many_lane_tests(program.body, uniformity) &&
           ProfitEstimate(program, uniformity).profit_of(program.body) > 0;
}

}  // namespace polyglaze::ir
