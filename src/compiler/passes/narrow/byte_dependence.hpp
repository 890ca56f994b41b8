#pragma once

#include <map>
#include <set>
#include <span>

#include "compiler/ir/program.hpp"

namespace polyglaze::ir {

/// Finds the values that depend on nothing but one byte and what is the same throughout a launch,
/// also through branches and loops, and the statements that it takes to compute them.
class ByteDependence {
public:
    using Slice = std::set<const Statement*>;

    /// The program must not change while the analysis is in use.
    explicit ByteDependence(const Program& program);

    /// The one byte that the value depends on, if there is just one.
    std::optional<Value> byte_of(Value value) const;

    /// Whether the statement converts a byte to a wider type. A slice starts at such statements.
    bool widens_byte(const Statement& statement) const;

    /// The backward slice of a value that has a byte: the statements that it depends on. Those that
    /// only surround the whole computation, such as the loop over the pixels, are not among them.
    /// It leaves out the statements of `given`, and whatever only those depend on.
    Slice slice_of(Value value, const Slice& given) const;

    /// The statements that the given one is nested in, outermost first.
    std::span<const Statement* const> ancestors_of(const Statement& statement) const {
        return ancestors_.at(&statement);
    }

    /// Whether all bytes take the same path through a branch, a block or a loop.
    bool has_uniform_control(const Statement& statement) const;

private:
    struct Dependence {
        enum class On : std::uint8_t { launch, one_byte, more };

        On on = On::launch;
        Value byte = 0;

        void join(const Dependence& other);
        bool operator==(const Dependence& other) const = default;
    };

    using Path = std::vector<const Statement*>;

    void index(const Statements& statements, Path& path);
    void find_controllers();
    std::vector<const Statement*> control_flow_of(const Statement& outermost) const;
    Dependence control_of(const Statement& outermost) const;
    Dependence dependence_of(const Statement& statement) const;
    bool propagate();

    const Program& program_;
    std::map<const Statement*, Path> ancestors_;
    std::vector<std::vector<const Statement*>> definitions_;

    /// For each value, the branches, blocks and loops that set it and whose outcome is read after.
    std::vector<std::set<const Statement*>> controllers_;

    std::vector<Dependence> dependences_;
};

}  // namespace polyglaze::ir
