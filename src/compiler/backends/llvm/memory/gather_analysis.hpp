#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "compiler/backends/llvm/layout.hpp"

namespace polyglaze::compiler::llvm {

/// What a gather's indices are likely to be, which decides how to write it.
enum class GatherPattern : std::uint8_t {
    rare,       ///< It stands in for a contiguous load, as at an edge, so its code should be short.
    close,      ///< They may lie close together, as in scaling.
    scattered,  ///< They lie in different rows of an image, or depend on data.
};

/// Guesses the pattern of each gather, and finds those that are likely to read the neighbors of
/// what an earlier one read. A wrong guess only costs time.
class GatherAnalysis {
public:
    /// The elements from one row of an image to the next: a scalar times a constant.
    struct Stride {
        ir::Value value = 0;
        std::int32_t factor = 1;
    };

    GatherAnalysis(const ir::Program& program, const Layout& layout);

    /// Analyzes the next statements of one function.
    void add(std::span<const ir::Statement> statements) { visit(statements, nullptr, false); }

    GatherPattern pattern(const ir::Statement& gather) const { return patterns_.at(&gather); }

    /// The elements from each lane's run to the next, if that is a small constant, as in halving.
    std::optional<std::uint32_t> spacing_of(const ir::Statement& gather) const;

    /// Gathers from a buffer that is never written share their fetches if they are in one list of
    /// statements. Returns the first of those, or null if the gather shares nothing.
    const ir::Statement* first_sharing_with(const ir::Statement& gather) const;

    /// The words that each of those fetches takes. One word holds a row of two or four small
    /// pixels.
    std::uint32_t words_shared_by(const ir::Statement& first) const;

    /// The gathers that share fetches with themselves, from one iteration of a loop to the next.
    /// Their indices are fixed in the loop, and only their offsets change.
    std::vector<const ir::Statement*> shared_within(const ir::Statement& loop) const;

    /// The stride of the rows, for the first gather that crosses those of a buffer in a list of
    /// statements.
    std::optional<Stride> stride_to_prefetch(const ir::Statement& gather) const;

private:
    void visit(std::span<const ir::Statement> statements, const ir::Statement* loop, bool is_rare);
    void note_spacing(const ir::Statement& statement);
    void note_strides(const ir::Statement& computation);
    GatherPattern guess_pattern(const ir::Statement& gather) const;
    std::uint64_t run_bytes(const ir::Statement& gather) const;
    bool can_share(const ir::Statement& gather) const;
    void share(const std::vector<const ir::Statement*>& gathers, const ir::Statement* loop);

    const ir::Program& program_;
    const Layout& layout_;
    std::set<std::uint32_t> written_slots_;
    std::map<ir::Value, ir::Bits> spacings_;  // For constant multiples of the lanes' numbers.
    std::map<ir::Value, Stride> strides_;     // For sums with a vector times an unknown scalar.
    std::set<const ir::Statement*> prefetching_;
    std::map<const ir::Statement*, GatherPattern> patterns_;
    std::map<const ir::Statement*, const ir::Statement*> first_sharers_;
    std::multimap<const ir::Statement*, const ir::Statement*> in_loops_;
};

bool has_vector_index(const ir::Program& program, const ir::Statement& access);

/// Whether the branch makes a contiguous access if it can, and otherwise gathers or scatters.
bool falls_back(const ir::Program& program, const ir::Statement& branch);

}  // namespace polyglaze::compiler::llvm
