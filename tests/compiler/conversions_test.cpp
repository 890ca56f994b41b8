#include "compiler/passes/conversions.hpp"

#include <gtest/gtest.h>

#include "compiler/ir/builder.hpp"
#include "compiler/passes/dead_code.hpp"

namespace polyglaze::ir {
namespace {

/// The statements that are left of a load, a conversion to `between` and back, and a store.
std::size_t statements_left(Op op, Scalar type, Scalar between) {
    Builder builder;
    const std::uint32_t buffer = builder.add_array({Space::buffer, "values", type});
    const Value loaded = builder.load(buffer, builder.integer(0), 1)[0];
    const Value converted = builder.convert(op, between, {loaded});
    builder.store(buffer, builder.integer(1), {builder.convert(op, type, {converted})});
    cancel_conversions(builder.program());
    remove_dead_code(builder.program());
    return builder.program().body.size();
}

TEST(Conversions, CancelOnlyIfTheFirstLosesNothing) {
    EXPECT_EQ(statements_left(Op::bitcast, Scalar::f32, Scalar::i32), 2);
    EXPECT_EQ(statements_left(Op::convert_float, Scalar::f32, Scalar::f64), 2);
    EXPECT_EQ(statements_left(Op::convert_float, Scalar::f64, Scalar::f32), 4);
}

}  // namespace
}  // namespace polyglaze::ir
