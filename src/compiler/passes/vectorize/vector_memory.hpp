#pragma once

#include <map>

#include "compiler/passes/emitter.hpp"

namespace polyglaze::ir {

/// Emits the loads and stores of a vectorized program. Lanes mostly access consecutive elements,
/// but not always, as where an index is clamped at an image's edge. So each access tests for that
/// at run time, and then is either one contiguous vector access, or a gather or a scatter. The
/// driver's compiler drops the tests that cannot fail.
class VectorMemory {
public:
    VectorMemory(Emitter& emit, std::uint32_t lanes) : emit_(emit), lanes_(lanes) {}

    /// Notes how the vector result of a statement changes from lane to lane. The statement must
    /// just have been appended, and no other may set that result.
    void track(const Statement& statement);

    /// The vector 0, 1, 2 and so on.
    Value lane_numbers();

    /// Where each lane's run starts. `index` counts units of `unit` scalars.
    struct Location {
        std::uint32_t array = 0;
        Value index = 0;
        std::uint32_t unit = 1;
    };

    void load(const Location& location, const Values& results);

    /// `mask` holds the active lanes. Without it, all lanes are active.
    void store(const Location& location, const Values& scalars, std::optional<Value> mask);

private:
    /// If `holds` is true at run time, lane k has the value `first + k * stride`. Both `first` and
    /// `holds` are scalars.
    struct Ramp {
        Value first = 0;
        std::uint32_t stride = 0;
        Value holds = 0;
    };

    struct Address {
        Value indices = 0;        ///< For each lane, in scalars.
        Value first = 0;          ///< The first lane's index.
        Value is_contiguous = 0;  ///< Whether the lanes' runs follow each other without gaps.
    };

    std::optional<Ramp> ramp_of(Value value);
    std::optional<Ramp> combine(Op op, const Ramp& a, const Ramp& b);
    std::optional<Ramp> clamp(Op op, const Ramp& ramp, const Ramp& bound);
    Address address_of(const Location& location, std::uint32_t run_length);
    Value compute_tracked(Op op, Value a, Value b);

    Emitter& emit_;
    std::uint32_t lanes_;
    std::map<Value, Ramp> ramps_;
};

}  // namespace polyglaze::ir
