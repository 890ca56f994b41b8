// The main job on 67x45 RGB pixels, from standard input to standard output.
// If there is an OpenCL device, it fails unless the helper process was found, and tried its driver.

#include <stdio.h>

#include <polyglaze/polyglaze.h>

/// Replaces the image by the filter's result, which is NULL on failure.
static bool apply(pgz_image** image, const char* name, const pgz_argument* arguments,
                  size_t count) {
    pgz_image* const input = *image;
    const pgz_status status = pgz_image_apply_builtin(input, name, arguments, count, image);
    pgz_image_unref(input);
    return status == PGZ_OK;
}

static bool run_job(const pgz_view* view) {
    const pgz_argument unsharp[] = {pgz_arg_number("sigma", 2), pgz_arg_number("amount", 0.8)};
    const pgz_argument exposure = pgz_arg_number("stops", 0.3);
    const pgz_argument saturation = pgz_arg_number("amount", 1.2);
    pgz_image* image = NULL;
    const int done =
        pgz_image_from_view(view, &image) == PGZ_OK && apply(&image, "unsharp", unsharp, 2) &&
        apply(&image, "exposure", &exposure, 1) && apply(&image, "saturation", &saturation, 1) &&
        pgz_image_render(image, view, NULL) == PGZ_OK;
    pgz_image_unref(image);
    return done != 0;
}

static bool was_probed(void) {
    pgz_device* device = NULL;
    pgz_device_info info = {.struct_size = sizeof info};
    if (pgz_device_find("opencl", &device) == PGZ_ERROR_NO_DEVICE) {
        return true;
    }
    pgz_device_get_info(device, &info);
    pgz_device_unref(device);
    return info.was_probed;
}

int main(void) {
    static uint8_t pixels[67 * 45 * 3];
    const pgz_view view = pgz_view_of(pixels, 67, 45, PGZ_RGB8);
    if (fread(pixels, sizeof pixels, 1, stdin) != 1 || !run_job(&view) || !was_probed()) {
        fputs(pgz_last_error(), stderr);
        return 1;
    }
    return fwrite(pixels, sizeof pixels, 1, stdout) == 1 ? 0 : 1;
}
