#include "image/pixels/color/transform.hpp"

#include <algorithm>
#include <cmath>

namespace polyglaze::color {
namespace {

using Kind = Operation::Kind;

Matrix matrix_of(const Operation& affine) {
    Matrix matrix;
    for (std::size_t row = 0; row < 3; ++row) {
        std::copy_n(affine.arguments[row].begin(), 3, matrix.rows[row].begin());
    }
    return matrix;
}

Vector offset_of(const Operation& affine) {
    return {affine.arguments[0][3], affine.arguments[1][3], affine.arguments[2][3]};
}

Operation combined(const Operation& first, const Operation& second) {
    Vector offset = matrix_of(second) * offset_of(first);
    std::ranges::transform(offset, offset_of(second), offset.begin(), std::plus());
    return affine(matrix_of(second) * matrix_of(first), offset);
}

bool changes_nothing(const Operation& operation) {
    return operation.kind == Kind::affine && offset_of(operation) == Vector{} &&
           is_near(matrix_of(operation), {}, 1e-9);
}

bool undoes(Kind second, Kind first) {
    return (first == Kind::srgb_to_linear && second == Kind::linear_to_srgb) ||
           (first == Kind::pq_to_linear && second == Kind::linear_to_pq) ||
           (first == Kind::hlg_to_linear && second == Kind::linear_to_hlg);
}

}  // namespace

std::size_t Table::append(const std::vector<Entry>& more) {
    const std::size_t first = entries.size();
    entries.insert(entries.end(), more.begin(), more.end());
    entries.resize((entries.size() + width - 1) / width * width);
    return first;
}

std::string_view Operation::name() const {
    switch (kind) {
        case Kind::clear_hidden: return "clear_hidden";
        case Kind::premultiply: return "premultiply";
        case Kind::unpremultiply: return "unpremultiply";
        case Kind::make_opaque: return "make_opaque";
        case Kind::last_as_grey: return "last_as_grey";
        case Kind::luminance: return "luminance";
        case Kind::scale: return "scale";
        case Kind::affine: return "affine";
        case Kind::srgb_to_linear: return "srgb_to_linear";
        case Kind::linear_to_srgb: return "linear_to_srgb";
        case Kind::power_curve: return "power_curve";
        case Kind::pq_to_linear: return "pq_to_linear";
        case Kind::linear_to_pq: return "linear_to_pq";
        case Kind::hlg_to_linear: return "hlg_to_linear";
        case Kind::linear_to_hlg: return "linear_to_hlg";
        case Kind::lab_to_xyz: return "lab_to_xyz";
        case Kind::xyz_to_lab: return "xyz_to_lab";
        case Kind::look_up_curves: return "look_up_curves";
        case Kind::look_up_tetrahedral: return "look_up_tetrahedral";
        case Kind::look_up_trilinear: return "look_up_trilinear";
        case Kind::look_up_inks: return "look_up_inks";
    }
    return {};
}

double PowerCurve::operator()(double x) const {
    return x >= d ? std::pow(std::max(a * x + b, 0.0), g) + e : c * x + f;
}

PowerCurve PowerCurve::inverse() const {
    const double scale = std::pow(a, -g);
    PowerCurve back{.g = 1 / g, .a = scale, .b = -e * scale, .d = (*this)(d), .e = -b / a};
    if (c != 0) {
        back.c = 1 / c;
        back.f = -f / c;
    }
    return back;
}

Operation power_curves(const std::array<PowerCurve, 3>& curves) {
    Operation operation{Kind::power_curve};
    for (const auto term : {&PowerCurve::g, &PowerCurve::a, &PowerCurve::b, &PowerCurve::c,
                            &PowerCurve::d, &PowerCurve::e, &PowerCurve::f}) {
        operation.arguments.push_back({curves[0].*term, curves[1].*term, curves[2].*term, 0});
    }
    return operation;
}

Operation affine(const Matrix& matrix, const Vector& offset) {
    Operation operation{Kind::affine};
    for (std::size_t index = 0; index < 3; ++index) {
        const Vector& row = matrix.rows[index];
        operation.arguments.push_back({row[0], row[1], row[2], offset[index]});
    }
    return operation;
}

std::vector<std::shared_ptr<const Table>> tables_of(const Transform& transform) {
    std::vector<std::shared_ptr<const Table>> tables;
    for (const Operation& operation : transform) {
        if (operation.table && std::ranges::count(tables, operation.table) == 0) {
            tables.push_back(operation.table);
        }
    }
    return tables;
}

void append(Transform& transform, const Transform& more) {
    for (const Operation& next : more) {
        const auto follows = [&](Kind kind) {
            return !transform.empty() && transform.back().kind == kind;
        };
        if (!transform.empty() && undoes(next.kind, transform.back().kind)) {
            transform.pop_back();
        } else if (next.kind == Kind::affine && follows(Kind::affine)) {
            transform.back() = combined(transform.back(), next);
        } else if (next.kind != Kind::luminance || !follows(Kind::luminance)) {
            transform.push_back(next);
        }
        if (!transform.empty() && changes_nothing(transform.back())) {
            transform.pop_back();
        }
    }
}

}  // namespace polyglaze::color
