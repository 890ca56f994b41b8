#ifndef POLYGLAZE_POLYGLAZE_H
#define POLYGLAZE_POLYGLAZE_H

// Polyglaze for C99 and later (docs/c.md). Each function behaves like its counterpart in the C++
// headers, and may be called from the same threads.
//
// Status.   A function that can fail returns a pgz_status, and pgz_last_error() says why.
// Handles.  You own each handle that a function gives you, and release it with its `_unref`. On
//           failure the handle is NULL. A handle keeps alive what it needs. Strings that you get
//           from a handle last as long as the handle does.
// Structs.  A struct that starts with `struct_size` may grow in later releases. Set that field to
//           the struct's `sizeof`, even if a function is to fill the struct in. Zero is the default
//           of every other field.
// Lists.    A function writes up to `capacity` items, and sets `count` to how many there are.
//           In a list of handles, the unused elements are set to NULL.
// NULL.     NULL is refused as an invalid argument, unless a comment allows it. `_ref` and `_unref`
//           ignore it, and NULL options mean the default options.
// Numbers.  Later releases may add constants to any of the sets below.

// NOLINTBEGIN(modernize-*): this is C.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PGZ_VERSION_MAJOR 0
#define PGZ_VERSION_MINOR 1
#define PGZ_VERSION_PATCH 0

#define PGZ_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pgz_color_space pgz_color_space;
typedef struct pgz_device pgz_device;
typedef struct pgz_filter pgz_filter;
typedef struct pgz_image pgz_image;
typedef struct pgz_pinned_image pgz_pinned_image;
typedef struct pgz_pipeline pgz_pipeline;
typedef struct pgz_report pgz_report;
typedef struct pgz_tuning pgz_tuning;
typedef struct pgz_surface pgz_surface;
typedef struct pgz_variable pgz_variable;
typedef struct pgz_buffer pgz_buffer;
typedef struct pgz_mapping pgz_mapping;
typedef struct pgz_texture pgz_texture;
typedef struct pgz_kernel pgz_kernel;
typedef struct pgz_event pgz_event;

// ---- The library ----

typedef int32_t pgz_status;
enum {
    PGZ_OK,
    PGZ_ERROR_INVALID_ARGUMENT,
    PGZ_ERROR_INVALID_FILTER,  ///< A filter's or a kernel's source is wrong.
    PGZ_ERROR_UNSUPPORTED,
    PGZ_ERROR_LIMIT_EXCEEDED,
    PGZ_ERROR_NO_DEVICE,
    PGZ_ERROR_OUT_OF_MEMORY,
    PGZ_ERROR_BUILD_FAILED,
    PGZ_ERROR_DEVICE_FAILED,
    PGZ_ERROR_IO,
    PGZ_ERROR_INTERNAL,
    PGZ_ERROR_DEVICE_LOST,
    PGZ_ERROR_CANCELLED,  ///< A callback returned false, or a pipeline was stopped.
};

/// Such as "out_of_memory".
PGZ_API const char* pgz_status_name(pgz_status status);

/// The message of this thread's latest failure, valid until its next failure. Never NULL.
PGZ_API const char* pgz_last_error(void);

/// The version of the library that is loaded, such as "0.1.0".
PGZ_API const char* pgz_version(void);

PGZ_API pgz_status pgz_clear_cache(void);
PGZ_API pgz_status pgz_start_trace(void);
PGZ_API pgz_status pgz_finish_trace(const char* path);

// ---- Devices ----

typedef int32_t pgz_device_kind;
enum { PGZ_DEVICE_GPU, PGZ_DEVICE_ACCELERATOR, PGZ_DEVICE_CPU };

typedef int32_t pgz_policy;
enum { PGZ_POLICY_BALANCED, PGZ_POLICY_GREEDY, PGZ_POLICY_IN_TURN };

typedef int32_t pgz_probing;
enum { PGZ_PROBE_ONCE, PGZ_PROBE_AGAIN, PGZ_PROBE_OFF };

typedef struct pgz_device_info {
    size_t struct_size;
    const char* id;   ///< Such as "opencl:0".
    const char* api;  ///< "opencl", "gl-compute" or "gl-fragment".
    const char* name;
    const char* vendor;
    const char* driver;
    pgz_device_kind kind;
    bool was_probed;
    bool doubles;
    bool unified_memory;
    bool bit_operations;
    uint64_t memory;
    uint64_t max_allocation;
    uint64_t shared_memory;
    uint64_t max_group_size;
    uint64_t compute_units;
    uint64_t max_texture_edge;
    uint64_t subgroup_size;  ///< 0 if kernels may not use subgroup operations.
} pgz_device_info;

/// Affects only drivers that are not loaded yet, so call it first.
PGZ_API pgz_status pgz_set_probing(pgz_probing probing);

/// Sets how many threads the native device uses for one launch. 0 restores the default.
PGZ_API pgz_status pgz_set_threads(uint32_t count);

/// Finds the first device that matches "auto", an id, an API, a kind such as "gpu", or part of a
/// name.
PGZ_API pgz_status pgz_device_find(const char* selector, pgz_device** device);

/// Lists the devices of "all", "auto", or selectors separated by commas. A `selection` of NULL
/// lists every usable device, and does not fail if there is none.
PGZ_API pgz_status pgz_device_select(const char* selection, pgz_device** devices, size_t capacity,
                                     size_t* count);

/// Calls `visit` for each driver that offers no usable device. The strings last for that call.
PGZ_API pgz_status pgz_visit_unusable_drivers(void (*visit)(void* user, const char* api,
                                                            const char* name, const char* reason),
                                              void* user);

PGZ_API pgz_status pgz_device_get_info(const pgz_device* device, pgz_device_info* info);
PGZ_API pgz_status pgz_device_set_memory_limit(const pgz_device* device, uint64_t bytes);

