#include "image/graph/apply/application_cache.hpp"

#include <algorithm>
#include <utility>

#include "image/graph/apply/apply.hpp"
#include "image/graph/apply/traced_application.hpp"

namespace polyglaze::image {
namespace {

constexpr std::size_t max_traces_of_filter = 8;

}  // namespace

ApplicationCache::ApplicationCache() = default;
ApplicationCache::ApplicationCache(const ApplicationCache& /*other*/) : ApplicationCache() {}
ApplicationCache::~ApplicationCache() = default;

ImageValue ApplicationCache::apply(const Filter& filter, const ImageValue& first_input,
                                   const std::vector<Argument>& arguments) {
    std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) {
        return image::apply(filter, first_input, arguments);
    }
    for (auto known = traces_.begin(); known != traces_.end(); ++known) {
        const bool was_unused = !(*known)->has_been_repeated();
        if (std::optional<ImageValue> result = (*known)->repeat(first_input, arguments)) {
            misses_before_trace_ = was_unused ? least_misses_before_trace : misses_before_trace_;
            std::rotate(traces_.begin(), known, known + 1);
            return std::move(*result);
        }
    }
    ImageValue result = image::apply(filter, first_input, arguments);
    if (++misses_ >= misses_before_trace_) {
        trace(filter, first_input, arguments);
    }
    return result;
}

void ApplicationCache::trace(const Filter& filter, const ImageValue& first_input,
                             const std::vector<Argument>& arguments) {
    misses_ = 0;
    misses_before_trace_ = std::min(2 * misses_before_trace_, most_misses_before_trace);
    try {
        if (auto made = TracedApplication::make(filter, first_input, arguments)) {
            std::erase_if(traces_, [](const auto& old) { return !old->has_been_repeated(); });
            traces_.insert(traces_.begin(), std::move(made));
            traces_.resize(std::min(traces_.size(), max_traces_of_filter));
        }
    } catch (const Error&) {
        // The formulas exceed a limit of the compiler. The filter works without them.
    }
}

}  // namespace polyglaze::image
