#include "progress_bar.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "os/command/standard_streams.hpp"

namespace polyglaze::cli {

ProgressBar::ProgressBar() : on_terminal_(os::is_terminal(stderr)) {}

ProgressBar::~ProgressBar() {
    clear();
}

void ProgressBar::clear() {
    if (!shown_.empty()) {
        std::fprintf(stderr, "\r%*s\r", static_cast<int>(shown_.size()), "");
        shown_.clear();
    }
}

void ProgressBar::show(const char* activity, double fraction) {
    if (!on_terminal_) {
        return;
    }
    constexpr int width = 30;
    const int percent = static_cast<int>(100 * std::clamp(fraction, 0.0, 1.0));
    const std::string filled(percent * width / 100, '#');
    std::string line = fmt::format("{:<9} [{:<{}}] {:3}%", activity, filled, width, percent);
    if (line != shown_) {
        shown_ = std::move(line);
        std::fprintf(stderr, "\r%s", shown_.c_str());
    }
}

}  // namespace polyglaze::cli