/// Frees all that Polyglaze created on the device, as `Device::release`. The handle stays valid.
PGZ_API pgz_status pgz_device_free_resources(const pgz_device* device);

/// Frees the resources of an adopted GL context that was destroyed or reset, without a GL call.
PGZ_API pgz_status pgz_device_report_lost(const pgz_device* device);

/// Whether two handles name the same device.
PGZ_API bool pgz_device_equal(const pgz_device* one, const pgz_device* other);

PGZ_API pgz_device* pgz_device_ref(pgz_device* device);
PGZ_API void pgz_device_unref(pgz_device* device);

// ---- Arguments of filters and kernels ----

/// At most one filtering constant and one wrapping constant, joined by `|`. 0 means the nearest
/// texel, clamping to the edge, and coordinates from 0 to 1.
typedef uint32_t pgz_sampler;
enum {
    PGZ_SAMPLER_LINEAR = 0x1,
    PGZ_SAMPLER_REPEAT = 0x10,
    PGZ_SAMPLER_MIRROR = 0x20,
    PGZ_SAMPLER_ZERO = 0x30,
    PGZ_SAMPLER_UNNORMALIZED = 0x100,
};

enum {
    PGZ_ARGUMENT_NUMBER = 1,
    PGZ_ARGUMENT_NUMBERS,
    PGZ_ARGUMENT_CHOICE,
    PGZ_ARGUMENT_IMAGE,
    PGZ_ARGUMENT_BYTES,
    PGZ_ARGUMENT_BUFFER,
    PGZ_ARGUMENT_TEXTURE,
    PGZ_ARGUMENT_SAMPLER,
    PGZ_ARGUMENT_LOCAL_MEMORY,
    PGZ_ARGUMENT_VARIABLE,
};

/// Make one with the functions below. What it points to must last only until the function that
/// takes the argument returns.
typedef struct pgz_argument {
    const char* name;
    int32_t kind;
    pgz_sampler sampler;
    double number;
    const void* data;
    uint64_t count;
} pgz_argument;

// For filters and kernels.

PGZ_API pgz_argument pgz_arg_number(const char* name, double number);

/// The components of a vector, a matrix (by columns) or an array.
PGZ_API pgz_argument pgz_arg_numbers(const char* name, const double* numbers, size_t count);

// For filters.

PGZ_API pgz_argument pgz_arg_choice(const char* name, const char* choice);
PGZ_API pgz_argument pgz_arg_image(const char* name, const pgz_image* image);

/// A value that a pipeline can change from run to run.
PGZ_API pgz_argument pgz_arg_variable(const char* name, const pgz_variable* variable);

// For kernels.

/// The raw bytes of a block, of a struct, or of a number in its exact type.
PGZ_API pgz_argument pgz_arg_bytes(const char* name, const void* bytes, size_t size);
PGZ_API pgz_argument pgz_arg_buffer(const char* name, const pgz_buffer* buffer);
PGZ_API pgz_argument pgz_arg_texture(const char* name, const pgz_texture* texture,
                                     pgz_sampler sampler);
PGZ_API pgz_argument pgz_arg_sampler(const char* name, pgz_sampler sampler);
PGZ_API pgz_argument pgz_arg_local_memory(const char* name, uint64_t bytes);

// ---- Filters ----

typedef int32_t pgz_number_type;
enum { PGZ_NUMBER_BOOLEAN, PGZ_NUMBER_INTEGER, PGZ_NUMBER_UNSIGNED_INTEGER, PGZ_NUMBER_REAL };

typedef struct pgz_filter_info {
    size_t struct_size;
    const char* name;
    const char* description;
    const char* const* inputs;  ///< The first is the image that the filter is applied to.
    size_t input_count;
    size_t parameter_count;
} pgz_filter_info;

typedef struct pgz_filter_parameter {
    size_t struct_size;
    const char* name;
    const char* description;
    const char* type;  ///< As GLSL writes it.
    pgz_number_type number_type;
    bool is_optional;
    const double* defaults;  ///< One for each component.
    size_t default_count;
    double minimum;
    double maximum;
    const char* const* choices;
    size_t choice_count;
} pgz_filter_parameter;

/// Calls `visit` for each built-in filter. The name lasts for that call.
PGZ_API pgz_status pgz_visit_builtin_filters(void (*visit)(void* user, const char* name),
                                             void* user);

PGZ_API pgz_status pgz_filter_builtin(const char* name, pgz_filter** filter);
PGZ_API pgz_status pgz_filter_from_file(const char* path, pgz_filter** filter);

/// `name` identifies the source in error messages, and may be NULL.
PGZ_API pgz_status pgz_filter_from_source(const char* source, const char* name,
                                          pgz_filter** filter);

PGZ_API pgz_status pgz_filter_get_info(const pgz_filter* filter, pgz_filter_info* info);
PGZ_API pgz_status pgz_filter_get_parameter(const pgz_filter* filter, size_t index,
                                            pgz_filter_parameter* parameter);

PGZ_API pgz_filter* pgz_filter_ref(pgz_filter* filter);
PGZ_API void pgz_filter_unref(pgz_filter* filter);

// ---- Color spaces (docs/color.md) ----

PGZ_API pgz_status pgz_color_space_from_icc(const void* profile, size_t size,
                                            pgz_color_space** space);

/// By the code points of ITU-T H.273.
PGZ_API pgz_status pgz_color_space_from_cicp(int32_t primaries, int32_t transfer,
                                             pgz_color_space** space);

/// CIE L*a*b* with the white D50.
PGZ_API pgz_status pgz_color_space_lab(pgz_color_space** space);

/// Gives the space's ICC profile, or an equivalent one for `channels` channels. The bytes last as
/// long as the handle. The size is 0 for PQ and HLG.
PGZ_API pgz_status pgz_color_space_get_icc(const pgz_color_space* space, int32_t channels,
                                           const void** profile, size_t* size);

