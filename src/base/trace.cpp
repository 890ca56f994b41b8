#include "base/trace.hpp"

#include <map>
#include <utility>

#include "base/lazy.hpp"
#include "os/files.hpp"
#include "polyglaze/error.hpp"

namespace polyglaze::base {
namespace {

std::string json_string(std::string_view text) {
    std::string quoted = "\"";
    for (const char letter : text) {
        if (letter == '"' || letter == '\\' || static_cast<unsigned char>(letter) < ' ') {
            quoted += fmt::format("\\u{:04x}", static_cast<int>(letter));
        } else {
            quoted += letter;
        }
    }
    return quoted + '"';
}

double microseconds(Clock::duration duration) {
    return std::chrono::duration<double, std::micro>(duration).count();
}

std::function<Interval()> since(Clock::time_point start) {
    return [interval = Interval{start, Clock::now()}] { return interval; };
}

std::string arguments_for(std::string_view result) {
    return result.empty() ? "" : fmt::format(R"(,"args":{{"result":{}}})", json_string(result));
}

}  // namespace

void Trace::add(std::string track, std::string name, std::function<Interval()> when,
                std::string result) {
    const std::scoped_lock lock(mutex_);
    spans_.push_back({std::move(track), std::move(name), std::move(when), std::move(result)});
}

void Trace::add_here(std::string_view name, Clock::time_point start, std::string result) {
    if (!recording()) {
        return;
    }
    static std::atomic<int> threads_seen = 0;
    thread_local const int thread = threads_seen++;
    add(fmt::format("host thread {}", thread), std::string(name), since(start), std::move(result));
}

void Trace::add_since(std::string track, std::string_view name, Clock::time_point start) {
    if (recording()) {
        add(std::move(track), std::string(name), since(start));
    }
}

void Trace::finish(const std::filesystem::path& file) {
    recording_ = false;
    std::vector<Span> spans;
    {
        const std::scoped_lock lock(mutex_);
        spans.swap(spans_);
    }
    std::map<std::string, std::size_t> tracks;
    std::vector<std::string> events;
    for (const Span& span : spans) {
        Interval interval;
        try {
            interval = span.when();
        } catch (const Error&) {
            continue;  // Work that failed has no times.
        }
        const std::size_t track = tracks.try_emplace(span.track, tracks.size() + 1).first->second;
        events.push_back(fmt::format(
            R"({{"ph":"X","pid":1,"tid":{},"name":{},"ts":{:.3f},"dur":{:.3f}{}}})", track,
            json_string(span.name), microseconds(interval.start.time_since_epoch()),
            microseconds(interval.end - interval.start), arguments_for(span.result)));
    }
    for (const auto& [name, track] : tracks) {
        events.push_back(fmt::format(
            R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":{}}}}})", track,
            json_string(name)));
    }
    os::write_file(file, fmt::format("{{\"traceEvents\":[\n{}\n]}}\n", fmt::join(events, ",\n")));
}

Trace& trace() {
    static Lazy<Trace> instance;
    return instance.get();
}

}  // namespace polyglaze::base
