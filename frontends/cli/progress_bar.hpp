#pragma once

#include <string>

namespace polyglaze::cli {

/// One line on standard error that is redrawn in place, and cleared at the end. It prints nothing
/// unless standard error is a terminal.
class ProgressBar {
public:
    ProgressBar();
    ~ProgressBar();

    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;

    /// `fraction` is from 0 to 1.
    void show(const char* activity, double fraction);

    /// Erases the bar until the next `show`, so that other text can be printed.
    void clear();

private:
    bool on_terminal_;
    std::string shown_;
};

}  // namespace polyglaze::cli