/// Both codes are set to 0 if the space has no code points.
PGZ_API pgz_status pgz_color_space_get_cicp(const pgz_color_space* space, int32_t* primaries,
                                            int32_t* transfer);

PGZ_API pgz_color_space* pgz_color_space_ref(pgz_color_space* space);
PGZ_API void pgz_color_space_unref(pgz_color_space* space);

// ---- Pixels ----

/// A channel layout and a sample type, and at most one constant of each further group, joined by
/// `|`.
typedef uint32_t pgz_format;
enum {
    PGZ_GREY = 0x1,
    PGZ_GREY_ALPHA = 0x2,
    PGZ_RGB = 0x3,
    PGZ_RGBA = 0x4,
    PGZ_BGR = 0x13,
    PGZ_BGRA = 0x14,
    PGZ_CHANNEL_COUNT_MASK = 0xf,

    PGZ_U8 = 0x100,
    PGZ_U16 = 0x200,
    PGZ_F16 = 0x300,
    PGZ_F32 = 0x400,
    PGZ_I8 = 0x500,  ///< This and the next four are for the host's memory only.
    PGZ_I16 = 0x600,
    PGZ_I32 = 0x700,
    PGZ_U32 = 0x800,
    PGZ_F64 = 0x900,
    PGZ_SAMPLE_TYPE_MASK = 0xf00,

    // Without one of these, PGZ_U8 and PGZ_U16 have the sRGB curve and floats are linear. Other
    // integers are plain data, and so is a source of one channel of more than 8 bits.
    PGZ_CURVE_SRGB = 0x1000,
    PGZ_CURVE_LINEAR = 0x2000,
    PGZ_CURVE_DATA = 0x3000,  ///< Not color: never converted.
    PGZ_CURVE_BT709 = 0x4000,
    PGZ_CURVE_PQ = 0x5000,
    PGZ_CURVE_HLG = 0x6000,
    PGZ_CURVE_MASK = 0xff000,

    // Without one of these, the primaries are sRGB's.
    PGZ_PRIMARIES_DISPLAY_P3 = 0x100000,
    PGZ_PRIMARIES_BT2020 = 0x200000,
    PGZ_PRIMARIES_MASK = 0xff00000,

    // Without one of these, color has straight alpha, and plain data has none.
    PGZ_PREMULTIPLIED = 0x10000000,
    PGZ_ALPHA_NONE = 0x20000000,  ///< The last of two or four channels is not alpha.
    PGZ_ALPHA_STRAIGHT = 0x30000000,

    PGZ_GREY8 = PGZ_GREY | PGZ_U8,
    PGZ_RGB8 = PGZ_RGB | PGZ_U8,
    PGZ_RGBA8 = PGZ_RGBA | PGZ_U8,
    PGZ_BGR8 = PGZ_BGR | PGZ_U8,
    PGZ_BGRA8 = PGZ_BGRA | PGZ_U8,
    PGZ_RGBA16 = PGZ_RGBA | PGZ_U16,
    PGZ_RGBA16F = PGZ_RGBA | PGZ_F16,
    PGZ_RGBA32F = PGZ_RGBA | PGZ_F32,
};

/// Pixels in the caller's memory. A source's pixels are never written.
typedef struct pgz_view {
    size_t struct_size;
    void* data;  ///< The first channel of the top left pixel.
    int64_t width;
    int64_t height;
    pgz_format format;

    // Distances in bytes, of either sign. Zero stands for tight, interleaved packing.
    int64_t row_stride;
    int64_t pixel_stride;
    int64_t channel_stride;

    const pgz_color_space* color_space;  ///< Unless NULL, it replaces the curve and the primaries.
} pgz_view;

/// A view of tightly packed pixels.
static inline pgz_view pgz_view_of(const void* data, int64_t width, int64_t height,
                                   pgz_format format) {
    void* const pixels = (void*)(uintptr_t)data;  // NOLINT(*-int-to-ptr): spares users a warning.
    const pgz_view view = {sizeof view, pixels, width, height, format, 0, 0, 0, NULL};
    return view;
}

/// A rectangle of pixels, from the image's top left.
typedef struct pgz_region {
    int64_t x;
    int64_t y;
    int64_t width;
    int64_t height;
} pgz_region;

/// Fills a strip of a source or receives a strip of a result, on the rendering thread. It returns
/// true to continue. Strips have the full width and come from the top down, each row once. So a
/// source is also asked for every row above a part that is rendered; to supply only a region, see
/// `pgz_image_from_part`.
typedef bool (*pgz_region_callback)(void* user, const pgz_region* region, const pgz_view* view);

/// Host memory that one device reads and writes without a staging copy.
PGZ_API pgz_status pgz_pinned_image_new(const pgz_device* device, int64_t width, int64_t height,
                                        pgz_format format, pgz_pinned_image** pinned);
PGZ_API pgz_status pgz_pinned_image_get_view(const pgz_pinned_image* pinned, pgz_view* view);

PGZ_API pgz_pinned_image* pgz_pinned_image_ref(pgz_pinned_image* pinned);
PGZ_API void pgz_pinned_image_unref(pgz_pinned_image* pinned);

// ---- Images ----

typedef struct pgz_image_info {
    size_t struct_size;
    pgz_format format;  ///< The source's, with any color or alpha that a filter has added.
    bool is_reinterpreted;
    int64_t width;
    int64_t height;
} pgz_image_info;

/// Refers to the pixels, without a copy. Each render reads their current values.
PGZ_API pgz_status pgz_image_from_view(const pgz_view* pixels, pgz_image** image);

/// As above, for one part of a larger image whose other samples are zero.
PGZ_API pgz_status pgz_image_from_part(int64_t width, int64_t height, const pgz_view* part,
                                       int64_t x, int64_t y, pgz_image** image);

