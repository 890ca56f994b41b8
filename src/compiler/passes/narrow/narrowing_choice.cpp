#include "compiler/passes/narrow/narrowing_choice.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>

#include "compiler/passes/vectorize/profitability.hpp"

namespace polyglaze::ir {
namespace {

/// How much more often a statement is taken to run for each loop around it.
constexpr double assumed_trip_count = 8;

/// What a minimum, a maximum or a selection saves in narrow lanes, in operations on floats.
constexpr double saving_of_narrow_operation = 0.75;

/// What a gather of bytes costs beyond one of floats, since it must shift and pack them.
constexpr double loss_of_narrow_gather = 4;

using Frequencies = std::map<const Statement*, double>;

void estimate_frequencies(const Statements& statements, double frequency, Frequencies& all) {
    for (const Statement& statement : statements) {
        all[&statement] = frequency;
        const double inner = is_loop(statement) ? frequency * assumed_trip_count : frequency;
        estimate_frequencies(statement.body, inner, all);
        estimate_frequencies(statement.otherwise, inner, all);
    }
}

/// Finds which values the program still needs in their own type once carriers pass on codes.
class WideUses {
public:
    WideUses(const Program& program, const Frequencies& frequencies, const CodeFlow& flow,
             CodeFunctions& functions)
        : program_(program),
          frequencies_(frequencies),
          flow_(flow),
          functions_(functions),
          uses_(program.values.size()) {
        for_each_statement(program.body, [this](const Statement& next, bool) { visit(next); });
        // A comparison is narrowed only if that saves a float, so these are decided last.
        while (!comparisons_.empty()) {
            const Statement& comparison = *comparisons_.back();
            comparisons_.pop_back();
            decide_comparison(comparison);
        }
    }

    /// How often the most frequent statement runs that needs the value. 0 if none does.
    double frequency(Value value) const { return uses_[value]; }

    const std::set<Value>& shortened() const { return shortened_; }

private:
    bool is_derived(Value value) const {
        return flow_.of_value(value).state == CodeFlow::Fact::State::derived;
    }

    bool has_short_form(Value value) const {
        const CodeFunctions::Id function = flow_.of_value(value).function;
        return is_derived(value) && !is_real(program_.values[value].type) &&
               functions_.cost(function) > 1 && functions_.short_form(function);
    }

    void visit(const Statement& statement) {
        if (flow_.carries(statement)) {
            if (sources_of(statement).size() < statement.operands.size()) {
                use(statement.operands[0], statement);
            }
        } else if (!statement.results.empty() && is_derived(statement.results[0])) {
            return;  // It counts only once its result is needed.
        } else if (flow_.compares_codes(statement)) {
            comparisons_.push_back(&statement);
        } else {
            use_operands(statement);
        }
    }

    void use_operands(const Statement& statement) {
        for (const Value operand : statement.operands) {
            use(operand, statement);
        }
    }

    void use(Value value, const Statement& user) {
        const bool is_first_use = uses_[value] == 0;
        uses_[value] = std::max(uses_[value], frequencies_.at(&user));
        if (!is_first_use || !is_derived(value)) {
            return;
        }
        const Statement& definition = *flow_.def_use().definition(value);
        if (program_.values[value].type == Scalar::boolean) {
            comparisons_.push_back(&definition);
        } else if (has_short_form(value)) {
            shortened_.insert(value);
        } else {
            use_operands(definition);
        }
    }

    void decide_comparison(const Statement& comparison) {
        const Value result = comparison.results[0];
        const auto is_at_hand = [this](Value operand) {
            return uses_[operand] > 0 || program_.values[operand].constant;
        };
        if (!std::ranges::all_of(comparison.operands, is_at_hand) &&
            (!is_derived(result) || has_short_form(result))) {
            shortened_.insert(result);
        } else {
            use_operands(comparison);
        }
    }

