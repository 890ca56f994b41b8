// The sets of constants that are converted by a cast must count as their enumerations do.

#include "polyglaze/polyglaze.h"
#include "polyglaze/polyglaze.hpp"

namespace polyglaze::c {
namespace {

template <class Enum>
constexpr bool agree(Enum last, int constant) {
    return static_cast<int>(last) == constant;
}

static_assert(agree(Axis::z, PGZ_AXIS_Z));
static_assert(agree(DeviceKind::cpu, PGZ_DEVICE_CPU));
static_assert(agree(ErrorCode::cancelled, PGZ_ERROR_CANCELLED - 1));
static_assert(agree(GlDispatch::fragment, PGZ_GL_DISPATCH_FRAGMENT));
static_assert(agree(KernelParameter::Kind::unknown, PGZ_PARAMETER_UNKNOWN));
static_assert(agree(MapMode::overwrite, PGZ_MAP_OVERWRITE));
static_assert(agree(NativeKind::gl_framebuffer, PGZ_NATIVE_GL_FRAMEBUFFER - 1));
static_assert(agree(NumberType::real, PGZ_NUMBER_REAL));
static_assert(agree(Origin::bottom_left, PGZ_ORIGIN_BOTTOM_LEFT - 1));
static_assert(agree(Policy::in_turn, PGZ_POLICY_IN_TURN));
static_assert(agree(Probing::off, PGZ_PROBE_OFF));
static_assert(agree(ScalarType::f64, PGZ_SCALAR_F64));
static_assert(agree(TexelType::f32, PGZ_TEXEL_F32));
static_assert(agree(Wrapping::zero, PGZ_SAMPLER_ZERO / PGZ_SAMPLER_REPEAT));

}  // namespace
}  // namespace polyglaze::c
