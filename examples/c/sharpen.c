// The C code of docs/c.md and docs/pipelines.md, with checks of what it computes.

#include <stdint.h>
#include <stdio.h>

#include <polyglaze/polyglaze.h>

enum { width = 64, height = 48, count = 64 };

static pgz_status sharpen(const uint8_t* pixels, uint8_t* result) {
    const pgz_view source = pgz_view_of(pixels, width, height, PGZ_RGBA8);
    const pgz_view destination = pgz_view_of(result, width, height, PGZ_RGBA8);
    const pgz_argument how[] = {pgz_arg_number("sigma", 2), pgz_arg_number("amount", 0.8)};
    pgz_image* photo = NULL;
    pgz_image* sharp = NULL;

    pgz_status status = pgz_image_from_view(&source, &photo);
    if (status == PGZ_OK) {
        status = pgz_image_apply_builtin(photo, "unsharp", how, 2, &sharp);
    }
    if (status == PGZ_OK) {
        status = pgz_image_render(sharp, &destination, NULL);
    }
    pgz_image_unref(sharp);
    pgz_image_unref(photo);
    return status;
}

static pgz_status prepare_fade(pgz_image** input, pgz_variable** stops, pgz_pipeline** fade) {
    pgz_image* graph = NULL;
    pgz_status status = pgz_image_placeholder(width, height, PGZ_RGBA8, NULL, input);
    if (status == PGZ_OK) {
        status = pgz_variable_in_range(0, -8, 0, stops);
    }
    if (status == PGZ_OK) {
        const pgz_argument argument = pgz_arg_variable("stops", *stops);
        status = pgz_image_apply_builtin(*input, "exposure", &argument, 1, &graph);
    }
    if (status == PGZ_OK) {
        status = pgz_pipeline_new(graph, NULL, fade);
    }
    pgz_image_unref(graph);
    return status == PGZ_OK ? pgz_pipeline_prepare(*fade, PGZ_RGBA8) : status;
}

static pgz_status fade_out(const uint8_t* pixels, uint8_t* result) {
    const pgz_view source = pgz_view_of(pixels, width, height, PGZ_RGBA8);
    const pgz_view destination = pgz_view_of(result, width, height, PGZ_RGBA8);
    pgz_image* input = NULL;
    pgz_variable* stops = NULL;
    pgz_pipeline* fade = NULL;

    pgz_status status = prepare_fade(&input, &stops, &fade);
    if (status == PGZ_OK) {
        status = pgz_pipeline_set_view(fade, input, &source);
    }
    for (int frame = 0; status == PGZ_OK && frame <= 8; ++frame) {
        status = pgz_pipeline_set_number(fade, stops, -frame);
        if (status == PGZ_OK) {
            status = pgz_pipeline_run(fade, &destination);
        }
    }
    pgz_pipeline_unref(fade);
    pgz_variable_unref(stops);
    pgz_image_unref(input);
    return status;
}

static pgz_status scale(const pgz_kernel* kernel, const pgz_buffer* buffer, float* numbers) {
    const pgz_argument arguments[] = {pgz_arg_buffer("values", buffer), pgz_arg_number("by", 3)};
    pgz_status status = pgz_buffer_write(buffer, numbers, count * sizeof(float));
    if (status == PGZ_OK) {
        status = pgz_kernel_launch(kernel, count / 16, 1, 1, arguments, 2, NULL, NULL);
    }
    if (status == PGZ_OK) {
        status = pgz_buffer_read(buffer, numbers, count * sizeof(float));
    }
    return status;
}

static pgz_status triple(float* numbers) {
    const char* const source =
        "#version 450\n"
        "layout(local_size_x = 16) in;\n"
        "layout(std430) buffer Values { float values[]; };\n"
        "uniform float by;\n"
        "void main() { values[gl_GlobalInvocationID.x] *= by; }\n";
    pgz_kernel* kernel = NULL;
    pgz_buffer* buffer = NULL;

    pgz_status status = pgz_kernel_from_glsl(source, "scale", &kernel);
    if (status == PGZ_OK) {
        status = pgz_buffer_new(count, 1, 1, sizeof(float), &buffer);
    }
    if (status == PGZ_OK) {
        status = scale(kernel, buffer, numbers);
    }
    pgz_buffer_unref(buffer);
    pgz_kernel_unref(kernel);
    return status;
}

static void name_best_device(void) {
    pgz_device* device = NULL;
    pgz_device_info info = {.struct_size = sizeof info};
    if (pgz_device_find("auto", &device) == PGZ_OK &&
        pgz_device_get_info(device, &info) == PGZ_OK) {
        puts(info.name);
    }
    pgz_device_unref(device);
}

int main(void) {
    static uint8_t pixels[width * height * 4];
    static uint8_t result[sizeof pixels];
    static uint8_t faded[sizeof pixels];
    float numbers[count] = {[count - 1] = 5};
    for (size_t index = 0; index < sizeof pixels; ++index) {
        const uint8_t step = index < sizeof pixels / 2 ? 100 : 150;
        pixels[index] = index % 4 == 3 ? 255 : step;
    }

    if (sharpen(pixels, result) != PGZ_OK || fade_out(pixels, faded) != PGZ_OK ||
        triple(numbers) != PGZ_OK) {
        puts(pgz_last_error());
        return 1;
    }
    name_best_device();

    // Flat areas stay as they are, and the step between them overshoots.
    const int overshoot = result[sizeof pixels / 2] - 150;
    if (result[0] != 100 || overshoot <= 5) {
        return 1;
    }
    return faded[0] == 2 && numbers[count - 1] == 15 ? 0 : 1;
}
