#include "compiler/passes/narrow/packed_lanes.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "compiler/passes/narrow/byte_origins.hpp"
#include "compiler/passes/narrow/code_flow.hpp"
#include "compiler/passes/narrow/selection_networks.hpp"

// A sample lies in the highest bits of its lane. The bits below it may be anything, since they only
// decide between equal samples. So a pixel's word holds two of its channels as it is, and the other
// two after one shift. Where pairs are compared as halves, a byte is a fraction of one instead.

namespace polyglaze::ir {
namespace packed_lanes {
namespace {

using Network = SelectionNetwork;

/// The high byte of the half 1024, and of the 255 that follow it.
constexpr unsigned high_byte_of_half = 0x64;

/// The networks that share words, from the lowest lane.
using Lanes = std::vector<const Network*>;

/// The position at which each step can be taken for all lanes at once. Gives nothing if a result
/// would then come too late.
std::optional<std::vector<std::size_t>> joint_positions(const Lanes& lanes) {
    std::vector<std::size_t> positions;
    for (std::size_t index = 0; index < lanes[0]->steps.size(); ++index) {
        const Network::Step& low = lanes.front()->steps[index];
        const Network::Step& high = lanes.back()->steps[index];
        const auto [earlier, later] = std::minmax(low.position, high.position);
        const std::size_t position =
            std::max(low.can_move_up ? earlier : later, positions.empty() ? 0 : positions.back());
        if (std::min(low.first_read, high.first_read) < position) {
            return std::nullopt;
        }
        positions.push_back(position);
    }
    return positions;
}

bool can_share_words(const Network& a, const Network& b) {
    return a.shape == b.shape && joint_positions({&a, &b});
}

class LanePacker {
public:
    LanePacker(Program& program, const Features& features)
        : features_(features),
          networks_(find_selection_networks(program)),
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
        emit_.rewrite_each([this](Statement statement) { add(std::move(statement)); });
    }

private:
    /// Where a network keeps a value.
    struct Home {
        Value word = 0;
        unsigned first_byte = 0;
    };

    /// The same step of all the lanes.
    struct PackedStep {
        Lanes lanes;
        std::size_t index = 0;

        const Statement& of_lane(std::size_t lane) const {
            return lanes[lane]->steps[index].statement;
        }
    };

    /// The best partner has its inputs half a word further on.
    const Network* partner_for(const Network& network,
                               const std::set<const Network*>& placed) const {
        if (features_.pairs == PairOperations::none ||
            (features_.pairs == PairOperations::halves && network.type != Scalar::i8)) {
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

    bool are_halves(const Lanes& lanes) const {
        return lanes.size() == 2 && features_.pairs == PairOperations::halves;
    }

    /// A network that is alone, and whose inputs are not parts of words, keeps them in the low
    /// bits.
    unsigned first_byte_of(const Lanes& lanes, std::size_t lane) const {
        if (are_halves(lanes)) {
            return static_cast<unsigned>(2 * lane);
        }
        const std::optional<Value> input = first_input_of(*lanes[lane]).source;
        if (lanes.size() == 1 && (!input || emit_.type(*input) != Scalar::i32)) {
            return 0;
        }
        return static_cast<unsigned>((lane + 1) * 4 / lanes.size() - size_of(lanes[lane]->type));
    }

    void place(const Lanes& lanes) {
        const std::vector<std::size_t> positions = joint_positions(lanes).value();
        for (std::size_t index = 0; index < lanes[0]->steps.size(); ++index) {
            const Value word = emit_.variable(Scalar::i32);
            for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
                const Network::Step& step = lanes[lane]->steps[index];
                for (const Value result : step.statement.results) {
                    homes_.try_emplace(result, Home{word, first_byte_of(lanes, lane)});
                }
                replaced_.insert(step.position);
            }
            steps_[positions[index]].push_back({lanes, index});
        }
    }

    void add(Statement statement) {
        if (const auto steps = steps_.find(++position_); steps != steps_.end()) {
            for (const PackedStep& step : steps->second) {
                add_packed(step);
            }
        } else if (!replaced_.contains(position_)) {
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
        Statement step = packed.of_lane(0);
        Values& operands = step.operands;
        for (std::size_t i = operands.size() - sources_of(step).size(); i < operands.size(); ++i) {
            const auto home = homes_.find(operands[i]);
            operands[i] = home != homes_.end() ? home->second.word : packed_input(packed, i);
        }
        for (Value& result : step.results) {
            result = homes_.at(result).word;
        }
        if (is_access(step)) {
            step.target = words_for(step.target);
        } else if (packed.lanes.size() == 2 && (step.op == Op::umin || step.op == Op::umax)) {
            step.op = step.op == Op::umin ? Op::pair_umin : Op::pair_umax;
        }
        emit_.append(std::move(step));
    }

    std::uint32_t words_for(std::uint32_t array) {
        if (!word_arrays_.contains(array)) {
            Array words = emit_.program().arrays[array];
            words.type = Scalar::i32;
            word_arrays_[array] = emit_.add_array(std::move(words));
        }
        return word_arrays_[array];
    }

    Value packed_input(const PackedStep& packed, std::size_t operand) {
        WantedBytes wanted;
        for (std::size_t lane = 0; lane < packed.lanes.size(); ++lane) {
            const unsigned first = first_byte_of(packed.lanes, lane);
            const std::size_t end = (lane + 1) * 4 / packed.lanes.size();
            const WordBytes bytes = origins_.of(packed.of_lane(lane).operands[operand]);
            std::copy_n(bytes.begin(), end - first, wanted.begin() + first);
            if (are_halves(packed.lanes)) {
                wanted.at(first + 1) = ByteOrigin{.byte = high_byte_of_half};
            }
        }
        // The input may be made from the result of a network.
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
    std::map<std::uint32_t, std::uint32_t> word_arrays_;    // By the array of the lowest lane.
    std::map<std::size_t, std::vector<PackedStep>> steps_;  // By position.
    std::set<std::size_t> replaced_;                        // The positions of all lanes' steps.
    std::size_t position_ = 0;
};

}  // namespace
}  // namespace packed_lanes

void pack_lanes(Program& program, const Features& features) {
    packed_lanes::LanePacker(program, features).pack();
}

}  // namespace polyglaze::ir