/// `destroy`, unless it is NULL, is called with `user` when no image needs the callback any more,
/// or on failure.
PGZ_API pgz_status pgz_image_from_callback(int64_t width, int64_t height, pgz_format format,
                                           pgz_region_callback source, void* user,
                                           void (*destroy)(void* user), pgz_image** image);

/// As above, with a color space.
PGZ_API pgz_status pgz_image_from_callback_in_space(int64_t width, int64_t height,
                                                    pgz_format format,
                                                    const pgz_color_space* color_space,
                                                    pgz_region_callback source, void* user,
                                                    void (*destroy)(void* user), pgz_image** image);

/// Loads the table in a .cube file, for the filter `lut`.
PGZ_API pgz_status pgz_image_from_cube_file(const char* path, pgz_image** image);

/// Checks the arguments and gives a new image. Nothing is computed yet.
PGZ_API pgz_status pgz_image_apply(const pgz_image* image, const pgz_filter* filter,
                                   const pgz_argument* arguments, size_t argument_count,
                                   pgz_image** result);
PGZ_API pgz_status pgz_image_apply_builtin(const pgz_image* image, const char* name,
                                           const pgz_argument* arguments, size_t argument_count,
                                           pgz_image** result);

PGZ_API pgz_status pgz_image_get_info(const pgz_image* image, pgz_image_info* info);

/// The color space with which to tag a file of the image. It is NULL for plain data.
PGZ_API pgz_status pgz_image_get_color_space(const pgz_image* image, pgz_color_space** space);

/// The area of `input`, which `image` was made from, on which `region` of `image` depends.
PGZ_API pgz_status pgz_image_get_region_needed(const pgz_image* image, const pgz_image* input,
                                               const pgz_region* region, pgz_region* needed);

PGZ_API pgz_image* pgz_image_ref(pgz_image* image);
PGZ_API void pgz_image_unref(pgz_image* image);

// ---- Rendering ----

enum {
    /// Check first that the filters other than built-ins read only within their reach. The first
    /// read beyond it gives PGZ_ERROR_INVALID_FILTER. This is slow.
    PGZ_CHECK_REACH = 1,
};

typedef struct pgz_render_options {
    size_t struct_size;
    pgz_device* const* devices;  ///< These share the tiles. With none, Polyglaze chooses.
    size_t device_count;
    pgz_policy policy;
    pgz_format intermediates;  ///< A sample type. The default is PGZ_F32.
    int64_t max_tile_edge;
    uint64_t memory_limit;
    bool no_fusion;

    // These are called on the rendering thread, and return true to continue. The `device` handle is
    // valid during the call; use `pgz_device_ref` to keep it.
    bool (*progress)(void* user, double share_done);
    bool (*on_failover)(void* user, pgz_device* device, pgz_status status, const char* message);
    void* user;

    /// If not NULL, receives a report. The render then waits for the device, to time the work.
    pgz_report** report;

    /// The result's color space, where a function takes a `format` instead of a view. It may be
    /// NULL.
    const pgz_color_space* color_space;

    uint64_t checks;  ///< 0, or PGZ_CHECK_REACH.
} pgz_render_options;

typedef struct pgz_report_info {
    size_t struct_size;
    uint64_t passes;
    uint64_t tiles;
    uint64_t programs_compiled;
    uint64_t plans_made;
    double kernel_seconds;
    const char* explanation;  ///< For people, not parsers.
} pgz_report_info;

/// Statistics of one channel's samples, with integers scaled to 0..1.
typedef struct pgz_statistics {
    double minimum;
    double maximum;
    double mean;
} pgz_statistics;

/// Returns when the pixels are in the destination, which may overlap a source.
PGZ_API pgz_status pgz_image_render(const pgz_image* image, const pgz_view* destination,
                                    const pgz_render_options* options);

/// As above, for only the part that has the destination's size and its top left at `x` and `y`.
PGZ_API pgz_status pgz_image_render_part(const pgz_image* image, const pgz_view* destination,
                                         int64_t x, int64_t y, const pgz_render_options* options);

PGZ_API pgz_status pgz_image_render_to_callback(const pgz_image* image, pgz_format format,
                                                pgz_region_callback sink, void* user,
                                                const pgz_render_options* options);

/// With a `format` of 0, the result keeps 32-bit floats, and can replace the image in every use.
PGZ_API pgz_status pgz_image_render_to_device(const pgz_image* image, pgz_format format,
                                              const pgz_render_options* options,
                                              pgz_image** result);

/// `channels` must have one element for each channel of `format`, and `histograms`, unless it is
/// NULL, `bins` elements for each.
PGZ_API pgz_status pgz_image_statistics(const pgz_image* image, pgz_format format, int32_t bins,
                                        const pgz_render_options* options, pgz_statistics* channels,
                                        uint64_t* histograms);

/// Waits for the device work that produces the image's sources.
PGZ_API pgz_status pgz_image_wait(const pgz_image* image);

PGZ_API pgz_status pgz_report_get_info(const pgz_report* report, pgz_report_info* info);

/// Lists the devices that did the work.
PGZ_API pgz_status pgz_report_get_devices(const pgz_report* report, pgz_device** devices,
                                          size_t capacity, size_t* count);

PGZ_API pgz_report* pgz_report_ref(pgz_report* report);
PGZ_API void pgz_report_unref(pgz_report* report);

// ---- Tuning (docs/tuning.md) ----

typedef struct pgz_tuning_info {
    size_t struct_size;

    /// The time of one run on the device: with the default schedule, and with the winner. They are
    /// equal if there is no winner.
    double default_seconds;
    double best_seconds;

    uint64_t schedules_tried;
    uint64_t schedules_rejected;  ///< Those that were faster, but gave other bytes.
    bool is_saved;                ///< Whether there is a winner, and it is in the cache on disk.
    const char* changes;          ///< How the winner differs, or empty. For people, not parsers.
} pgz_tuning_info;

