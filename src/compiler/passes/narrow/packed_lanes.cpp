#include "compiler/passes/narrow/packed_lanes.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "compiler/ir/def_use.hpp"
#include "compiler/passes/narrow/byte_origins.hpp"
#include "compiler/passes/narrow/code_flow.hpp"

// A sample lies in the highest bits of its lane. The bits below it may be anything, since they only
// decide between equal samples. So a pixel's word holds two of its channels as it is, and the other
// two after one shift.

namespace polyglaze::ir {
namespace packed_lanes {
namespace {

using Kind = Statement::Kind;

/// Statements on narrow integers that each pass on one of their sources, and that feed each other.
/// There is usually one for each channel.
struct Network {
    /// In program order, without anything nested in them.
    Statements steps;
    std::vector<std::size_t> positions;  ///< Of the steps, in the order of `Emitter::rewrite_each`.

    /// Equal for two networks if they take the same steps, each in the same basic block.
    std::vector<std::size_t> shape;

    /// The first source that comes from outside, and is no constant.
    std::optional<Value> first_input;

    /// The earliest position after each step at which another statement reads its result.
    std::vector<std::size_t> first_reads;
};

class NetworkFinder {
public:
    explicit NetworkFinder(const Program& program)
        : program_(program),
          def_use_(program),
          sets_(program.values.size()),
          is_member_(program.values.size()) {
        for_each_statement(program.body, [this](const Statement& statement, bool) {
            if (is_step(statement)) {
                is_member_[statement.results[0]] = true;
            }
        });
        for_each_statement(program.body, [this](const Statement& next, bool) { connect(next); });
        collect(program.body);
    }

    /// The networks that have a minimum or a maximum, in the order in which they start.
    std::vector<Network> take() {
        std::erase_if(networks_, [](const Network& network) {
            return std::ranges::none_of(network.steps, [](const Statement& step) {
                return step.op == Op::umin || step.op == Op::umax;
            });
        });
        return std::move(networks_);
    }

private:
    bool is_step(const Statement& statement) const {
        if (statement.kind != Kind::compute) {
            return false;
        }
        const Scalar type = program_.values[statement.results[0]].type;
        const bool selects =
            statement.op == Op::select && !def_use_.is_variable(statement.operands[0]);
        return (type == Scalar::i8 || type == Scalar::i16) &&
               (statement.op == Op::umin || statement.op == Op::umax || selects ||
                is_copy(statement));
    }

    void connect(const Statement& statement) {
        if (!is_step(statement)) {
            return;
        }
        for (const std::size_t source : sources_of(statement)) {
            if (is_member_[source]) {
                sets_.union_set(std::size_t{statement.results[0]}, source);
            }
        }
    }

    Network& network_of(Value member) {
        const auto [entry, is_new] =
            indices_.try_emplace(sets_.find_set(std::size_t{member}), networks_.size());
        return is_new ? networks_.emplace_back() : networks_[entry->second];
    }

    void collect(const Statements& statements) {
        ++basic_block_;
        for (const Statement& statement : statements) {
            if (statement.kind != Kind::compute && !is_access(statement)) {
                collect(statement.body);
                collect(statement.otherwise);
                ++basic_block_;
            }
            ++position_;
            if (is_step(statement)) {
                add_step(statement);
                continue;
            }
            for (const Value operand : statement.operands) {
                if (const auto step = latest_steps_.find(operand); step != latest_steps_.end()) {
                    std::size_t& read = network_of(operand).first_reads[step->second];
                    read = std::min(read, position_);
                }
            }
        }
    }

    void add_step(const Statement& step) {
        const Value result = step.results[0];
        Network& network = network_of(result);
        // A member is known by the place where it first occurs, and all that comes from outside by
        // 0.
        const auto number_of = [&](Value value) -> std::size_t {
            return is_member_[value]
                       ? numbers_.try_emplace(value, network.shape.size()).first->second
                       : 0;
        };
        network.shape.push_back(basic_block_);
        network.shape.push_back(static_cast<std::size_t>(step.op));
        network.shape.push_back(step.op == Op::select ? step.operands[0] : 0);
        for (const Value source : sources_of(step)) {
            network.shape.push_back(number_of(source));
            if (!network.first_input && !is_member_[source] && !program_.values[source].constant) {
                network.first_input = source;
            }
        }
        network.shape.push_back(number_of(result));
        latest_steps_[result] = network.steps.size();
        network.steps.push_back(step);
        network.positions.push_back(position_);
        network.first_reads.push_back(std::numeric_limits<std::size_t>::max());
    }

    const Program& program_;
    DefUse def_use_;
    boost::disjoint_sets_with_storage<> sets_;
    std::vector<bool> is_member_;
    std::vector<Network> networks_;
    std::map<std::size_t, std::size_t> indices_;  // Of the networks, by the root of their set.
    std::map<Value, std::size_t> numbers_;
    std::map<Value, std::size_t>
        latest_steps_;  // In its network, the last that has set each value.
    std::size_t position_ = 0;
    std::size_t basic_block_ = 0;
};

/// Two steps become one at the place of the later, so nothing before that may need either result.
bool can_share_words(const Network& a, const Network& b) {
    if (a.shape != b.shape) {
        return false;
    }
    for (std::size_t step = 0; step < a.steps.size(); ++step) {
        if (std::min(a.first_reads[step], b.first_reads[step]) <
            std::max(a.positions[step], b.positions[step])) {
            return false;
        }
    }
    return true;
}

class LanePacker {
public:
    LanePacker(Program& program, const Features& features)
        : features_(features),
          networks_(NetworkFinder(program).take()),
          origins_(program),
          emit_(program) {}

