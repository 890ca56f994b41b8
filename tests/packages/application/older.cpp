// C++11 with the C API.

#include <polyglaze/polyglaze.h>

static_assert(__cplusplus == 201103, "the target has changed the application's standard");

int main() {
    return pgz_version() != nullptr ? 0 : 1;
}
