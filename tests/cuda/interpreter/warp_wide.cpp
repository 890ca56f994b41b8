// The instructions through which the lanes of a warp exchange data.

#include "numbers.hpp"
#include "warp.hpp"

namespace polyglaze::test::ptx {
namespace {

/// What a shuffle gives for a lane that takes no part.
constexpr Bits unpredictable = 0xdead'beef;

bool contains(Lanes lanes, unsigned lane) {
    return (lanes >> lane & 1) != 0;
}

/// The last operand of an instruction with `.sync`: the lanes that must execute it together.
class Members {
public:
    explicit Members(const Syntax& syntax)
        : mask_(syntax.has("sync") ? std::optional(syntax[syntax.operands.size() - 1])
                                   : std::nullopt) {}

    /// A GPU would wait for members that are elsewhere, and may hang. Here that is a fault.
    Lanes of(Warp& warp, Lanes active, unsigned lane) const {
        if (!mask_) {
            return active;
        }
        const Lanes members = static_cast<Lanes>(warp[*mask_][lane]) & warp.live_lanes();
        if (!contains(members, lane) || (members & ~active) != 0) {
            throw Fault(Fault::Kind::illegal_instruction,
                        "a member mask does not match the lanes that execute the instruction");
        }
        return members;
    }

private:
    std::optional<Register> mask_;
};

enum class Shuffle : std::uint8_t { up, down, butterfly, index };

/// The lane to read from, unless it is out of range. `c` packs a limit and a mask for segments.
std::optional<unsigned> source_lane(Shuffle mode, int lane, int b, int c) {
    const int segment_mask = c >> 8 & 31;
    const int first = lane & segment_mask;
    const int limit = first | (c & 31 & ~segment_mask);
    int source = first | (b & 31 & ~segment_mask);
    switch (mode) {
        case Shuffle::up: source = lane - (b & 31); break;
        case Shuffle::down: source = lane + (b & 31); break;
        case Shuffle::butterfly: source = lane ^ (b & 31); break;
        case Shuffle::index: break;
    }
    const bool is_in_range = mode == Shuffle::up ? source >= limit : source <= limit;
    return is_in_range ? std::optional<unsigned>(source) : std::nullopt;
}

/// The position of the first of the modifiers that the instruction has.
std::size_t choice_among(const Syntax& syntax, std::initializer_list<std::string_view> modes) {
    const auto* found = std::ranges::find_if(modes, [&](auto mode) { return syntax.has(mode); });
    if (found == modes.end()) {
        throw SyntaxError("the instruction's mode is missing");
    }
    return found - modes.begin();
}

Operation decode_shuffle(const Syntax& syntax) {
    const auto mode = static_cast<Shuffle>(choice_among(syntax, {"up", "down", "bfly", "idx"}));
    const std::vector<Register> results = syntax.operand(0).elements;
    const std::array sources{syntax[1], syntax[2], syntax[3]};
    return [=, members = Members(syntax)](Warp& warp, Lanes lanes) {
        const Row values = warp[sources[0]];
        for_each_lane(lanes, [&](unsigned lane) {
            const std::optional<unsigned> source =
                source_lane(mode, static_cast<int>(lane), static_cast<int>(warp[sources[1]][lane]),
                            static_cast<int>(warp[sources[2]][lane]));
            const bool takes_part = contains(members.of(warp, lanes, lane), source.value_or(lane));
            warp[results[0]][lane] = takes_part ? values[source.value_or(lane)] : unpredictable;
            if (results.size() > 1) {
                warp[results[1]][lane] = source ? 1 : 0;
            }
        });
    };
}

Operation decode_vote(const Syntax& syntax) {
    const std::size_t mode = choice_among(syntax, {"ballot", "any", "all", "uni"});
    const Lanes inversion = syntax.operand(1).is_negated ? ~Lanes{0} : 0;
    return [=, result = syntax[0], predicate = syntax[1], members = Members(syntax)](Warp& warp,
                                                                                     Lanes lanes) {
        const Lanes truth = warp.lanes_where(predicate) ^ inversion;
        for_each_lane(lanes, [&](unsigned lane) {
            const Lanes voters = members.of(warp, lanes, lane);
            const Lanes ayes = truth & voters;
            const Bits any = ayes != 0 ? 1 : 0;
            const Bits all = ayes == voters ? 1 : 0;
            warp[result][lane] = std::array<Bits, 4>{ayes, any, all, all | (any ^ 1)}.at(mode);
        });
    };
}

}  // namespace

Operation decode_warp_wide(const Syntax& syntax) {
    if (syntax.name == "shfl") {
        return decode_shuffle(syntax);
    }
    if (syntax.name == "vote") {
        return decode_vote(syntax);
    }
    if (syntax.name == "activemask") {
        return [result = syntax[0]](Warp& warp, Lanes lanes) {
            for_each_lane(lanes, [&](unsigned lane) { warp[result][lane] = lanes; });
        };
    }
    if (syntax.name == "bar" && syntax.has("warp")) {
        return [members = Members(syntax)](Warp& warp, Lanes lanes) {
            for_each_lane(lanes, [&](unsigned lane) { members.of(warp, lanes, lane); });
        };
    }
    return {};
}

}  // namespace polyglaze::test::ptx