/// Tries other schedules for rendering the image in `format` for up to `seconds`, and keeps the
/// fastest in the cache, where later renders and pipelines find it. Their bytes do not change. The
/// image may depend on placeholders and variables. The options' `report` gets NULL, and `tuning`
/// may be NULL.
PGZ_API pgz_status pgz_image_tune(const pgz_image* image, pgz_format format, double seconds,
                                  const pgz_render_options* options, pgz_tuning** tuning);

PGZ_API pgz_status pgz_tuning_get_info(const pgz_tuning* tuning, pgz_tuning_info* info);

/// The device that was tuned.
PGZ_API pgz_status pgz_tuning_get_device(const pgz_tuning* tuning, pgz_device** device);

PGZ_API pgz_tuning* pgz_tuning_ref(pgz_tuning* tuning);
PGZ_API void pgz_tuning_unref(pgz_tuning* tuning);

// ---- The application's own context and objects (docs/embedding.md) ----

typedef int32_t pgz_gl_dispatch;
enum { PGZ_GL_DISPATCH_AUTOMATIC, PGZ_GL_DISPATCH_COMPUTE, PGZ_GL_DISPATCH_FRAGMENT };

/// Such as `eglGetProcAddress` or `glfwGetProcAddress`.
typedef void (*pgz_gl_function)(void);
typedef pgz_gl_function (*pgz_gl_loader)(const char* name);

typedef int32_t pgz_native_kind;
enum {
    PGZ_NATIVE_OPENCL_BUFFER = 1,
    PGZ_NATIVE_GL_BUFFER,
    PGZ_NATIVE_GL_TEXTURE,
    PGZ_NATIVE_GL_FRAMEBUFFER,  ///< The framebuffer that is bound for drawing at each render.
    PGZ_NATIVE_CUDA_POINTER,    ///< An address in the primary context of a CUDA device.
    PGZ_NATIVE_VULKAN_BUFFER,   ///< polyglaze/vulkan.h makes views of these two kinds.
    PGZ_NATIVE_VULKAN_IMAGE,
};

/// A stride of no bytes, which repeats the same elements along an axis. 0 is the usual stride.
#define PGZ_ZERO_STRIDE INT64_MIN

/// Tells the application that Polyglaze has finished with its memory. It is called once, on any
/// thread, and also if the function that it was given to fails.
typedef void (*pgz_release_callback)(void* user);

typedef int32_t pgz_origin;
enum {
    PGZ_ORIGIN_USUAL,  ///< The bottom left of a framebuffer, and the top left of anything else.
    PGZ_ORIGIN_TOP_LEFT,
    PGZ_ORIGIN_BOTTOM_LEFT,
};

/// Pixels in an object on a device. `NativeView` explains the fields.
typedef struct pgz_native_view {
    size_t struct_size;
    pgz_native_kind kind;
    uintptr_t handle;  ///< The API's handle, name or address for the object.
    int64_t width;
    int64_t height;
    pgz_format format;
    pgz_origin origin;
    int64_t offset;
    int64_t row_stride;
    int64_t x;
    int64_t y;
    int64_t texture_width;
    int64_t texture_height;
    const pgz_color_space* color_space;  ///< As in `pgz_view`. Polyglaze fills it in with NULL.
    int64_t pixel_stride;
    int64_t channel_stride;
    void* stream;

    // As in `VulkanObjectInfo`.
    uint64_t vulkan_usage;
    uint32_t vulkan_format;
    uint32_t vulkan_flags;
    uint32_t vulkan_layout;
    uint32_t vulkan_final_layout;
} pgz_native_view;

/// A view of tightly packed pixels on a CUDA device. `stream` is a `CUstream`, and may be NULL.
PGZ_API pgz_native_view pgz_cuda_pointer(const void* address, int64_t width, int64_t height,
                                         pgz_format format, void* stream);

typedef struct pgz_opencl_handles {
    size_t struct_size;
    void* platform;
    void* device;
    void* context;
    void* queue;
} pgz_opencl_handles;

/// A device for the GL context that is current on this thread. That context must be current
/// whenever the device is used.
PGZ_API pgz_status pgz_adopt_gl_context(pgz_gl_loader loader, pgz_gl_dispatch dispatch,
                                        pgz_device** device);

/// One device for each device of a `cl_context`. They create their own queues.
PGZ_API pgz_status pgz_adopt_opencl_context(void* context, pgz_device** devices, size_t capacity,
                                            size_t* count);

/// A device that puts all its work on a `cl_command_queue` of that `cl_context`.
PGZ_API pgz_status pgz_adopt_opencl_queue(void* context, void* queue, pgz_device** device);

/// The OpenCL objects are not retained for the caller.
PGZ_API pgz_status pgz_device_get_opencl_handles(const pgz_device* device,
                                                 pgz_opencl_handles* handles);

/// Wraps an object, which the application still owns.
PGZ_API pgz_status pgz_surface_new(const pgz_device* device, const pgz_native_view* view,
                                   pgz_surface** surface);

/// The same, and calls `release` once the surface and its images are gone and the work on the
/// object has ended.
PGZ_API pgz_status pgz_surface_new_with_owner(const pgz_device* device, const pgz_native_view* view,
                                              pgz_release_callback release, void* user,
                                              pgz_surface** surface);

/// For a CUDA pointer: changes the stream of later renders. It may be NULL.
PGZ_API pgz_status pgz_surface_set_stream(const pgz_surface* surface, void* stream);
PGZ_API pgz_status pgz_surface_copy_to_texture(const pgz_surface* surface,
                                               const pgz_texture* texture);
PGZ_API pgz_status pgz_surface_copy_from_texture(const pgz_surface* surface,
                                                 const pgz_texture* texture);
