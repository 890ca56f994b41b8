#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace polyglaze::image {

struct Argument;
struct Filter;
struct ImageValue;
class TracedApplication;

/// The traces of one filter's recent applications. An application that renders frames or follows a
/// slider applies its filters again each time, which would take longer than a GPU's kernels. Safe
/// from any thread.
class ApplicationCache {
public:
    ApplicationCache();
    ~ApplicationCache();

    /// A copy of a filter may be changed, so its cache starts empty.
    ApplicationCache(const ApplicationCache& other);
    ApplicationCache& operator=(const ApplicationCache&) = delete;

    /// As `image::apply`, for the filter that owns the cache. The arguments have no formulas.
    ImageValue apply(const Filter& filter, const ImageValue& first_input,
                     const std::vector<Argument>& arguments);

private:
    // A trace costs as much as tens of applications. So the first application makes none, and while
    // traces go unused, as for images of ever new sizes, they are made ever more rarely.
    static constexpr int least_misses_before_trace = 2;
    static constexpr int most_misses_before_trace = 512;

    void trace(const Filter& filter, const ImageValue& first_input,
               const std::vector<Argument>& arguments);

    // Nobody waits for it, so a fork need not guard it.
    std::mutex mutex_;
    std::vector<std::unique_ptr<TracedApplication>> traces_;  // The latest to be used comes first.
    int misses_ = 0;                                          // Since the latest trace was made.
    int misses_before_trace_ = least_misses_before_trace;
};

}  // namespace polyglaze::image