    const Program& program_;
    const Frequencies& frequencies_;
    const CodeFlow& flow_;
    CodeFunctions& functions_;
    std::vector<double> uses_;
    std::vector<const Statement*> comparisons_;
    std::set<Value> shortened_;
};

/// Groups carriers into *regions*, which are narrowed as a whole or not at all, and estimates what
/// each saves. An array is in the region of its loads, so each stage of a pass is judged by itself.
class CarrierRegions {
public:
    CarrierRegions(const Program& program, const Frequencies& frequencies, const CodeFlow& flow,
                   const CodeFunctions& functions, const WideUses& uses)
        : program_(program),
          frequencies_(frequencies),
          flow_(flow),
          functions_(functions),
          uses_(uses),
          sets_(program.values.size() + program.arrays.size()) {
        std::vector<const Statement*> carrying;
        for_each_statement(program.body, [&](const Statement& statement, bool) {
            if (flow.carries(statement)) {
                carrying.push_back(&statement);
                connect(statement);
            }
        });
        for (const Statement* statement : carrying) {
            savings_[region_of(*statement)] += saving_of(*statement);
        }
        for (const Statement* gather : resampling_loads(program.body, Uniformity(program))) {
            if (flow.carries(*gather)) {
                savings_[region_of(*gather)] -= frequencies.at(gather) * loss_of_narrow_gather;
            }
        }
    }

    /// The carriers, and the arrays of carriers, whose regions save less than nothing.
    std::pair<Values, std::vector<std::uint32_t>> unprofitable() {
        const auto loses = [this](std::size_t member) {
            const auto found = savings_.find(sets_.find_set(member));
            return found != savings_.end() && found->second < 0;
        };
        std::pair<Values, std::vector<std::uint32_t>> members;
        for (Value value = 0; value < program_.values.size(); ++value) {
            if (loses(value)) {
                members.first.push_back(value);
            }
        }
        for (std::uint32_t array = 0; array < program_.arrays.size(); ++array) {
            if (loses(program_.values.size() + array)) {
                members.second.push_back(array);
            }
        }
        return members;
    }

private:
    std::size_t region_of(const Statement& statement) {
        return sets_.find_set(is_access(statement) ? program_.values.size() + statement.target
                                                   : std::size_t{statement.results[0]});
    }

    void connect(const Statement& statement) {
        if (is_store(statement)) {
            return;
        }
        for (const std::size_t member :
             is_load(statement) ? std::span(statement.results) : sources_of(statement)) {
            if (flow_.is_carrier(member)) {
                sets_.union_set(region_of(statement), member);
            }
        }
    }

    double cost_of_decoding(Value value) const {
        return static_cast<double>(functions_.cost(flow_.of_value(value).function));
    }

    /// What comes into the region need not be decoded, but what is needed as a float must be.
    double saving_of(const Statement& statement) {
        const double frequency = frequencies_.at(&statement);
        double saving = 0;
        if (statement.kind == Statement::Kind::compute && !is_copy(statement)) {
            saving += frequency * saving_of_narrow_operation;
        }
        for (const Value source : sources_of(statement)) {
            const bool comes_in = flow_.of_value(source).is_function() &&
                                  sets_.find_set(std::size_t{source}) != region_of(statement);
            if (comes_in && uses_.frequency(source) == 0 && counted_.insert(source).second) {
                const Statement* definition = flow_.def_use().definition(source);
                const double made = definition != nullptr ? frequencies_.at(definition) : frequency;
                saving += std::min(frequency, made) * cost_of_decoding(source);
            }
        }
        for (const Value result : statement.results) {
            saving -= std::min(frequency, uses_.frequency(result)) * cost_of_decoding(result);
        }
        return saving;
    }

    const Program& program_;
    const Frequencies& frequencies_;
    const CodeFlow& flow_;
    const CodeFunctions& functions_;
    const WideUses& uses_;
    boost::disjoint_sets_with_storage<> sets_;  // Of the values, and after them the arrays.
    std::map<std::size_t, double> savings_;
    std::set<Value> counted_;
};

}  // namespace

std::set<Value> choose_narrowing(const Program& program, CodeFlow& flow, CodeFunctions& functions) {
    Frequencies frequencies;
    estimate_frequencies(program.body, 1, frequencies);
    while (true) {
        const WideUses uses(program, frequencies, flow, functions);
        const auto [values, arrays] =
            CarrierRegions(program, frequencies, flow, functions, uses).unprofitable();
        if (values.empty() && arrays.empty()) {
            return uses.shortened();
        }
        flow.exclude(values, arrays);
    }
}

}  // namespace polyglaze::ir