PGZ_API pgz_status pgz_surface_wait(const pgz_surface* surface);
PGZ_API pgz_status pgz_surface_detach(const pgz_surface* surface);

PGZ_API pgz_surface* pgz_surface_ref(pgz_surface* surface);
PGZ_API void pgz_surface_unref(pgz_surface* surface);

PGZ_API pgz_status pgz_image_from_surface(const pgz_surface* surface, pgz_image** image);
PGZ_API pgz_status pgz_image_render_to_surface(const pgz_image* image,
                                               const pgz_surface* destination,
                                               const pgz_render_options* options);

/// The object that holds a result of `pgz_image_render_to_device`. It may be read for as long as
/// the image lives.
PGZ_API pgz_status pgz_image_get_native_view(const pgz_image* image, pgz_native_view* view);

// CUDA. polyglaze/cuda.hpp explains these. A stream is a `CUstream` or a `cudaStream_t`.

PGZ_API pgz_status pgz_cuda_device(int ordinal, pgz_device** device);
PGZ_API pgz_status pgz_device_get_cuda_ordinal(const pgz_device* device, int* ordinal);
PGZ_API pgz_status pgz_device_get_cuda_stream(const pgz_device* device, void** stream);

/// As `pgz_image_get_native_view`, but makes `stream` wait for the result, and not the host.
PGZ_API pgz_status pgz_image_get_cuda_view(const pgz_image* image, void* stream,
                                           pgz_native_view* view);

// ---- Prepared pipelines ----

// A pipeline's graph is an ordinary image that is made from placeholders, with variables as
// arguments. One thread at a time may use a pipeline; only `pgz_pipeline_request_stop`, `_ref` and
// `_unref` may be called concurrently with the other functions.

typedef struct pgz_pipeline_info {
    size_t struct_size;
    pgz_format format;  ///< As in `pgz_image_info`.
    int64_t width;
    int64_t height;
} pgz_pipeline_info;

/// Stands for pixels that a pipeline is given later. `color_space` may be NULL.
PGZ_API pgz_status pgz_image_placeholder(int64_t width, int64_t height, pgz_format format,
                                         const pgz_color_space* color_space, pgz_image** image);

PGZ_API pgz_status pgz_variable_from_number(double initial, pgz_variable** variable);
PGZ_API pgz_status pgz_variable_from_numbers(const double* initial, size_t count,
                                             pgz_variable** variable);
PGZ_API pgz_status pgz_variable_from_choice(const char* initial, pgz_variable** variable);

/// One number, for whose whole range `pgz_pipeline_prepare` builds the kernels.
PGZ_API pgz_status pgz_variable_in_range(double initial, double minimum, double maximum,
                                         pgz_variable** variable);

PGZ_API pgz_variable* pgz_variable_ref(pgz_variable* variable);
PGZ_API void pgz_variable_unref(pgz_variable* variable);

/// The options are copied, and hold for every run; their `user` must last as long as the pipeline.
/// Their `report`, unless it is NULL, receives one handle now, whose contents each run replaces.
PGZ_API pgz_status pgz_pipeline_new(const pgz_image* result, const pgz_render_options* options,
                                    pgz_pipeline** pipeline);

/// Gives a placeholder pixels, without a copy. Each run reads them, until others are set.
PGZ_API pgz_status pgz_pipeline_set_view(pgz_pipeline* pipeline, const pgz_image* placeholder,
                                         const pgz_view* pixels);

/// As above, for an image to which no filter has been applied, such as a result on a device.
PGZ_API pgz_status pgz_pipeline_set_image(pgz_pipeline* pipeline, const pgz_image* placeholder,
                                          const pgz_image* source);

// These change a variable for this pipeline. A wrong value fails the next call that needs it.

PGZ_API pgz_status pgz_pipeline_set_number(pgz_pipeline* pipeline, const pgz_variable* variable,
                                           double number);
PGZ_API pgz_status pgz_pipeline_set_numbers(pgz_pipeline* pipeline, const pgz_variable* variable,
                                            const double* numbers, size_t count);
PGZ_API pgz_status pgz_pipeline_set_choice(pgz_pipeline* pipeline, const pgz_variable* variable,
                                           const char* choice);

/// Describes the result, with the present pixels and values.
PGZ_API pgz_status pgz_pipeline_get_info(pgz_pipeline* pipeline, pgz_pipeline_info* info);

/// Opens the device, and builds the kernels for a result in `format`. Without this, a run builds
/// what it lacks.
PGZ_API pgz_status pgz_pipeline_prepare(pgz_pipeline* pipeline, pgz_format format);

/// As above, for results that go to such a view or surface, which is not written.
PGZ_API pgz_status pgz_pipeline_prepare_for_view(pgz_pipeline* pipeline,
                                                 const pgz_view* destination);
PGZ_API pgz_status pgz_pipeline_prepare_for_surface(pgz_pipeline* pipeline,
                                                    const pgz_surface* destination);

/// Starts `pgz_pipeline_prepare` in the background. The pipeline can be used meanwhile, and its
/// last `_unref` stops the preparation.
PGZ_API pgz_status pgz_pipeline_prepare_async(pgz_pipeline* pipeline, pgz_format format);

/// Waits for the preparations that were started in the background, and returns the first failure.
PGZ_API pgz_status pgz_pipeline_wait(pgz_pipeline* pipeline);

PGZ_API pgz_status pgz_pipeline_run(pgz_pipeline* pipeline, const pgz_view* destination);
PGZ_API pgz_status pgz_pipeline_run_to_surface(pgz_pipeline* pipeline,
                                               const pgz_surface* destination);

/// The result's memory serves a later run once you have released the result.
PGZ_API pgz_status pgz_pipeline_run_to_device(pgz_pipeline* pipeline, pgz_format format,
                                              pgz_image** result);

