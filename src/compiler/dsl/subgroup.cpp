#include "compiler/dsl/subgroup.hpp"

#include <algorithm>

#include "compiler/dsl/math.hpp"
#include "compiler/dsl/statements.hpp"

namespace polyglaze::ir {
namespace {

/// Applies a function of 32 or 64 bits to a number of any type. A signed integer goes into the top
/// bits of a word, so that the least and the greatest word stand for its own least and greatest.
Number apply_widened(Number value, bool is_signed, const std::function<Number(Number)>& function) {
    const Scalar type = value.type();
    if (type == Scalar::boolean) {
        return !function(select(value, integer(value.builder(), 1), 0)).equals(0);
    }
    if (!narrow_types.contains(type)) {
        return function(value);
    }
    const Number wide = resized(value, value.is_real() ? Scalar::f32 : Scalar::i32);
    const unsigned spare = 32 - bit_width(type);
    return resized(is_signed ? function(wide << spare) >> spare : function(wide), type);
}

Number identity_like(Number value, Op op) {
    return {value.builder(),
            value.builder().constant(value.type(), scan_identity(op, value.type()))};
}

}  // namespace

Number Subgroup::primitive(SubgroupOp op, Scalar type, const Numbers& operands,
                           Op combination) const {
    const Value result = builder_.variable(type);
    builder_.append(subgroup_statement(op, {result}, values_of(operands), combination));
    return {builder_, result};
}

Number Subgroup::query(SubgroupOp op) const {
    return primitive(op, Scalar::i32, {});
}

LaneMask Subgroup::active_lanes() const {
    return ballot({builder_, builder_.constant(Scalar::boolean, 1)});
}

LaneMask Subgroup::ballot(Number condition) const {
    Values words(LaneMask::word_count(size()));
    std::ranges::generate(words, [this] { return builder_.variable(Scalar::i32); });
    builder_.append(subgroup_statement(SubgroupOp::ballot, words, {condition.value()}));
    return LaneMask(numbers_of(builder_, words));
}

Number Subgroup::shuffle(Number value, Number source) const {
    const Number from = resized(source, Scalar::i32) & (size() - 1);
    return apply_widened(value, false, [&](Number wide) {
        Numbers words = words_of(wide);
        for (Number& word : words) {
            word = primitive(SubgroupOp::shuffle, Scalar::i32, {word, from});
        }
        return reinterpreted(words, wide.type())[0];
    });
}

Number Subgroup::combine(SubgroupOp how, Op op, Number value, std::uint32_t cluster) const {
    const Combination combination{how, op, std::min(cluster, size())};
    return apply_widened(value, info(op).has(OpInfo::reads_signed),
                         [&](Number wide) { return combine_wide(combination, wide); });
}

Number Subgroup::combine_wide(const Combination& combination, Number value) const {
    if (features_.arithmetic_types.contains(value.type()) && combination.cluster == size()) {
        return primitive(combination.how, value.type(), {value}, combination.op);
    }
    const LaneMask active = active_lanes();
    const Number is_full = all_lanes().without(active).is_empty();
    Variable result(value);
    builder_.append(
        {.kind = Statement::Kind::branch,
         .operands = {is_full.value()},
         .body = builder_.nested([&] { result.set(combine_all_lanes(combination, value)); }),
         .otherwise =
             builder_.nested([&] { result.set(combine_some_lanes(combination, value, active)); })});
    return result.get();
}

/// A butterfly for a reduction, and Hillis and Steele's algorithm for a scan.
Number Subgroup::combine_all_lanes(const Combination& combination, Number value) const {
    const auto [how, op, cluster] = combination;
    const Number self = lane();
    for (std::uint32_t distance = 1; distance < cluster; distance *= 2) {
        if (how == SubgroupOp::reduce) {
            value = value.apply(op, shuffle(value, self ^ distance));
        } else {
            value =
                select(self < distance, value, shuffle(value, self - distance).apply(op, value));
        }
    }
    if (how == SubgroupOp::exclusive_scan) {
        return select(self.equals(0), identity_like(value, op), shuffle(value, self - 1));
    }
    // All lanes must get the same result, though each may have fused its own term with the sum.
    const bool may_differ = how == SubgroupOp::reduce && value.is_real();
    return may_differ ? shuffle(value, self | (cluster - 1)) : value;
}

/// Pointer jumping: each lane links to the nearest active lane below it. In each round it takes in
/// that lane's value and adopts its link, which then reaches twice as far.
Number Subgroup::combine_some_lanes(const Combination& combination, Number value,
                                    const LaneMask& active) const {
    const auto [how, op, cluster] = combination;
    const Number self = lane();
    const Number start = self & -static_cast<int>(cluster);
    const LaneMask members =
        cluster == size() ? active
                          : active & lanes_below(start + cluster).without(lanes_below(start));
    const Number previous = (members & lanes_below(self)).last();
    const auto or_self = [&](Number link) { return select(link < 0, self, link); };
    Number link = previous;
    for (std::uint32_t reach = 1; reach < cluster; reach *= 2) {
        value = select(link < 0, value, shuffle(value, or_self(link)).apply(op, value));
        link = shuffle(link, or_self(link));
    }
    switch (how) {
        case SubgroupOp::reduce: return shuffle(value, members.last());
        case SubgroupOp::inclusive_scan: return value;
        default:
            return select(previous < 0, identity_like(value, op),
                          shuffle(value, or_self(previous)));
    }
}

}  // namespace polyglaze::ir
