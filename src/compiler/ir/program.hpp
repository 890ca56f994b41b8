#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/operations.hpp"

// The intermediate representation (IR): one kernel, as a tree of statements on scalars. GLSL's
// vectors, matrices and structs have been split into scalars, and its functions into the primitives
// of operations.hpp. The analyses, the optimization passes, the interpreter and the back ends all
// work on it, and verifier.hpp states its rules.

namespace polyglaze::ir {

/// An index into `Program::values`.
///
/// A value is a constant, or is set by one statement. The exception is a *variable*, which stands
/// for a phi of SSA form: where paths merge, a `copy` on each path sets it.
using Value = std::uint32_t;
using Values = std::vector<Value>;

/// The most lanes that a vector has.
inline constexpr std::uint32_t max_lanes = 64;

struct ValueInfo {
    Scalar type;
    std::optional<Bits> constant;

    /// 1 for a scalar, and a power of two for a vector. The vectors of one statement all have the
    /// same number, and a scalar operand stands for the same value in every lane.
    std::uint32_t lanes = 1;

    bool is_vector() const { return lanes > 1; }
};

/// An address space: where an array lives.
enum class Space : std::uint8_t {
    local,          ///< Private to one invocation.
    constant,       ///< Read-only, and holds `Array::contents`.
    shared,         ///< Shared by a work group.
    uniform,        ///< Read-only words that the launch supplies.
    buffer,         ///< Device memory that the launch binds.
    group_id,       ///< The work group's three coordinates.
    invocation_id,  ///< The invocation's three coordinates within its work group.
    /// Bound by the launch. A load takes x and y, and gives four floats. In a filter's stage it may
    /// also take a boolean, which is false if the floats have no weight and are not used.
    texture,
    target,             ///< The texture that a fragment shader draws to. It takes four floats.
    fragment_position,  ///< As `gl_FragCoord`.
};

/// Whether a load from the space is cheap, and gives the same result throughout an invocation.
constexpr bool never_changes(Space space) {
    return space == Space::constant || space == Space::uniform || space == Space::group_id ||
           space == Space::invocation_id || space == Space::fragment_position;
}

/// What else may access a buffer's memory while a kernel runs.
enum class Sharing : std::uint8_t {
    none,      ///< Each scalar that is written is accessed by only one invocation.
    aliased,   ///< Other arrays may overlap it, and invocations may exchange data at barriers.
    coherent,  ///< Other work groups may write it at any time.
};

/// A piece of memory: a sequence of scalars of one type.
struct Array {
    Space space;
    std::string name;
    Scalar type;
    std::uint64_t length = 0;  ///< In scalars. 0 if only the launch knows it, as for a buffer.
    std::vector<Bits> contents;
    Sharing sharing = Sharing::none;

    /// Where a launch supplies the array. For a buffer, a texture or a target it is an index into
    /// the launch's buffers. For a uniform it is the offset of its first word in the launch's
    /// words.
    /// For a dynamic array it is the offset of the word that holds its length.
    std::uint32_t slot = 0;

    /// A hint for a buffer on a CPU: the offset of the launch's word that says how many bytes
    /// beyond each vector access the kernel will soon access too.
    std::optional<std::uint32_t> prefetch_slot;

    /// Whether it is a local array that the invocations which coarsening merges have in common.
    /// They see each other's stores in the order of the statements.
    bool is_of_run = false;

