#include "image/codegen/color/operations.hpp"

#include "image/codegen/color/lookups.hpp"
#include "image/codegen/color/piecewise_srgb.hpp"
#include "image/codegen/color/transfer_curves.hpp"

namespace polyglaze::image::codegen {
namespace {

/// Applies a function to red, green and blue. Alpha stays as it is.
Color map_rgb(const Color& color, const std::function<Number(Number)>& function) {
    return {function(color[0]), function(color[1]), function(color[2]), color[alpha_channel]};
}

Number weighted_rgb(const Color& color, const std::array<double, 3>& weights) {
    const Number red = color[0] * weights[0];
    const Number red_and_green = red + color[1] * weights[1];
    return red_and_green + color[2] * weights[2];
}

/// A fully transparent pixel becomes all zeros.
Color clear_hidden(const Color& color) {
    const Number is_hidden = color[alpha_channel].equals(0);
    return ir::map_components({color},
                              [&](const Numbers& x) { return select(is_hidden, 0, x[0]); });
}

Color scale_rgb(const Color& color, Number factor) {
    return map_rgb(color, [&](Number x) { return x * factor; });
}

/// For a color that was decoded from bytes. All four results are one function of an integer of 16
/// bits, so that narrowing can compare the integers in their place.
Color premultiply_bytes(const Color& color) {
    constexpr int opaque = 255;
    const Numbers codes =
        ir::map_components({color}, [](const Numbers& x) { return unorm_code(x[0], 8); });
    // Each multiplication gives two products.
    const Numbers factors =
        ir::pack_codes({codes[0], codes[1], codes[2], codes[0].literal(opaque)}, 16);
    const Number alpha = codes[alpha_channel];
    const Numbers products = ir::unpack_codes({factors[0] * alpha, factors[1] * alpha}, 16);
    return ir::map_components({products}, [](const Numbers& x) {
        return x[0].to(ir::Scalar::f32, ir::Op::from_unsigned) * (1.0 / (opaque * opaque));
    });
}

Color unpremultiply(const Color& color) {
    const Number alpha = color[alpha_channel];
    return scale_rgb(color, select(alpha.equals(0), 0, 1 / alpha));
}

/// A pixel that is grey already stays exactly as it is.
Color to_luminance(const Color& color) {
    const Number is_grey = color[0].equals(color[1]) & color[1].equals(color[2]);
    const Number grey = select(is_grey, color[1], weighted_rgb(color, {0.2126, 0.7152, 0.0722}));
    return {grey, grey, grey, color[alpha_channel]};
}

Color decode_srgb(const Color& color, const PassKernel::Operation& curve) {
    const int bits = curve.sample_bits;
    if (bits != 0 && curve.may_be_piecewise) {
        return map_rgb(color, piecewise_srgb_to_linear);
    }
    return map_rgb(color, bits == 8 ? srgb_byte_to_linear : srgb_to_linear);
}

Color encode_srgb(const Color& color, const PassKernel::Operation& curve) {
    const int bits = curve.sample_bits;
    if (bits != 0 && curve.may_be_piecewise) {
        return map_rgb(color, [bits](Number x) { return piecewise_linear_to_srgb(x, bits); });
    }
    return map_rgb(color, bits == 8 ? linear_to_srgb_byte : linear_to_srgb);
}

/// Each row ends with its offset.
Color apply_affine(const Color& color, const OperationArguments& rows) {
    Color result = color;
    for (std::size_t channel = 0; channel < 3; ++channel) {
        const Numbers& row = rows[channel];
        result[channel] = ir::dot({row[3].literal(1), color[0], color[1], color[2]},
                                  {row[3], row[0], row[1], row[2]});
    }
    return result;
}

/// The arguments are the terms of `color::PowerCurve`, each with a component for each channel.
Color apply_power_curves(const Color& color, const OperationArguments& terms) {
    Color result = color;
    for (std::size_t channel = 0; channel < 3; ++channel) {
        const auto term = [&](std::size_t index) { return terms[index][channel]; };
        result[channel] = power_curve(
            color[channel], {term(0), term(1), term(2), term(3), term(4), term(5), term(6)});
    }
    return result;
}

// HLG's system gamma, from BT.2100, for a display with a peak of 1000 cd/m2.
constexpr double hlg_peak = 1000 / reference_white_nits;
constexpr double hlg_gamma = 1.2;

Number hlg_luminance(const Color& light) {
    return max(weighted_rgb(light, {0.2627, 0.6780, 0.0593}), 1e-20);
}

Color hlg_to_linear(const Color& color) {
    const Color scene = map_rgb(color, hlg_to_scene_light);
    return scale_rgb(scene, hlg_peak * pow(hlg_luminance(scene), hlg_gamma - 1));
}

Color linear_to_hlg(const Color& color) {
    const Color display = map_rgb(color, [](Number x) { return max(x, 0) * (1 / hlg_peak); });
    const Color scene = scale_rgb(display, pow(hlg_luminance(display), 1 / hlg_gamma - 1));
    return map_rgb(scene, scene_light_to_hlg);
}

// XYZ is relative to its white here, and Lab is scaled to 0..1 as `ColorModel::lab` says.

Color xyz_to_lab(const Color& color) {
    const Color f = map_rgb(color, lab_compress);
    const auto to_unit = [](Number opponent) { return (opponent + 128) * (1.0 / 255); };
    return {1.16 * f[1] - 0.16, to_unit(500 * (f[0] - f[1])), to_unit(200 * (f[1] - f[2])),
            color[alpha_channel]};
}

Color lab_to_xyz(const Color& color) {
    const Number a = (color[1] * 255 - 128) * (1.0 / 500);
    const Number b = (color[2] * 255 - 128) * (1.0 / 200);
    const Number y = (color[0] + 0.16) * (1 / 1.16);
    return map_rgb({y + a, y, y - b, color[alpha_channel]}, lab_expand);
}

}  // namespace

Color apply_color_operation(const PassKernel::Operation& operation, const Color& color,
                            const OperationArguments& arguments, const PixelLoader& table) {
    using Kind = color::Operation::Kind;
    const Number alpha = color[alpha_channel];
    switch (operation.kind) {
        case Kind::clear_hidden: return clear_hidden(color);
        case Kind::premultiply:
            return operation.sample_bits == 8 ? premultiply_bytes(color) : scale_rgb(color, alpha);
        case Kind::unpremultiply: return unpremultiply(color);
        case Kind::make_opaque: return {color[0], color[1], color[2], alpha.literal(1)};
        case Kind::last_as_grey: return {alpha, alpha, alpha, alpha.literal(1)};
        case Kind::luminance: return to_luminance(color);
        case Kind::scale:
            return ir::map_components({color, arguments[0]},
                                      [](const Numbers& x) { return x[0] * x[1]; });
        case Kind::affine: return apply_affine(color, arguments);
        case Kind::srgb_to_linear: return decode_srgb(color, operation);
        case Kind::linear_to_srgb: return encode_srgb(color, operation);
        case Kind::power_curve: return apply_power_curves(color, arguments);
        case Kind::pq_to_linear: return map_rgb(color, pq_to_linear);
        case Kind::linear_to_pq: return map_rgb(color, linear_to_pq);
        case Kind::hlg_to_linear: return hlg_to_linear(color);
        case Kind::linear_to_hlg: return linear_to_hlg(color);
        case Kind::lab_to_xyz: return lab_to_xyz(color);
        case Kind::xyz_to_lab: return xyz_to_lab(color);
        case Kind::look_up_curves: return look_up_curves(color, arguments, table);
        case Kind::look_up_tetrahedral: return look_up_tetrahedral(color, arguments, table);
        case Kind::look_up_trilinear: return look_up_trilinear(color, arguments, table);
        case Kind::look_up_inks: return look_up_inks(color, arguments, table);
    }
    base::fail(ErrorCode::internal, "a color operation has no code");
}

}  // namespace polyglaze::image::codegen
