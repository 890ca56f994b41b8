#pragma once

#include <map>

#include "compiler/passes/vectorize/vector_builder.hpp"

namespace polyglaze::ir {

/// The loads and stores of a widened program. Lanes mostly touch neighboring elements, but not
/// where an index is clamped at an image's edge. So each access has a test, one vector access for
/// when it passes, and a gather or a scatter. The driver's compiler drops tests that cannot fail.
class WideMemory {
public:
    explicit WideMemory(const WideBuilder& builder) : builder_(builder) {}

    /// Follows how the wide result of a statement, which has been appended, changes from lane to
    /// lane. Nothing else may set it.
    void trace(const Statement& statement);

    /// `index` is that of the first scalar, in units of `unit` scalars.
    struct Place {
        std::uint32_t array = 0;
        Value index = 0;
        std::uint32_t unit = 1;
    };

    void load(const Place& place, const Values& results);

    /// `mask` has the active lanes, unless all are.
    void store(const Place& place, const Values& scalars, std::optional<Value> mask);

private:
    /// While `holds`, lane k has `first + k * stride`. Scalar code finds both.
    struct Ramp {
        Value first = 0;
        std::uint32_t stride = 0;
        Value holds = 0;
    };

    struct Address {
        Value each = 0;   ///< In scalars.
        Value first = 0;  ///< The first lane's.
        Value is_dense = 0;
    };

    std::optional<Ramp> ramp_of(Value value) const;
    std::optional<Ramp> combined(const Statement& statement, const Ramp& a, const Ramp& b) const;
    std::optional<Ramp> bounded(Op op, const Ramp& ramp, const Ramp& bound) const;
    Address address_of(const Place& place, std::uint32_t count);
    Value apply(Op op, Value a, Value b);

    const WideBuilder& builder_;
    std::map<Value, Ramp> ramps_;
};

}  // namespace polyglaze::ir
