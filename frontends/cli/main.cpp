#include <cstdio>
#include <cstdlib>
#include <exception>

#include "command_line.hpp"
#include "errors.hpp"

namespace {

constexpr int exit_usage_error = 2;

int report(const char* message, int status) {
    polyglaze::cli::print_error(message);
    return status;
}

}  // namespace

int main(int argc, char** argv) {
    try {
        polyglaze::cli::run_command_line(argc, argv);
    } catch (const polyglaze::cli::CannotStart& error) {
        return report(error.what(), error.status);
    } catch (const std::exception& error) {
        const int status = polyglaze::cli::is_usage_error(error) ? exit_usage_error : EXIT_FAILURE;
        return report(polyglaze::cli::message_of(error), status);
    }
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
        return report("cannot write to standard output", EXIT_FAILURE);
    }
    return EXIT_SUCCESS;
}
