#include "compiler/passes/vectorize/lane_counts.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/ir/uniformity.hpp"
#include "compiler/passes/cost.hpp"
#include "compiler/passes/simplify/effects.hpp"
#include "compiler/passes/vectorize/profitability.hpp"
#include "compiler/passes/vectorize/vectorize.hpp"

namespace polyglaze::ir {
namespace {

using Kind = Statement::Kind;

// A body is repeated for more registers only up to these numbers of instructions.
constexpr std::uint64_t max_repeated_across_rows = 1200;
constexpr std::uint64_t max_repeated_with_taps = 500;
constexpr std::uint64_t max_repeated_straight = 200;

constexpr std::uint64_t gather_size = 8;
constexpr std::uint32_t max_registers_per_vector = 4;

/// The local arrays of all lanes should stay in the cache.
constexpr std::uint64_t max_local_bytes_of_lanes = 256 << 10;

class LaneChooser {
public:
    LaneChooser(const Program& program, const Uniformity& uniformity, const Statement& loop,
                const VectorRegisters& registers)
        : program_(program), uniformity_(uniformity), loop_(loop), registers_(registers) {}

    std::uint32_t choose() const {
        if (!has_vector_form(loop_.body, program_) ||
            has_too_many_lane_tests(loop_.body, uniformity_)) {
            return 1;
        }
        const std::uint32_t filling = registers_.words * 4 / std::min(widest_data(), 4U);
        const std::uint64_t bytes = local_bytes();
        std::uint32_t lanes = std::min(filling * registers_per_vector(), max_lanes);
        while (lanes > registers_.words && lanes * bytes > max_local_bytes_of_lanes) {
            lanes /= 2;
        }
        return lanes * bytes <= max_local_bytes_of_lanes ? lanes : 1;
    }

private:
    /// The bytes of the widest varying value that the stored data is computed from. Indices do not
    /// count, since most never become vectors.
    std::uint32_t widest_data() const {
        std::map<Value, Values> sources;
        Values pending;
        for_each_statement(loop_.body, [&](const Statement& statement, bool) {
            const Values& operands = statement.operands;
            if (statement.kind == Kind::store) {
                pending.insert(pending.end(), operands.begin() + 1, operands.end());
            } else if (statement.kind == Kind::compute) {
                std::ranges::copy(operands, std::back_inserter(sources[statement.results[0]]));
            }
        });
        std::uint64_t widest = 0;
        while (!pending.empty()) {
            const Value value = pending.back();
            pending.pop_back();
            if (uniformity_.varies(value)) {
                widest = std::max(widest, size_of(program_.values[value].type));
                std::ranges::copy(std::exchange(sources[value], {}), std::back_inserter(pending));
            }
        }
        return widest > 0 ? widest : 4;
    }

    std::uint64_t local_bytes() const {
        std::uint64_t bytes = 0;
        for (const std::uint32_t index : Effects(loop_).stored) {
            const Array& array = program_.arrays[index];
            bytes += array.space == Space::local ? array.length * size_of(array.type) : 0;
        }
        return bytes;
    }

    /// The most vectors that stay in registers throughout one of the inner loops: those that it
    /// reads, and that are set before it.
    std::size_t vectors_live_in_loops() const {
        std::size_t most = 0;
        std::set<Value> earlier;
        for_each_statement(loop_.body, [&](const Statement& statement, bool) {
            if (is_loop(statement) && !contains_loop(statement.body)) {
                const auto is_live = [&](Value value) { return earlier.contains(value); };
                const std::size_t live = std::ranges::count_if(Effects(statement).read, is_live);
                most = std::max(most, live);
            }
            std::ranges::copy_if(statement.results, std::inserter(earlier, earlier.end()),
                                 [this](Value value) { return uniformity_.varies(value); });
        });
        return most;
    }

    /// Wider vectors would only add idle lanes to a loop that its lanes leave one by one.
    bool has_divergent_loop() const {
        bool is_divergent = false;
        for_each_statement(loop_.body, [&](const Statement& statement, bool in_loop) {
            is_divergent |= in_loop && uniformity_.is_divergent(statement);
        });
        return is_divergent;
    }

    /// Integer sums are taken for indices, which stay scalars.
    std::uint64_t vector_instructions() const {
        std::uint64_t count = 0;
        for_each_statement(loop_.body, [&](const Statement& statement, bool) {
            const bool varies =
                !statement.results.empty() && uniformity_.varies(statement.results[0]);
            const bool is_index = statement.op == Op::iadd &&
                                  program_.values[statement.results[0]].type == Scalar::i32;
            count +=
                (varies && !is_index) || is_store(statement) ? instruction_count(statement) : 0;
        });
        return count;
    }

    /// Whether the lanes seem to read different rows. A product of a varying integer and a uniform
    /// is taken for a row times an image's stride.
    bool has_varying_row() const {
        const auto varies = [this](Value value) { return uniformity_.varies(value); };
        const auto is_uniform = [&](Value value) {
            return !varies(value) && !program_.values[value].constant;
        };
        bool is_found = false;
        for_each_statement(loop_.body, [&](const Statement& statement, bool) {
            is_found |= statement.kind == Kind::compute && statement.op == Op::imul &&
                        std::ranges::any_of(statement.operands, varies) &&
                        std::ranges::any_of(statement.operands, is_uniform);
        });
        return is_found;
    }

    /// The most instructions that the repeated body may have. Gathers across rows, as in warping an
    /// image, get the most, since more registers hide their latency.
    std::uint64_t max_repeated(bool gathers) const {
        if (gathers && has_varying_row()) {
            return max_repeated_across_rows;
        }
        return gathers || contains_loop(loop_.body) ? max_repeated_with_taps
                                                    : max_repeated_straight;
    }

    std::uint32_t registers_per_vector() const {
        if (has_divergent_loop()) {
            return 1;
        }
        const std::vector<const Statement*> gathers = resampling_loads(loop_.body, uniformity_);
        // Scalars that are broadcast take some registers, and each vector needs temporaries.
        const std::size_t available = registers_.count - 4;
        const std::size_t needed = vectors_live_in_loops() + 2;
        const std::uint64_t budget = max_repeated(!gathers.empty());
        const std::uint64_t size = vector_instructions() + gather_size * gathers.size();
        std::uint32_t factor = max_registers_per_vector;
        while (factor > 1 && (factor * needed > available || factor * size > budget)) {
            factor /= 2;
        }
        return factor;
    }

    const Program& program_;
    const Uniformity& uniformity_;
    const Statement& loop_;
    VectorRegisters registers_;
};

void set_lane_counts(Statements& statements, const Program& program, const Uniformity& uniformity,
                     const VectorRegisters& registers) {
    for (Statement& statement : statements) {
        if (statement.kind == Kind::parallel_loop) {
            statement.target =
                registers.words == 1
                    ? 1
                    : LaneChooser(program, uniformity, statement, registers).choose();
        } else {
            set_lane_counts(statement.body, program, uniformity, registers);
            set_lane_counts(statement.otherwise, program, uniformity, registers);
        }
    }
}

}  // namespace

void choose_lane_counts(Program& program, const VectorRegisters& registers) {
    set_lane_counts(program.body, program, Uniformity(program), registers);
}

}  // namespace polyglaze::ir