/// Makes running and preparing fail with PGZ_ERROR_CANCELLED until `pgz_pipeline_clear_stop`. It
/// also ends a preparation that has begun. Any thread may call it, but not a signal handler.
PGZ_API pgz_status pgz_pipeline_request_stop(pgz_pipeline* pipeline);
PGZ_API pgz_status pgz_pipeline_clear_stop(pgz_pipeline* pipeline);

/// Sets whether a stop also ends a run that has begun, even while it waits for a build. That is off
/// at first, because an interruptible run of a large image costs as much as an ordinary render.
PGZ_API pgz_status pgz_pipeline_set_interruptible(pgz_pipeline* pipeline, bool is_interruptible);

PGZ_API pgz_pipeline* pgz_pipeline_ref(pgz_pipeline* pipeline);
PGZ_API void pgz_pipeline_unref(pgz_pipeline* pipeline);

// ---- Buffers and textures of compute kernels (docs/kernels.md) ----

typedef int32_t pgz_axis;
enum { PGZ_AXIS_X, PGZ_AXIS_Y, PGZ_AXIS_Z };

typedef int32_t pgz_map_mode;
enum { PGZ_MAP_READ, PGZ_MAP_READ_WRITE, PGZ_MAP_OVERWRITE };

typedef int32_t pgz_texel_type;
enum {
    PGZ_TEXEL_UNORM8,
    PGZ_TEXEL_SNORM8,
    PGZ_TEXEL_U8,
    PGZ_TEXEL_I8,
    PGZ_TEXEL_UNORM16,
    PGZ_TEXEL_SNORM16,
    PGZ_TEXEL_U16,
    PGZ_TEXEL_I16,
    PGZ_TEXEL_F16,
    PGZ_TEXEL_U32,
    PGZ_TEXEL_I32,
    PGZ_TEXEL_F32,
};

typedef struct pgz_buffer_info {
    size_t struct_size;
    uint64_t shape[3];
    uint64_t element_size;
    uint64_t size;  ///< In bytes.
} pgz_buffer_info;

typedef struct pgz_mapping_info {
    size_t struct_size;
    void* data;
    uint64_t strides[3];  ///< In bytes.
} pgz_mapping_info;

/// An array in a buffer or at a pointer on a device. `NativeArray` explains the fields.
typedef struct pgz_native_array {
    size_t struct_size;
    pgz_native_kind kind;
    uintptr_t handle;
    uint64_t shape[3];  ///< 0 stands for 1 along y and z.
    uint64_t element_size;
    int64_t offset;
    int64_t strides[3];
    void* stream;
    uint64_t vulkan_usage;
} pgz_native_array;

/// A buffer of `x` by `y` by `z` elements, which start undefined.
PGZ_API pgz_status pgz_buffer_new(uint64_t x, uint64_t y, uint64_t z, uint64_t element_size,
                                  pgz_buffer** buffer);

/// The application's memory on a device, without a copy. `release` may be NULL; otherwise it is
/// called once the buffer and its views are gone and the work on the memory has ended.
PGZ_API pgz_status pgz_buffer_wrap(const pgz_device* device, const pgz_native_array* array,
                                   pgz_release_callback release, void* user, pgz_buffer** buffer);

/// For a wrapped CUDA pointer: changes the stream of later work. It may be NULL.
PGZ_API pgz_status pgz_buffer_set_stream(const pgz_buffer* buffer, void* stream);

// Views, which share the buffer's contents.

PGZ_API pgz_status pgz_buffer_crop(const pgz_buffer* buffer, pgz_axis axis, uint64_t first,
                                   uint64_t count, pgz_buffer** view);
PGZ_API pgz_status pgz_buffer_slice(const pgz_buffer* buffer, pgz_axis axis, uint64_t index,
                                    pgz_buffer** view);
PGZ_API pgz_status pgz_buffer_reshape(const pgz_buffer* buffer, uint64_t x, uint64_t y, uint64_t z,
                                      uint64_t element_size, pgz_buffer** view);

PGZ_API pgz_status pgz_buffer_get_info(const pgz_buffer* buffer, pgz_buffer_info* info);

// Blocking transfers. `size` must be the buffer's size in bytes.

PGZ_API pgz_status pgz_buffer_write(const pgz_buffer* buffer, const void* elements, uint64_t size);
PGZ_API pgz_status pgz_buffer_read(const pgz_buffer* buffer, void* elements, uint64_t size);

// Queued operations. `device` and `event` may be NULL.

PGZ_API pgz_status pgz_buffer_copy(const pgz_buffer* source, const pgz_buffer* destination,
                                   const pgz_device* device, pgz_event** event);
PGZ_API pgz_status pgz_buffer_fill(const pgz_buffer* buffer, const void* pattern, size_t size,
                                   const pgz_device* device, pgz_event** event);

PGZ_API pgz_buffer* pgz_buffer_ref(pgz_buffer* buffer);
PGZ_API void pgz_buffer_unref(pgz_buffer* buffer);

/// Keeps the elements in host memory until the mapping's last reference is dropped.
PGZ_API pgz_status pgz_buffer_map(const pgz_buffer* buffer, pgz_map_mode mode,
                                  pgz_mapping** mapping);
PGZ_API pgz_status pgz_mapping_get_info(const pgz_mapping* mapping, pgz_mapping_info* info);

PGZ_API pgz_mapping* pgz_mapping_ref(pgz_mapping* mapping);
PGZ_API void pgz_mapping_unref(pgz_mapping* mapping);

PGZ_API pgz_status pgz_texture_new(uint64_t width, uint64_t height, pgz_texel_type type,
                                   int32_t channels, pgz_texture** texture);

/// The same texels as a buffer. Use it to write, read, copy, fill and map them.
PGZ_API pgz_status pgz_texture_get_texels(const pgz_texture* texture, pgz_buffer** texels);