    /// Whether it is a shared array whose length the launch chooses, which only the native device
    /// allows. Such an array starts at a multiple of 64 bytes, and is not cleared.
    bool is_dynamic() const { return space == Space::shared && length == 0; }
};

struct Statement;
using Statements = std::vector<Statement>;

struct Statement {
    /// A load or a store moves a *run*: consecutive scalars of the array `target`. In a buffer or
    /// shared memory a run has 1, 2 or 4 scalars, or also 3 for a vector access. Elsewhere it is
    /// one scalar or one texel. On a CPU, the data of a buffer of narrow integers may also be
    /// `i32`s, which a load extends with zeros and a store truncates.
    enum class Kind : std::uint8_t {
        compute,  ///< results[0] = op(operands).
        load,     ///< Loads a run into `results`. The index operands[0] counts runs of that length.
        store,    ///< Stores operands[1...] as a run, with the index counted as for `load`.
        /// Loads a run for each lane. The index operands[0] counts scalars. A vector index gathers;
        /// a scalar index is the first lane's, and the runs of the other lanes follow without gaps.
        /// A gather may have a scalar operands[1], an offset that is added to every lane's index.
        vector_load,
        /// Stores operands[2...] for the lanes that are true in the mask operands[1], with the
        /// index counted as for `vector_load`. At least one of the operands is a vector.
        vector_store,
        /// Replaces the element at the index operands[0] by op(element, operands[1]), and gives
        /// the old one. `copy` exchanges; `select` exchanges only if the element has the bits of
        /// operands[2]. An element has 32 or 64 bits.
        atomic,
        /// An operation among the invocations of a subgroup. `target` is its `SubgroupOp`.
        subgroup,
        barrier,  ///< Waits for the whole work group.
        fence,    ///< Orders accesses to shared memory, and also to buffers unless `target` is 0.
        branch,   ///< Runs `body` if operands[0] is true, and `otherwise` if not.
        block,    ///< Runs `body`. A jump to the label `target` leaves the block.
        loop,     ///< Repeats `body` forever. A jump to the label `target` starts an iteration.
        jump,     ///< Goes to the label `target`, which belongs to an enclosing block or loop.
        /// Runs `body` for each results[0] from operands[0] to before operands[1], which are
        /// signed. The iterations must be independent, except that all may store one constant to
        /// one word. Up to `max_lanes - 1` more iterations may run beyond the end, and inactive
        /// lanes load as vectorize.hpp describes. The body has no barrier and no other parallel
        /// loop, and no jump or value leaves it. Vectorization turns it into a `loop`, so no back
        /// end sees it.
        /// `target` is its number of lanes, once that has been chosen. With an operands[2], no
        /// vector starts after that index, so the last one may repeat iterations instead.
        parallel_loop,
    };

    Kind kind;
    Op op = Op::copy;
    std::uint32_t target = 0;  ///< An index into `Program::arrays`, or a label.
    Values results;
    Values operands;
    Statements body;
    Statements otherwise;
};

/// The most scalars in the run of a load or a store.
inline constexpr std::size_t max_run_length = 4;

inline bool is_copy(const Statement& statement) {
    return statement.kind == Statement::Kind::compute && statement.op == Op::copy;
}

inline bool is_load(const Statement& statement) {
    return statement.kind == Statement::Kind::load ||
           statement.kind == Statement::Kind::vector_load;
}

inline bool is_store(const Statement& statement) {
    return statement.kind == Statement::Kind::store ||
           statement.kind == Statement::Kind::vector_store;
}

/// Whether the statement reads or writes the array `target`.
inline bool is_access(const Statement& statement) {
    return is_load(statement) || is_store(statement) || statement.kind == Statement::Kind::atomic;
}

/// Whether the statement defines the label `target`.
inline bool has_label(const Statement& statement) {
    return statement.kind == Statement::Kind::block || statement.kind == Statement::Kind::loop;
}

inline bool is_loop(const Statement& statement) {
    return statement.kind == Statement::Kind::loop ||
           statement.kind == Statement::Kind::parallel_loop;
}

struct Program {
    std::array<std::uint32_t, 3> group_size{1, 1, 1};
    bool precise = false;  ///< Multiplications and additions must not be fused.
    std::vector<ValueInfo> values;
    std::vector<Array> arrays;
    Statements body;

    /// A hint for a CPU: one work group may take long, so it should end early when its launch is
    /// interrupted.
    bool is_interruptible = false;

    /// A hint for a GPU: the kernel should use few enough registers for so many work groups to
    /// share a compute unit. 0 leaves that to the driver.
    std::uint32_t min_resident_groups = 0;
};

/// A program with the same group size, hints and arrays, but no values and no statements.
Program without_code(const Program& program);

/// Whether the program is a fragment shader, and not a compute kernel.
bool draws(const Program& program);

/// The type that an operation gives for these operands. Returns nothing for a conversion that can
/// give several.
std::optional<Scalar> result_type_of(const Program& program, Op op, const Values& operands);

/// The number of lanes in a statement's vectors, or 1 if it has none.
std::uint32_t lanes_of(const Program& program, const Statement& statement);

/// Replaces each operand by its entry in `replacements`, also in nested statements.
void replace_operands(Statements& statements, const Values& replacements);

/// Calls `visit(statement, is_in_loop)` for every statement, outer ones first.
template <class Visitor>
void for_each_statement(const Statements& statements, const Visitor& visit, bool in_loop = false) {
    for (const Statement& statement : statements) {
        visit(statement, in_loop);
        const bool inner = in_loop || is_loop(statement);
        for_each_statement(statement.body, visit, inner);
        for_each_statement(statement.otherwise, visit, inner);
    }
}

}  // namespace polyglaze::ir