    void pack() {
        std::set<const Network*> placed;
        for (const Network& network : networks_) {
            if (placed.insert(&network).second) {
                const Network* partner = partner_for(network, placed);
                placed.insert(partner);
                place(partner != nullptr ? Lanes{&network, partner} : Lanes{&network});
            }
        }
        if (!networks_.empty()) {
            emit_.rewrite_each([this](Statement statement) { add(std::move(statement)); });
        }
    }

private:
    /// The networks that share words, from the lowest lane.
    using Lanes = std::vector<const Network*>;

    /// Where a network keeps a value.
    struct Home {
        Value word = 0;
        unsigned first_byte = 0;
    };

    /// The same step of all the lanes.
    struct PackedStep {
        Lanes lanes;
        std::size_t index = 0;
    };

    /// The best partner has its inputs half a word further on.
    const Network* partner_for(const Network& network,
                               const std::set<const Network*>& placed) const {
        if (!features_.has_pair_operations) {
            return nullptr;
        }
        const Network* found = nullptr;
        ByteOrigin wanted = first_input_of(network);
        wanted.byte += 2;
        for (const Network& other : networks_) {
            const bool is_better = found == nullptr || first_input_of(other) == wanted;
            if (is_better && !placed.contains(&other) && can_share_words(network, other)) {
                found = &other;
            }
        }
        return found;
    }

    ByteOrigin first_input_of(const Network& network) const {
        return network.first_input ? origins_.of(*network.first_input)[0] : ByteOrigin{};
    }

    /// A network that is alone, and whose inputs are not parts of words, keeps them in the low
    /// bits.
    unsigned first_byte_of(const Lanes& lanes, std::size_t lane) const {
        const std::optional<Value> input = first_input_of(*lanes[lane]).source;
        if (lanes.size() == 1 && (!input || emit_.type(*input) != Scalar::i32)) {
            return 0;
        }
        const std::uint64_t size = size_of(emit_.type(lanes[lane]->steps[0].results[0]));
        return static_cast<unsigned>((lane + 1) * 4 / lanes.size() - size);
    }

    void place(const Lanes& lanes) {
        for (std::size_t index = 0; index < lanes[0]->steps.size(); ++index) {
            const Value word = emit_.variable(Scalar::i32);
            std::size_t latest = 0;
            for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
                homes_.try_emplace(lanes[lane]->steps[index].results[0],
                                   Home{word, first_byte_of(lanes, lane)});
                latest = std::max(latest, lanes[lane]->positions[index]);
            }
            steps_[latest] = {lanes, index};
        }
    }

    void add(Statement statement) {
        if (const auto step = steps_.find(++position_); step != steps_.end()) {
            add_packed(step->second);
        } else if (statement.results.empty() || !homes_.contains(statement.results[0])) {
            for (Value& operand : statement.operands) {
                operand = homes_.contains(operand) ? extracted(operand) : operand;
            }
            emit_.append(std::move(statement));
        }
    }

    Value extracted(Value member) {
        const Home& home = homes_.at(member);
        const Value low =
            emit_.compute(Op::shift_right_logical, {home.word, emit_.integer(8 * home.first_byte)});
        return emit_.convert(Op::convert_unsigned, emit_.type(member), {low});
    }

    void add_packed(const PackedStep& packed) {
        const Statement& step = packed.lanes[0]->steps[packed.index];
        Values operands = step.operands;
        for (std::size_t i = step.op == Op::select ? 1 : 0; i < operands.size(); ++i) {
            const auto home = homes_.find(operands[i]);
            operands[i] = home != homes_.end() ? home->second.word : packed_input(packed, i);
        }
        Op op = step.op;
        if (packed.lanes.size() == 2 && (op == Op::umin || op == Op::umax)) {
            op = op == Op::umin ? Op::pair_umin : Op::pair_umax;
        }
        emit_.set(homes_.at(step.results[0]).word, op, std::move(operands));
    }

    Value packed_input(const PackedStep& packed, std::size_t operand) {
        WantedBytes wanted;
        for (std::size_t lane = 0; lane < packed.lanes.size(); ++lane) {
            const Value input = packed.lanes[lane]->steps[packed.index].operands[operand];
            const unsigned first = first_byte_of(packed.lanes, lane);
            const std::size_t end = (lane + 1) * 4 / packed.lanes.size();
            const WordBytes bytes = origins_.of(input);
            std::copy_n(bytes.begin(), end - first, wanted.begin() + first);
        }
        for (std::optional<ByteOrigin>& origin : wanted) {
            if (origin && origin->source && homes_.contains(*origin->source)) {
                const Home& home = homes_.at(*origin->source);
                origin = {home.word, home.first_byte + origin->byte};
            }
        }
        return assemble_word(emit_, wanted, features_.has_byte_permutation);
    }

    const Features& features_;
    std::vector<Network> networks_;
    ByteOrigins origins_;
    Emitter emit_;
    std::map<Value, Home> homes_;
    std::map<std::size_t, PackedStep> steps_;  // By position.
    std::size_t position_ = 0;
};

}  // namespace
}  // namespace packed_lanes

void pack_lanes(Program& program, const Features& features) {
    packed_lanes::LanePacker(program, features).pack();
}

}  // namespace polyglaze::ir
