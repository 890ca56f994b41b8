#include <cstdio>
#include <cstdlib>
#include <exception>

#include "command_line.hpp"
#include "errors.hpp"

namespace {

constexpr int exit_wrong_call = 2;

int report(const char* message, int status) {
    polyglaze::cli::print_error(message);
    return status;
}

}  // namespace

int main(int argc, char** argv) {
    try {
        polyglaze::cli::run_command_line(argc, argv);
    } catch (const polyglaze::Error& error) {
        const bool wrong_call = error.code() == polyglaze::ErrorCode::invalid_argument;
        return report(error.what(), wrong_call ? exit_wrong_call : EXIT_FAILURE);
    } catch (const polyglaze::cli::CannotStart& error) {
        return report(error.what(), error.status);
    } catch (const std::exception& error) {
        return report(polyglaze::cli::message_of(error), EXIT_FAILURE);
    }
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
        return report("cannot write to standard output", EXIT_FAILURE);
    }
    return EXIT_SUCCESS;
}
