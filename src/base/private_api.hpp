#pragma once

/// Marks what libpolyglaze-halide and polyglaze-probe use of the library's layers. It is exported
/// under a version that only the same release asks for, and is no part of the API.
#define POLYGLAZE_PRIVATE __attribute__((visibility("default")))
