#pragma once

#include <cstdint>

#include "compiler/dsl/lane_mask.hpp"
#include "compiler/ir/subgroups.hpp"

namespace polyglaze::ir {

/// Subgroup operations on numbers of any type, as formulas over the primitives that one device has.
class Subgroup {
public:
    Subgroup(Builder& builder, const SubgroupFeatures& features)
        : builder_(builder), features_(features) {}

    std::uint32_t size() const { return features_.size; }

    /// One of the primitives that take nothing and give a number, such as `lane`.
    Number query(SubgroupOp op) const;
    Number lane() const { return query(SubgroupOp::lane); }

    LaneMask lanes_below(Number end) const { return LaneMask::below(end, size()); }
    LaneMask all_lanes() const { return lanes_below(integer(builder_, size())); }
    LaneMask active_lanes() const;
    LaneMask ballot(Number condition) const;

    /// The value that another lane has. `source` counts modulo the subgroup's size.
    Number shuffle(Number value, Number source) const;

    /// A reduction or a scan, as `how` says, within each *cluster* of that many neighboring lanes.
    /// Only a reduction may have clusters smaller than the subgroup.
    Number combine(SubgroupOp how, Op op, Number value, std::uint32_t cluster) const;

    void barrier() const { builder_.append(subgroup_statement(SubgroupOp::barrier, {}, {})); }

private:
    /// The arguments of `combine`, without the value.
    struct Combination {
        SubgroupOp how;
        Op op;
        std::uint32_t cluster;
    };

    Number primitive(SubgroupOp op, Scalar type, const Numbers& operands,
                     Op combination = Op::copy) const;
    Number combine_wide(const Combination& combination, Number value) const;
    Number combine_all_lanes(const Combination& combination, Number value) const;
    Number combine_some_lanes(const Combination& combination, Number value,
                              const LaneMask& active) const;

    Builder& builder_;
    SubgroupFeatures features_;
};

}  // namespace polyglaze::ir
