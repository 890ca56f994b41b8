#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "image/pixels/color/matrix.hpp"

// A color conversion as a value: a list of operations. Each holds the values of its arguments,
// and has its code in image/codegen/color/operations.cpp.

namespace polyglaze::color {

/// The entries that lookup operations read. A device holds them as an image of `width` columns.
struct Table {
    using Entry = std::array<float, 4>;
    static constexpr std::size_t width = 1024;

    /// Appends entries, padded to whole rows, and returns the index of the first new one.
    std::size_t append(const std::vector<Entry>& more);

    std::vector<Entry> entries;
};

/// The number of entries in a table for `look_up_curves`. Entry i is for the value (i / (count -
/// 1))^2.
inline constexpr std::size_t curve_entries = 4096;

struct Operation {
    enum class Kind : std::uint8_t {
        clear_hidden,
        premultiply,
        unpremultiply,
        make_opaque,
        last_as_grey,
        luminance,
        scale,
        affine,
        srgb_to_linear,
        linear_to_srgb,
        power_curve,
        pq_to_linear,
        linear_to_pq,
        hlg_to_linear,
        linear_to_hlg,
        lab_to_xyz,
        xyz_to_lab,
        look_up_curves,
        look_up_tetrahedral,
        look_up_trilinear,
        look_up_inks,
    };

    Kind kind;
    std::vector<std::array<double, 4>> arguments = {};  ///< The `vec4`s that follow the color.
    std::shared_ptr<const Table> table = nullptr;       ///< For lookup operations.

    /// For the description of a plan.
    std::string_view name() const;

    /// Whether it takes only a few multiplications.
    bool is_cheap() const { return kind <= Kind::affine; }

    bool operator==(const Operation& other) const = default;
};

using Transform = std::vector<Operation>;

/// ICC's general parametric curve: (a x + b)^g + e from d up, and c x + f below. It is mirrored for
/// negative x.
struct PowerCurve {
    double g = 1;
    double a = 1;
    double b = 0;
    double c = 0;
    double d = 0;
    double e = 0;
    double f = 0;

    double operator()(double x) const;
    PowerCurve inverse() const;

    bool operator==(const PowerCurve& other) const = default;
};

inline constexpr PowerCurve srgb_curve{2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};

/// One curve for each of red, green and blue.
Operation power_curves(const std::array<PowerCurve, 3>& curves);

Operation affine(const Matrix& matrix, const Vector& offset = {});

/// The tables that the transform reads, each once, in the order of first use.
std::vector<std::shared_ptr<const Table>> tables_of(const Transform& transform);

/// Appends operations to a transform, and simplifies: adjacent matrices are multiplied, and an
/// operation cancels its inverse just before it.
void append(Transform& transform, const Transform& more);

}  // namespace polyglaze::color