PGZ_API pgz_texture* pgz_texture_ref(pgz_texture* texture);
PGZ_API void pgz_texture_unref(pgz_texture* texture);

// ---- Compute kernels ----

typedef int32_t pgz_kernel_parameter_kind;
enum {
    PGZ_KERNEL_PARAMETER_BUFFER,
    PGZ_KERNEL_PARAMETER_UNIFORM_BLOCK,
    PGZ_KERNEL_PARAMETER_VALUE,
    PGZ_KERNEL_PARAMETER_CONSTANT,
    PGZ_KERNEL_PARAMETER_SAMPLED_TEXTURE,
    PGZ_KERNEL_PARAMETER_STORAGE_TEXTURE,
    PGZ_KERNEL_PARAMETER_SAMPLER,
    PGZ_KERNEL_PARAMETER_LOCAL_MEMORY,
    PGZ_KERNEL_PARAMETER_UNKNOWN,
};

typedef int32_t pgz_scalar_type;
enum {
    PGZ_SCALAR_NONE,
    PGZ_SCALAR_BOOLEAN,
    PGZ_SCALAR_I8,
    PGZ_SCALAR_U8,
    PGZ_SCALAR_I16,
    PGZ_SCALAR_U16,
    PGZ_SCALAR_I32,
    PGZ_SCALAR_U32,
    PGZ_SCALAR_I64,
    PGZ_SCALAR_U64,
    PGZ_SCALAR_F32,
    PGZ_SCALAR_F64,
    PGZ_SCALAR_F16,
};

typedef struct pgz_kernel_info {
    size_t struct_size;
    const char* name;
    size_t parameter_count;
    uint64_t group_size[3];  ///< Zeros if it declares none.
} pgz_kernel_info;

typedef struct pgz_kernel_parameter {
    size_t struct_size;
    const char* name;
    pgz_kernel_parameter_kind kind;
    bool written;
    pgz_scalar_type type;  ///< Of a value, a constant, or a buffer's elements.
    uint64_t numbers;      ///< How many numbers a value or a constant takes.
} pgz_kernel_parameter;

/// How a buffer is divided among the work groups along the split's axis.
typedef struct pgz_split_part {
    const char* name;
    uint64_t bytes_per_group;
    uint64_t halo;
} pgz_split_part;

typedef struct pgz_launch_options {
    size_t struct_size;
    pgz_device* const* devices;  ///< These may run the launch. With none, Polyglaze chooses.
    size_t device_count;
    pgz_policy policy;
    pgz_axis split_axis;
    const pgz_split_part* split_parts;  ///< With none, one device does the whole launch.
    size_t split_part_count;
    uint64_t group_size[3];  ///< For OpenCL kernels that do not declare a size.
} pgz_launch_options;

// `name`, `build_options` and a portable kernel's `entry_point` may be NULL. Sizes are in bytes.

PGZ_API pgz_status pgz_kernel_from_glsl(const char* source, const char* name, pgz_kernel** kernel);
PGZ_API pgz_status pgz_kernel_from_spirv(const void* spirv, size_t size, const char* entry_point,
                                         const char* name, pgz_kernel** kernel);
PGZ_API pgz_status pgz_kernel_from_file(const char* path, const char* entry_point,
                                        pgz_kernel** kernel);
PGZ_API pgz_status pgz_kernel_from_opencl(const char* source, const char* entry_point,
                                          const char* build_options, pgz_kernel** kernel);
PGZ_API pgz_status pgz_kernel_from_opencl_binary(const void* binary, size_t size,
                                                 const char* entry_point, const char* build_options,
                                                 pgz_kernel** kernel);
PGZ_API pgz_status pgz_kernel_from_native_glsl(const char* source, const char* name,
                                               pgz_kernel** kernel);
PGZ_API pgz_status pgz_kernel_from_ptx(const char* source, const char* entry_point,
                                       pgz_kernel** kernel);

PGZ_API pgz_status pgz_kernel_specialize(const pgz_kernel* kernel, const pgz_argument* constants,
                                         size_t constant_count, pgz_kernel** result);

PGZ_API pgz_status pgz_kernel_get_info(const pgz_kernel* kernel, pgz_kernel_info* info);
PGZ_API pgz_status pgz_kernel_get_parameter(const pgz_kernel* kernel, size_t index,
                                            pgz_kernel_parameter* parameter);

PGZ_API pgz_status pgz_kernel_build(const pgz_kernel* kernel, const pgz_device* device);

/// Lists the bytes of the kernel's binary, for `pgz_kernel_from_opencl_binary`.
PGZ_API pgz_status pgz_kernel_get_binary(const pgz_kernel* kernel, const pgz_device* device,
                                         void* binary, size_t capacity, size_t* count);

/// Queues `x` by `y` by `z` work groups. `event` may be NULL.
PGZ_API pgz_status pgz_kernel_launch(const pgz_kernel* kernel, uint64_t x, uint64_t y, uint64_t z,
                                     const pgz_argument* arguments, size_t argument_count,
                                     const pgz_launch_options* options, pgz_event** event);

PGZ_API pgz_kernel* pgz_kernel_ref(pgz_kernel* kernel);
PGZ_API void pgz_kernel_unref(pgz_kernel* kernel);

/// Waits until the work is done, and returns its status.
PGZ_API pgz_status pgz_event_wait(const pgz_event* event);

/// Waits until all of the work has been assigned to devices, and lists those devices.
PGZ_API pgz_status pgz_event_get_devices(const pgz_event* event, pgz_device** devices,
                                         size_t capacity, size_t* count);

PGZ_API pgz_event* pgz_event_ref(pgz_event* event);
PGZ_API void pgz_event_unref(pgz_event* event);

#ifdef __cplusplus
}
#endif

// NOLINTEND(modernize-*)

#endif
