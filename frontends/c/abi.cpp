// Compile-time checks of the ABI that compiled C programs rely on.

#include "passing.hpp"
#include "polyglaze/polyglaze.h"
#include "polyglaze/polyglaze.hpp"
#include "polyglaze/vulkan.h"

namespace polyglaze::c {
namespace {

/// C constants that are converted by a cast must have the same values as their C++ enumerators.
template <class Enum>
constexpr bool agree(Enum last, int constant) {
    return static_cast<int>(last) == constant;
}

static_assert(agree(Axis::z, PGZ_AXIS_Z));
static_assert(agree(DeviceKind::cpu, PGZ_DEVICE_CPU));
static_assert(agree(ErrorCode::cancelled, PGZ_ERROR_CANCELLED - 1));
static_assert(agree(GlDispatch::fragment, PGZ_GL_DISPATCH_FRAGMENT));
static_assert(agree(KernelParameter::Kind::unknown, PGZ_KERNEL_PARAMETER_UNKNOWN));
static_assert(agree(MapMode::overwrite, PGZ_MAP_OVERWRITE));
static_assert(agree(NativeKind::vulkan_image, PGZ_NATIVE_VULKAN_IMAGE - 1));
static_assert(agree(NumberType::real, PGZ_NUMBER_REAL));
static_assert(agree(Origin::bottom_left, PGZ_ORIGIN_BOTTOM_LEFT - 1));
static_assert(agree(Policy::in_turn, PGZ_POLICY_IN_TURN));
static_assert(agree(Probing::off, PGZ_PROBE_OFF));
static_assert(agree(ScalarType::f16, PGZ_SCALAR_F16));
static_assert(agree(TexelType::f32, PGZ_TEXEL_F32));
static_assert(agree(VulkanFileKind::dma_buf, PGZ_VULKAN_FILE_DMA_BUF));
static_assert(agree(Wrapping::zero, PGZ_SAMPLER_ZERO / PGZ_SAMPLER_REPEAT));
static_assert(zero_stride == PGZ_ZERO_STRIDE);

// Checks each struct's size in its first release. When a struct grows, specialize `first_size` for
// it to keep these true. A struct must not end in padding, since a field that is added there could
// not be told from garbage.
#define POLYGLAZE_FIRST_ENDED_WITH(Struct, field) \
    static_assert(first_size<Struct> == offsetof(Struct, field) + sizeof(Struct::field))

// NOLINTBEGIN(bugprone-sizeof-expression): some of the fields are pointers.
POLYGLAZE_FIRST_ENDED_WITH(pgz_buffer_info, size);
POLYGLAZE_FIRST_ENDED_WITH(pgz_device_info, max_texture_edge);
POLYGLAZE_FIRST_ENDED_WITH(pgz_filter_info, parameter_count);
POLYGLAZE_FIRST_ENDED_WITH(pgz_filter_parameter, choice_count);
POLYGLAZE_FIRST_ENDED_WITH(pgz_image_info, height);
POLYGLAZE_FIRST_ENDED_WITH(pgz_kernel_info, group_size);
POLYGLAZE_FIRST_ENDED_WITH(pgz_kernel_parameter, numbers);
POLYGLAZE_FIRST_ENDED_WITH(pgz_launch_options, group_size);
POLYGLAZE_FIRST_ENDED_WITH(pgz_mapping_info, strides);
POLYGLAZE_FIRST_ENDED_WITH(pgz_native_array, vulkan_usage);
POLYGLAZE_FIRST_ENDED_WITH(pgz_native_view, texture_height);
POLYGLAZE_FIRST_ENDED_WITH(pgz_opencl_handles, queue);
POLYGLAZE_FIRST_ENDED_WITH(pgz_pipeline_info, height);
POLYGLAZE_FIRST_ENDED_WITH(pgz_render_options, report);
POLYGLAZE_FIRST_ENDED_WITH(pgz_report_info, explanation);
POLYGLAZE_FIRST_ENDED_WITH(pgz_tuning_info, changes);
POLYGLAZE_FIRST_ENDED_WITH(pgz_view, channel_stride);
POLYGLAZE_FIRST_ENDED_WITH(pgz_vulkan_file, bytes);
POLYGLAZE_FIRST_ENDED_WITH(pgz_vulkan_handles, user);
// NOLINTEND(bugprone-sizeof-expression)

}  // namespace
}  // namespace polyglaze::c
