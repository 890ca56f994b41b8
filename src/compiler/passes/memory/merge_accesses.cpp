#include "compiler/passes/memory/merge_accesses.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "compiler/ir/def_use.hpp"
#include "compiler/passes/simplify/linear_form.hpp"

namespace polyglaze::ir {
namespace {

/// Accesses that become one, by their positions in the statement list, from the lowest address up.
struct WideAccess {
    std::vector<std::size_t> parts;
    std::uint32_t view = 0;
    std::size_t words = 0;
};

/// The accesses to one array whose indices have the same terms. The key is the index's constant.
using NeighboringAccesses = std::map<std::uint32_t, std::size_t>;

class AccessMerger {
public:
    AccessMerger(Program& program, std::uint64_t max_buffers)
        : program_(program), def_use_(program), emit_(program), forms_(program) {
        std::set<std::uint32_t> bound;
        for_each_statement(program.body, [&](const Statement& statement, bool) {
            if (is_access(statement)) {
                note_access(statement, bound);
            } else if (converts_integer(statement) && !has_variable(statement)) {
                converted_from_[statement.results[0]] = statement.operands[0];
            }
            if (!has_variable(statement)) {
                forms_.note(statement);
            }
        });
        spare_views_ = max_buffers - std::min<std::uint64_t>(bound.size(), max_buffers);
    }

    /// A wide load takes the place of the first of its parts, and a wide store that of the last.
    void add(Statements statements) {
        std::map<std::size_t, WideAccess> wide_at;
        std::set<std::size_t> merged;
        for (WideAccess& wide : find_wide_accesses(statements)) {
            const auto [first, last] = std::ranges::minmax(wide.parts);
            merged.insert(wide.parts.begin(), wide.parts.end());
            wide_at[is_load(statements[first]) ? first : last] = std::move(wide);
        }
        for (std::size_t at = 0; at < statements.size(); ++at) {
            if (const auto wide = wide_at.find(at); wide != wide_at.end()) {
                add_wide(wide->second, statements, at);
            } else if (!merged.contains(at)) {
                add_other(std::move(statements[at]));
            }
        }
    }

private:
    static bool converts_integer(const Statement& statement) {
        return statement.kind == Statement::Kind::compute && statement.op == Op::convert_unsigned;
    }

    static std::size_t run_length(const Statement& access) {
        return is_load(access) ? access.results.size() : access.operands.size() - 1;
    }

    void note_access(const Statement& access, std::set<std::uint32_t>& bound) {
        const Space space = program_.arrays[access.target].space;
        if (space == Space::buffer || space == Space::texture) {
            bound.insert(access.target);
        }
        if (!is_store(access)) {
            read_.insert(access.target);
        }
        if (!is_load(access)) {
            written_.insert(access.target);
        }
    }

    bool has_variable(const Statement& statement) const {
        const auto is_variable = [this](Value value) { return def_use_.is_variable(value); };
        return std::ranges::any_of(statement.operands, is_variable) ||
               std::ranges::any_of(statement.results, is_variable);
    }

    /// Accesses may be reordered if their buffer is only read, or only written.
    bool may_merge(const Statement& statement) const {
        if (statement.kind != Statement::Kind::load && statement.kind != Statement::Kind::store) {
            return false;
        }
        const Array& array = program_.arrays[statement.target];
        constexpr TypeSet types{Scalar::i8, Scalar::i16, Scalar::i32, Scalar::f32};
        return array.space == Space::buffer && array.sharing == Sharing::none &&
               types.contains(array.type) && !has_variable(statement) &&
               read_.contains(statement.target) != written_.contains(statement.target);
    }

    /// Only accesses with no control flow between them are sure to run together.
    std::vector<WideAccess> find_wide_accesses(const Statements& statements) {
        using Key = std::tuple<std::uint32_t, std::size_t, std::map<Value, std::uint32_t>>;
        std::map<Key, NeighboringAccesses> groups;
        std::vector<WideAccess> found;
        const auto close_groups = [&] {
            for (auto& [key, accesses] : std::exchange(groups, {})) {
                cut_into_wide_accesses(std::move(accesses), statements, found);
            }
        };
        for (std::size_t at = 0; at < statements.size(); ++at) {
            const Statement& statement = statements[at];
            if (may_merge(statement)) {
                const LinearForm index = forms_.of(statement.operands[0]);
                groups[{statement.target, run_length(statement), index.terms}].emplace(
                    index.constant, at);
            } else if (statement.kind != Statement::Kind::compute && !is_access(statement)) {
                close_groups();
            }
        }
        close_groups();
        return found;
    }

    /// Takes the widest aligned pieces that the accesses cover without a gap.
    void cut_into_wide_accesses(NeighboringAccesses accesses, const Statements& statements,
                                std::vector<WideAccess>& found) {
        const Statement& sample = statements[accesses.begin()->second];
        const Scalar type = program_.arrays[sample.target].type;
        const std::uint64_t bytes = run_length(sample) * size_of(type);
        std::uint32_t factors = 0;
        for (const auto& [value, factor] : forms_.of(sample.operands[0]).terms) {
            factors |= factor;
        }
        for (std::size_t words = max_run_length; words > 0; words /= 2) {
            const auto count = static_cast<std::uint32_t>(4 * words / bytes);
            if (count < 2 || factors % count != 0) {
                continue;
            }
            std::map<std::uint32_t, std::vector<std::size_t>> pieces;
            for (const auto& [constant, at] : accesses) {
                pieces[constant / count].push_back(at);
            }
            for (auto& [number, parts] : pieces) {
                const std::optional<std::uint32_t> view =
                    parts.size() == count ? view_of(sample.target, words) : std::nullopt;
                if (view) {
                    found.push_back({std::move(parts), *view, words});
                    std::erase_if(accesses, [count, piece = number](const auto& access) {
                        return access.first / count == piece;
                    });
                }
            }
        }
    }

