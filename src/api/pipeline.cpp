#include "polyglaze/pipeline.hpp"

#include "api/background.hpp"
#include "api/internals.hpp"
#include "api/render_options.hpp"
#include "image/pipeline/pipeline.hpp"
#include "image/render/placement.hpp"

namespace polyglaze {

Pipeline::Pipeline(const Image& result, const RenderOptions& options)
    : pipeline_(
          std::make_unique<image::Pipeline>(Internals::of(result), api::settings_from(options))) {}

Pipeline::Pipeline(Pipeline&& other) noexcept = default;
Pipeline& Pipeline::operator=(Pipeline&& other) noexcept = default;
Pipeline::~Pipeline() = default;

void Pipeline::set(const Image& placeholder, const ConstImageView& pixels) {
    pipeline_->present().set(Internals::of(placeholder), pixels);
}

void Pipeline::set(const Image& placeholder, const Image& source) {
    pipeline_->present().set(Internals::of(placeholder), Internals::share(source));
}

void Pipeline::set(const Variable& variable, double number) {
    set(variable, std::span(&number, 1));
}

void Pipeline::set(const Variable& variable, std::span<const double> numbers) {
    pipeline_->present().set(*Internals::of(variable), numbers);
}

void Pipeline::set(const Variable& variable, std::string_view choice) {
    pipeline_->present().set(*Internals::of(variable), choice);
}

void Pipeline::set_stop(std::stop_token stop) noexcept {
    pipeline_->set_stop(std::move(stop));
}

std::int64_t Pipeline::width() {
    return pipeline_->describe_result().node->size.width;
}

std::int64_t Pipeline::height() {
    return pipeline_->describe_result().node->size.height;
}

PixelFormat Pipeline::format() {
    return pipeline_->describe_result().format;
}

void Pipeline::prepare(const PixelFormat& format) {
    image::prepare_ranges(pipeline_->present(), image::Target::like_host(format),
                          pipeline_->settings());
}

void Pipeline::prepare(const ImageView& destination) {
    image::prepare_ranges(pipeline_->present(), image::Target::on_host(destination),
                          pipeline_->settings());
}

void Pipeline::prepare(const Surface& destination) {
    image::prepare_ranges(pipeline_->present(),
                          image::Target::on_surface(Internals::of(destination)),
                          pipeline_->settings());
}

std::future<void> Pipeline::prepare_async(const PixelFormat& format) {
    image::RenderSettings settings = pipeline_->settings();
    settings.poll = nullptr;  // It belongs to the calling thread.
    const bool stays_here =
        image::needs_callers_thread(*pipeline_->describe_result().node, settings.named_devices);
    return api::run_in_background(
        [values = pipeline_->present(), target = image::Target::like_host(format), settings] {
            image::prepare_ranges(values, target, settings);
        },
        stays_here);
}

void Pipeline::run(const ImageView& destination) {
    pipeline_->run(image::Target::on_host(destination));
}

void Pipeline::run(const Surface& destination) {
    pipeline_->run(image::Target::on_surface(Internals::of(destination)));
}

Image Pipeline::run_to_device(const PixelFormat& format) {
    return Internals::wrap(pipeline_->run({format}));
}

}  // namespace polyglaze
