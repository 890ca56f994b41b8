#pragma once

#include <map>
#include <span>

#include "compiler/passes/simplify/linear_form.hpp"

namespace polyglaze::ir {

/// Emits the loads and stores of vectorized code. Lanes mostly access consecutive elements, forward
/// or backward, but not always, as where an index is clamped at an image's edge. Unless the index
/// proves it, an access tests for that at run time, and then is either one contiguous vector
/// access, or a gather or a scatter.
class VectorMemory {
public:
    /// `only_moves` says that the code does little but move elements, as a mirror does. Then even
    /// indices that were computed in floats are worth a test.
    VectorMemory(Emitter& emit, const LinearForms& forms, std::uint32_t lanes, bool only_moves)
        : emit_(emit), forms_(forms), lanes_(lanes), only_moves_(only_moves) {}

    /// The vector that counts up from a scalar.
    Value counting_from(Value first);

    /// Notes that a value, which no other statement sets, counts up from a scalar.
    void track_counter(Value value, Value first);

    /// Notes how the results of a statement, which has just been vectorized, differ between lanes.
    /// `is_only_definition` says that they never hold anything else.
    void track(const Statement& statement, bool is_only_definition);

    /// Where each lane's run starts. `index` counts units of `unit` scalars.
    struct Location {
        std::uint32_t array = 0;
        Value index = 0;
        std::uint32_t unit = 1;
    };

    void load(const Location& location, const Values& results);

    /// The active lanes.
    struct Mask {
        Value lanes = 0;
        Value is_full = 0;  ///< A scalar that is true if all lanes are.
    };

    void store(const Location& location, Values scalars, const Mask& mask);

private:
    /// If the scalar `holds` is true at run time, lane k has the value `first + k * stride`.
    struct Ramp {
        LinearForm first;
        std::uint32_t stride = 0;
        Value holds = 0;
    };

    /// What a vector is computed from, in order of how unlikely it is to be a ramp.
    enum class Origin : std::uint8_t { integers, floats, memory };

    /// If `holds` is true, the lanes' runs are evenly spaced from the index `start` on.
    struct Regular {
        Value holds = 0;
        Value start = 0;
        bool is_reversed = false;    ///< Whether the last lane comes first.
        std::optional<Value> steps;  ///< Each lane's distance from `start`, if there are gaps.
    };

    /// Each lane's index is `indices + offset`, in scalars.
    struct Address {
        Value indices = 0;
        Value offset = 0;
        std::vector<Regular> cases;
    };

    Value lane_numbers();
    LinearForm without_clamps(const LinearForm& form) const;
    Address split(const LinearForm& index);
    bool is_tap_of_row(const Location& location);
    void gather_from_row(const Location& location, const Values& results);
    Value broadcast(Value scalar);
    Origin origin_of(Value value) const;
    Origin origin_of(const LinearForm& form) const;
    std::optional<Ramp> ramp_of(const LinearForm& form);
    std::optional<Ramp> clamped_ramp(const Statement& clamp);
    LinearForm index_of(const Location& location);
    Regular regular_case(const Ramp& ramp, std::uint32_t run_length);
    Value are_clamps_idle(const LinearForm& index);
    Ramp tested_ramp(const Address& address, std::uint32_t stride);
    Address address_of(const Location& location, std::uint32_t run_length);
    void choose_case(std::span<const Regular> cases,
                     const std::function<void(const Regular&)>& regular,
                     const std::function<void()>& scattered);

    Emitter& emit_;
    const LinearForms& forms_;
    std::uint32_t lanes_;
    bool only_moves_;
    std::map<Value, Ramp> ramps_;
    std::map<Value, LinearForm> unclamped_;  // What other clamps give where they are idle.
    std::map<Value, Origin> origins_;
};

}  // namespace polyglaze::ir
