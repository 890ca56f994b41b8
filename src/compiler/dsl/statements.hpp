#pragma once

#include <functional>

#include "compiler/dsl/number.hpp"

// Variables, memory accesses, branches and loops, for code that is written with `Number`s.

namespace polyglaze::ir {

/// A scalar that can be set again, in a branch or in a loop.
class Variable {
public:
    explicit Variable(Number initial);

    Number get() const;
    void set(Number number);

private:
    Builder* builder_;
    Value variable_;
};

/// Several scalars that are set together.
class Variables {
public:
    explicit Variables(const Numbers& initial) : scalars_(initial.begin(), initial.end()) {}

    Numbers get() const;
    void set(const Numbers& numbers);

private:
    std::vector<Variable> scalars_;
};

/// One of the program's arrays. An access moves a run of scalars, and its index counts such runs.
class ArrayRef {
public:
    /// Adds the array to the program.
    ArrayRef(Builder& builder, Array array)
        : builder_(&builder), array_(builder.add_array(std::move(array))) {}

    /// Its index in `Program::arrays`.
    std::uint32_t index() const { return array_; }

    Number operator[](Number index) const { return load(index, 1)[0]; }
    Number operator[](std::int64_t index) const { return (*this)[integer(*builder_, index)]; }

    Numbers load(Number index, std::size_t count) const;
    void store(Number index, const Numbers& scalars) const;

    /// A texture's four floats at a texel.
    Numbers fetch(const Vec2& texel) const;

    /// Returns the word's old value. See `Statement::Kind::atomic`.
    Number atomic(Op op, Number index, const Numbers& operands) const;

private:
    Builder* builder_;
    std::uint32_t array_;
};

/// `if (condition) body();`
void only_if(Number condition, const std::function<void()>& body);

/// `if (condition) body(); else otherwise();`
void if_else(Number condition, const std::function<void()>& body,
             const std::function<void()>& otherwise);

using BreakIf = std::function<void(Number condition)>;

/// An endless loop, whose body is given a way to leave it.
void repeat(Builder& builder, const std::function<void(const BreakIf&)>& body);

/// `for (int i = first; i < end; i += step) body(i);`
void for_range(Number first, Number end, std::int64_t step,
               const std::function<void(Number)>& body);

/// `for (int x = first; x < end; ++x) body(x);`, with independent iterations that a CPU runs as the
/// lanes of vectors. It may overshoot `end`: see `Statement::Kind::parallel_loop`.
void parallel_for(Number first, Number end, const std::function<void(Number)>& body);

/// `while (condition()) body();`
void repeat_while(Builder& builder, const std::function<Number()>& condition,
                  const std::function<void()>& body);

/// `while (!body()) {}`
void repeat_until(Builder& builder, const std::function<Number()>& body);

}  // namespace polyglaze::ir
