#pragma once

// What `--help` prints below the options, for the program and for each command.

namespace polyglaze::cli::footers {

inline constexpr const char* program = R"(Examples:
  polyglaze run in.jpg out.jpg unsharp sigma=2 exposure stops=0.3
  polyglaze filters
  polyglaze run --help

Exit status: 0 for success, 1 for a failure, 2 for a usage error.)";

inline constexpr const char* run =
    R"(A step is a built-in filter's name or a .glsl file, then its key=value arguments.
With no steps the image is copied. OUT's extension chooses its format.
OUT keeps IN's color space, depth, alpha, frames and metadata, as far as that format can.

Examples:
  polyglaze run in.jpg out.jpg unsharp sigma=2 amount=0.8 saturation amount=1.2
  polyglaze run in.png out.png my_filter.glsl tint=1,0.5,0 mask=mask.png
  polyglaze run in.png out.tif --depth 16 --device gpu --explain blur sigma=8
  polyglaze run in.gif out.jpg --page 0 --progressive --metadata none)";

inline constexpr const char* batch =
    R"(The steps come after --, written as for run. A file that fails does not stop the others.
A folder stands for its images, without hidden files and subfolders.

Examples:
  polyglaze batch --out-dir sharp *.jpg -- unsharp sigma=2
  polyglaze batch --out-dir small --format webp --quality 80 photos -- resize width=800)";

inline constexpr const char* stream =
    R"(Frames go from standard input to standard output. The formats have ffmpeg's names.

Examples:
  polyglaze stream --size 640x480 --format rgb24 blur sigma=2 < in.rgb > out.rgb
  ffmpeg -i in.mp4 -f rawvideo -pix_fmt yuv420p - |
    polyglaze stream --size 1920x1080 --format yuv420p --matrix bt709 unsharp |
    ffmpeg -f rawvideo -pix_fmt yuv420p -s 1920x1080 -r 30 -i - out.mp4)";

inline constexpr const char* stats =
    R"(The numbers describe the samples that run would store, with 8 and 16 bits scaled to 0..1.

Examples:
  polyglaze stats in.jpg
  polyglaze stats in.jpg --json --bins 16 exposure stops=1)";

inline constexpr const char* tune =
    R"(The fastest schedule goes into the cache, for these steps and this format of pixels. Later
commands and programs use it by themselves, and give the same bytes. Ctrl-C keeps the best so far.

Examples:
  polyglaze tune --input in.jpg unsharp sigma=2 exposure stops=0.3
  polyglaze tune --size 3840x2160 --format rgb24 --seconds 30 --device gpu my_filter.glsl)";

inline constexpr const char* devices = R"(Examples:
  polyglaze devices
  polyglaze devices --json)";

inline constexpr const char* filters = R"(Examples:
  polyglaze filters
  polyglaze filters unsharp
  polyglaze filters --json my_filter.glsl)";

inline constexpr const char* compile = R"(Examples:
  polyglaze compile my_filter.glsl
  polyglaze compile blur sigma=2 exposure --target native)";

inline constexpr const char* exec =
    R"(The program and its arguments come after --. The exit status is the program's.

Examples:
  polyglaze exec -- clinfo -l
  polyglaze exec --device gpu --trace trace.json -- python3 script.py)";

inline constexpr const char* cache = R"(Examples:
  polyglaze cache
  polyglaze cache clear)";

}  // namespace polyglaze::cli::footers
