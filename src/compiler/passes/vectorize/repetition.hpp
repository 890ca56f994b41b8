#pragma once

#include <map>
#include <set>

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// The analysis behind `memoize`. A *region* is a list of statements that a loop runs many times.
/// A value of the region is *repeated* if it takes the same sequence of values in each of those
/// runs: neither its operands, nor the branches and loops around it, depend on anything that
/// changes from run to run.
///
/// The analysis chooses the repeated values that are worth recording in the first run, and finds
/// the statements that later runs can then skip.
class Repetition {
public:
    /// Which instructions are worth saving.
    enum class Work : std::uint8_t { vector, all };

    /// `changing` holds the values that the loop sets outside the region.
    Repetition(const Program& program, const Statements& region, std::set<Value> changing,
               Work work);

    const std::set<Value>& recorded() const { return recorded_; }

    /// The instructions that are skipped. Those in nested loops count several times.
    std::uint64_t saved_work() const;

    /// Whether it is a statement of the region that computes only repeated values.
    bool is_repeated(const Statement& statement) const { return units_.contains(&statement); }

    bool is_skipped(const Statement& statement) const {
        return is_repeated(statement) && !units_.at(&statement).is_kept;
    }

private:
    /// A statement that computes only repeated values, and is not nested in another such.
    struct Unit {
        std::set<Value> inputs;
        std::size_t position = 0;
        std::size_t loop_depth = 0;
        std::uint64_t cost = 0;
        bool is_kept = false;  ///< Whether every run executes it.
    };

    bool has_changing(const Values& values) const;
    void propagate(const Statements& statements, bool in_changing_control);
    bool computes_only_repeated(const Statement& statement) const;
    std::uint64_t work_in(const Statement& statement) const;
    void find_units(const Statements& statements, std::size_t loop_depth);
    bool is_cheap(Value value) const;
    void provide(Value value);

    const Program& program_;
    Work work_;
    std::set<Value> changing_;
    std::set<std::uint32_t> changing_labels_;  // Those that a changing condition may jump to.
    std::map<const Statement*, Unit> units_;
    std::map<Value, std::vector<Unit*>> definitions_;
    std::set<Value> variables_;  // The repeated values that several statements set.
    Values needed_;              // By the statements that are not repeated.
    std::set<Value> provided_;
    std::set<Value> recorded_;
};

}  // namespace polyglaze::ir
