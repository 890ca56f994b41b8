#pragma once

#include <string>

namespace polyglaze::cli {

/// One line on standard error that is redrawn in place, and wiped at the end. It prints nothing
/// unless standard error is a terminal.
class ProgressBar {
public:
    ProgressBar();
    ~ProgressBar();

    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;

    /// `share` is from 0 to 1.
    void show(const char* activity, double share);

    /// Makes way for other text, until the next `show`.
    void wipe();

private:
    bool on_terminal_;
    std::string shown_;
};

}  // namespace polyglaze::cli
