#include "stream/frame_filter.hpp"

#include <string>

#include "channels.hpp"
#include "rendering.hpp"

namespace polyglaze::cli {
namespace {

/// Adds the last render's report to `whole`. Each render overwrites the report in the options.
void add_last_report(RenderReport& whole, const RenderOptions& options) {
    if (options.report != nullptr) {
        add_counters(whole, *options.report);
        whole.explanation += options.report->explanation;
    }
}

/// Whether an image could not be kept on a device, or has been lost with it.
bool is_residency_failure(const Error& error) {
    return error.code() == ErrorCode::limit_exceeded || error.code() == ErrorCode::out_of_memory ||
           error.code() == ErrorCode::device_lost;
}

FurtherInputs kept_inputs(const std::vector<Step>& steps, const RenderSettings& settings) {
    FurtherInputs inputs(steps, read_options(settings));
    inputs.keep_all();
    return inputs;
}

}  // namespace

FrameFilter::FrameFilter(const StreamRequest& request)
    : request_(request),
      input_(request.size, request.format, request.render.raw),
      steps_(parse_steps(request.steps)),
      further_inputs_(kept_inputs(steps_, request.render)),
      output_(output_size(), request.out_format.value_or(request.format), request.render.raw) {}

FrameSize FrameFilter::output_size() const {
    // The frame's contents do not matter, since nothing is rendered.
    const PixelBuffer frame(input_.bytes(), 1, grey8);
    const Image result = filtered(frame.bytes().data());
    return {result.width(), result.height()};
}

Image FrameFilter::convert(const Image& image, std::string_view filter,
                           std::vector<Argument> arguments) const {
    arguments.emplace_back("matrix", request_.matrix);
    arguments.emplace_back("full_range", request_.full_range);
    return image.apply(filter, arguments);
}

Image FrameFilter::decoded(std::byte* from) const {
    Image first(input_.first_plane(from));
    switch (input_.chroma()) {
        case Chroma::interleaved:
            return convert(first, "from_nv12", {{"chroma", Image(input_.chroma_pairs(from))}});
        case Chroma::planar:
            return convert(
                first, "from_i420",
                {{"cb", Image(input_.cb_plane(from))}, {"cr", Image(input_.cr_plane(from))}});
        case Chroma::none: break;
    }
    return first;
}

Image FrameFilter::filtered(std::byte* from) const {
    const Image result = apply_steps(decoded(from), steps_, [this](const std::string& path) {
        return *further_inputs_.find_kept(path);
    });
    const bool keeps_alpha = request_.out_format.value_or(request_.format).pixels.channels % 2 == 0;
    return keeps_alpha ? result : without_alpha(result);
}

std::vector<FrameFilter::Plane> FrameFilter::encoded(const Image& image, std::byte* to) const {
    const auto plane = [&](const std::string& name, const ImageView& destination) {
        return Plane{convert(image, "to_plane", {{"plane", name}}), destination};
    };
    const Plane luma = plane("y", output_.first_plane(to));
    if (output_.chroma() == Chroma::interleaved) {
        return {luma, plane("cbcr", output_.chroma_pairs(to))};
    }
    return {luma, plane("cb", output_.cb_plane(to)), plane("cr", output_.cr_plane(to))};
}

std::vector<FrameFilter::Plane> FrameFilter::repacked(std::byte* from, std::byte* to) const {
    return {{Image(input_.first_plane(from)), output_.first_plane(to)},
            {Image(input_.chroma_pairs(from)), output_.chroma_pairs(to)}};
}

void FrameFilter::render_planes(const std::vector<Plane>& planes, const RenderOptions& options,
                                RenderReport& whole) {
    for (const auto& [image, destination] : planes) {
        image.render(destination, options);
        add_last_report(whole, options);
    }
}

/// Renders the image to YCbCr planes. If the image can stay on a device, the steps run once.
/// Otherwise they run for each plane, in tiles that devices can share.
void FrameFilter::encode(const Image& image, std::byte* to, const RenderOptions& options,
                         RenderReport& whole) const {
    if (options.devices.size() <= 1) {
        try {
            const Image kept = image.render_to_device(options);
            add_last_report(whole, options);
            render_planes(encoded(kept, to), options, whole);
            return;
        } catch (const Error& error) {
            if (!is_residency_failure(error)) {
                throw;
            }
        }
    }
    render_planes(encoded(image, to), options, whole);
}

void FrameFilter::render(std::byte* from, std::byte* to, const RenderOptions& options) const {
    RenderReport whole;
    if (output_.chroma() == Chroma::none) {
        render_planes({{filtered(from), output_.first_plane(to)}}, options, whole);
    } else if (steps_.empty() && input_.chroma() != Chroma::none) {
        // Repack the planes directly, since converting through RGB would blur the chroma.
        render_planes(repacked(from, to), options, whole);
    } else {
        encode(filtered(from), to, options, whole);
    }
    if (options.report != nullptr) {
        *options.report = whole;
    }
}

}  // namespace polyglaze::cli
