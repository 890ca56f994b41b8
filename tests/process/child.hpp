#pragma once

#include <sys/types.h>

#include <cstdio>
#include <map>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace polyglaze::test {

using Environment = std::map<std::string, std::string>;
using Words = std::vector<std::string>;

/// How a program ended, and what it printed.
struct Outcome {
    int status = 0;  ///< As a shell gives it: 128 and up for a signal.
    std::string output;

    /// The rest of each line that starts with `label` and a space.
    Words values(std::string_view label) const;
};

std::ostream& operator<<(std::ostream& out, const Outcome& outcome);

/// A running program. It inherits our environment, less whatever chooses devices, our cache or
/// the locale, plus `settings`.
class Child {
public:
    Child(Words command, const Environment& settings);

    /// Kills the program if it still runs.
    ~Child();

    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    /// False if the program ends without printing a line with that label.
    bool wait_for(std::string_view label);

    Outcome finish();

private:
    struct CloseFile {
        void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
    };

    bool read_line();

    pid_t id_ = 0;
    std::unique_ptr<std::FILE, CloseFile> pipe_;
    Outcome outcome_;
};

}  // namespace polyglaze::test
