#include "render_options.hpp"

#include "handles.hpp"
#include "pixels.hpp"

namespace polyglaze::c {
namespace {

SampleType intermediates_of(pgz_format type) {
    if ((type & ~PGZ_SAMPLE_TYPE_MASK) != 0) {
        refuse("'intermediates' is just a type of sample, not {:#x}", type);
    }
    return type != 0 ? sample_type_of(type) : SampleType::f32;
}

bool checks_reach(std::uint64_t checks) {
    if (checks != 0 && checks != PGZ_CHECK_REACH) {
        refuse("{:#x} is not a valid 'checks'", checks);
    }
    return checks == PGZ_CHECK_REACH;
}

}  // namespace

const pgz_render_options* or_defaults(const pgz_render_options* options) {
    static constexpr pgz_render_options defaults{.struct_size = sizeof(pgz_render_options)};
    return options != nullptr ? options : &defaults;
}

RenderOptions render_options(const pgz_render_options& given) {
    RenderOptions options{.devices = devices_of(given.devices, given.device_count),
                          .max_tile_edge = given.max_tile_edge,
                          .memory_limit = given.memory_limit,
                          .fuse = !given.no_fusion,
                          .intermediates = intermediates_of(given.intermediates),
                          .policy = enumerator(given.policy, Policy::in_turn, "policy"),
                          .check_reach = checks_reach(given.checks)};
    if (given.progress != nullptr) {
        options.progress = [given](double fraction) {
            cancel_unless(given.progress(given.user, fraction), "progress");
        };
    }
    if (given.on_failover != nullptr) {
        options.on_failover = [given](const Device& device, const Error& error) {
            const Reference<pgz_device> failed(new pgz_device(device));
            cancel_unless(
                given.on_failover(given.user, failed.get(), status_of(error.code()), error.what()),
                "on_failover");
        };
    }
    return options;
}

}  // namespace polyglaze::c