    /// Each length of run has a view of its own, since GLSL declares a buffer with one.
    std::optional<std::uint32_t> view_of(std::uint32_t array, std::size_t words) {
        if (const auto known = views_.find({array, words}); known != views_.end()) {
            return known->second;
        }
        if (views_.size() >= spare_views_) {
            return std::nullopt;
        }
        Array view = program_.arrays[array];
        view.length = view.length * size_of(view.type) / 4;
        view.type = is_integer(view.type) ? Scalar::i32 : view.type;
        return views_[{array, words}] = emit_.add_array(std::move(view));
    }

    void add_wide(const WideAccess& wide, const Statements& statements, std::size_t at) {
        // The quotient is the same for every part.
        const Value index = emit_.compute(
            Op::shift_right_logical,
            {statements[at].operands[0], emit_.integer(std::countr_zero(wide.parts.size()))});
        const bool loads = is_load(statements[at]);
        Values scalars;
        for (const std::size_t part : wide.parts) {
            const Values& data = loads ? statements[part].results : statements[part].operands;
            scalars.insert(scalars.end(), data.begin() + (loads ? 0 : 1), data.end());
        }
        if (loads) {
            add_load(wide, index, scalars);
        } else {
            add_store(wide, index, scalars);
        }
    }

    void add_load(const WideAccess& wide, Value index, const Values& scalars) {
        const std::size_t per_word = scalars.size() / wide.words;
        Values words = scalars;
        if (per_word > 1) {
            words.resize(wide.words);
            std::ranges::generate(words, [this] { return emit_.variable(Scalar::i32); });
        }
        emit_.append({Statement::Kind::load, Op::copy, wide.view, words, {index}});
        const auto bits = static_cast<std::uint32_t>(32 / per_word);
        for (std::size_t i = 0; per_word > 1 && i < scalars.size(); ++i) {
            const auto shift = static_cast<std::uint32_t>(i % per_word * bits);
            const Value shifted =
                emit_.compute(Op::shift_right_logical, {words[i / per_word], emit_.integer(shift)});
            const Value code = low_bits_of(shifted, bits);
            const bool is_word = emit_.type(scalars[i]) == Scalar::i32;
            emit_.set(scalars[i], is_word ? Op::copy : Op::convert_unsigned, {code});
            extended_[scalars[i]] = code;
        }
    }

    void add_store(const WideAccess& wide, Value index, const Values& scalars) {
        const std::size_t per_word = scalars.size() / wide.words;
        const auto bits = static_cast<std::uint32_t>(32 / per_word);
        Values operands{index};
        for (std::size_t i = 0; i < scalars.size(); ++i) {
            const Value scalar = per_word > 1 ? as_word(scalars[i], bits) : scalars[i];
            const auto shift = static_cast<std::uint32_t>(i % per_word * bits);
            if (shift == 0) {
                operands.push_back(scalar);
                continue;
            }
            const Value shifted = emit_.compute(Op::shift_left, {scalar, emit_.integer(shift)});
            operands.back() = emit_.compute(Op::bit_or, {operands.back(), shifted});
        }
        emit_.append({Statement::Kind::store, Op::copy, wide.view, {}, std::move(operands)});
    }

    Value low_bits_of(Value word, std::uint32_t bits) {
        return emit_.compute(Op::bit_and, {word, emit_.integer((1U << bits) - 1)});
    }

    /// A narrow integer, extended with zeros. One that was cut from a word comes from that word.
    Value as_word(Value narrow, std::uint32_t bits) {
        const auto source = converted_from_.find(narrow);
        if (source != converted_from_.end() && emit_.type(source->second) == Scalar::i32) {
            return low_bits_of(source->second, bits);
        }
        return emit_.type(narrow) == Scalar::i32
                   ? low_bits_of(narrow, bits)
                   : emit_.convert(Op::convert_unsigned, Scalar::i32, {narrow});
    }

    void add_other(Statement statement) {
        if (converts_integer(statement) && emit_.type(statement.results[0]) == Scalar::i32) {
            if (const auto word = extended_.find(statement.operands[0]); word != extended_.end()) {
                emit_.set(statement.results[0], Op::copy, {word->second});
                return;
            }
        }
        emit_.append_rewritten(std::move(statement),
                               [this](Statements list) { add(std::move(list)); });
    }

    Program& program_;
    DefUse def_use_;
    Emitter emit_;
    LinearForms forms_;
    std::set<std::uint32_t> read_;
    std::set<std::uint32_t> written_;
    std::uint64_t spare_views_ = 0;
    std::map<std::pair<std::uint32_t, std::size_t>, std::uint32_t> views_;
    std::map<Value, Value> converted_from_;  // The operand of each `convert_unsigned`.
    std::map<Value, Value> extended_;        // Each narrow result of a wide load, as a word.
};

}  // namespace

void merge_accesses(Program& program, std::uint64_t max_buffers) {
    AccessMerger merger(program, max_buffers);
    merger.add(std::exchange(program.body, {}));
}

}  // namespace polyglaze::ir
