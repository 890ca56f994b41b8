#include "compiler/dsl/sampling.hpp"

#include "compiler/dsl/math.hpp"

namespace polyglaze::ir {
namespace {

/// `fraction` is below 1, so only the second pixel can have no weight.
Numbers interpolate_pixels(const Numbers& first, const Numbers& second, Number fraction) {
    return map_components({first, second}, [&](const Numbers& ends) {
        // In this form a GPU needs no selection, only a predicate on the sum.
        const Number from_first = ends[0] * (1 - fraction);
        return select(fraction.equals(0), from_first, from_first + ends[1] * fraction);
    });
}

}  // namespace

Numbers sample_bilinear(const Vec2& pixel, const Vec2& offset, const PixelFetch& fetch) {
    const Vec2 whole{floor(offset.x), floor(offset.y)};
    const Vec2 fraction = offset - whole;
    const Vec2 corner = pixel + Vec2{to_int(whole.x), to_int(whole.y)};
    const auto sample_row = [&](Number y, Number has_weight) {
        const Numbers left = fetch({corner.x, y}, has_weight);
        const Numbers right = fetch({corner.x + 1, y}, has_weight & (fraction.x > 0));
        return interpolate_pixels(left, right, fraction.x);
    };
    Builder& builder = pixel.x.builder();
    const Numbers upper = sample_row(corner.y, {builder, builder.constant(Scalar::boolean, 1)});
    const Numbers lower = sample_row(corner.y + 1, fraction.y > 0);
    return interpolate_pixels(upper, lower, fraction.y);
}

}  // namespace polyglaze::ir
