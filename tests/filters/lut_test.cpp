// .cube files, and the filter that looks colors up in them.

#include <algorithm>
#include <cmath>

#include "support.hpp"

namespace polyglaze::test {
namespace {

Image table_from(std::string_view text) {
    const ScratchFolder folder;
    return Image::from_cube_file(folder.write("look.cube", text));
}

std::string line(const Color& c) {
    return std::to_string(c[0]) + " " + std::to_string(c[1]) + " " + std::to_string(c[2]) + "\n";
}

/// A table of random entries, and what the format says that it means.
struct Table {
    int dimensions = 3;
    int edge = 2;
    Color low{0, 0, 0};
    Color high{1, 1, 1};
    Bitmap entries = Bitmap::noise({dimensions == 3 ? edge * edge * edge : edge, 1}, rgba16);

    std::string text() const {
        std::string text = "LUT_" + std::to_string(dimensions) + "D_SIZE " + std::to_string(edge);
        return text + "\nDOMAIN_MIN " + line(low) + "DOMAIN_MAX " + line(high) + lines();
    }

    std::string lines() const {
        std::string text;
        for (int i = 0; i < entries.size().width; ++i) {
            text += line(entry(i));
        }
        return text;
    }

    Color entry(int index) const {
        return {entries.get(index, 0, 0), entries.get(index, 0, 1), entries.get(index, 0, 2), 0};
    }

    Color look_up(const Color& color) const {
        std::array<int, 3> cell{};
        std::array<double, 3> fraction{};
        for (int i = 0; i < 3; ++i) {
            const double share = std::clamp((color[i] - low[i]) / (high[i] - low[i]), 0.0, 1.0);
            cell[i] = std::min(static_cast<int>(share * (edge - 1)), edge - 2);
            fraction[i] = share * (edge - 1) - cell[i];
        }
        Color result{0, 0, 0, color[3]};
        if (dimensions == 1) {
            for (int i = 0; i < 3; ++i) {
                result[i] = std::lerp(entry(cell[i])[i], entry(cell[i] + 1)[i], fraction[i]);
            }
            return result;
        }
        // Red changes fastest. The tetrahedron's edges follow the axes, largest fraction first.
        const std::array strides{1, edge, edge * edge};
        std::array axes{0, 1, 2};
        std::ranges::sort(axes, [&](int a, int b) { return fraction[a] > fraction[b]; });
        int index = cell[0] + cell[1] * strides[1] + cell[2] * strides[2];
        add_weighted(result, entry(index), 1);
        for (const int axis : axes) {
            add_weighted(result, entry(index), -fraction[axis]);
            index += strides[axis];
            add_weighted(result, entry(index), fraction[axis]);
        }
        return result;
    }
};

using Lut = FilterTest;
POLYGLAZE_DEVICE_SUITE(Lut);

TEST_P(Lut, InterpolatesCubesAndCurvesWithinTheirDomains) {
    const Color low{0.1, -0.5, 0};
    const Color high{0.8, 1, 2};
    for (const Table& table : {Table{3, 2}, Table{3, 17}, Table{3, 5, low, high}, Table{1, 2},
                               Table{1, 1024}, Table{1, 7, low, high}}) {
        const Arguments arguments{{"table", table_from(table.text())}};
        for (const Bitmap& source : samples()) {
            const Picture expected = stored(source).map([&](Color c) { return table.look_up(c); });
            EXPECT_TRUE(gives(source.image().apply("lut", arguments), to_linear(expected)))
                << table.dimensions << "D, size " << table.edge;
        }
    }
}

TEST_P(Lut, AShaperComesBeforeItsCube) {
    const Table shaper{1, 11, {-0.5, -0.5, -0.5}, {2, 2, 2}};
    const Table cube{3, 3, {0, 0, 0}, {0.75, 0.75, 0.75}};
    const Image table = table_from(
        "LUT_1D_SIZE 11\nLUT_1D_INPUT_RANGE -0.5 2\nLUT_3D_SIZE 3\nLUT_3D_INPUT_RANGE 0 0.75\n" +
        shaper.lines() + cube.lines());
    const Bitmap& source = samples().back();
    const Picture expected =
        stored(source).map([&](Color c) { return cube.look_up(shaper.look_up(c)); });
    EXPECT_TRUE(gives(source.image().apply("lut", {{"table", table}}), to_linear(expected)));
}

TEST_P(Lut, ColorsAreConvertedToAndFromATablesVideoRange) {
    const Bitmap& source = samples().back();
    const auto expect = [&](const std::string& keyword,
                            const std::function<double(double)>& change) {
        const Image table = table_from("LUT_1D_SIZE 2\n" + keyword + "\n0 0 0\n1 1 1\n");
        EXPECT_TRUE(gives(source.image().apply("lut", {{"table", table}}),
                          to_linear(stored(source).map_rgb(change))));
    };
    expect("LUT_IN_VIDEO_RANGE", [](double v) { return (64 + 876 * v) / 1023; });
    expect("LUT_OUT_VIDEO_RANGE", [](double v) { return (1023 * v - 64) / 876; });
}

TEST_P(Lut, FilesLoadAsEditorsSaveThem) {
    const Bitmap& source = samples().back();
    const Picture negative = to_linear(stored(source).map_rgb([](double v) { return 1 - v; }));
    for (const char* text : {
             "LUT_1D_SIZE 2\n1 1 1\n0 0 0",
             "\xEF\xBB\xBFLUT_1D_SIZE 2\r\n1 1 1\r\n0 0 0\r\n\r\n",
             "# An editor\n\nTITLE \"#1, caf\xC3\xA9\"\nLUT_1D_SIZE 2 # two\n1 1 1\n#\n0 0 0\n",
             "\tLUT_1D_SIZE\t2 \n  1\t1 \t1\t\n0  0  0\n",
             "LUT_1D_SIZE 2\n+1.0 1e0 10E-1\n-0 .0 0.\n",
             "DOMAIN_MAX 2 2 2\nDOMAIN_MIN -1 -1 -1\nLUT_1D_SIZE 2\n2 2 2\n-1 -1 -1\n",
             "LUT_1D_SIZE 2\nLUT_1D_INPUT_RANGE 0 2\n1 1 1\n-1 -1 -1\n",
             "LUT_3D_SIZE 2\n1 1 1\r\n0 1 1\r\n1 0 1\r\n0 0 1\r\n1 1 0\r\n0 1 0\r\n1 0 0\r\n0 0 0",
         }) {
        EXPECT_TRUE(gives(source.image().apply("lut", {{"table", table_from(text)}}), negative))
            << text;
    }
}

void expect_malformed(std::string_view text, const std::string& message,
                      ErrorCode code = ErrorCode::io) {
    EXPECT_TRUE(raises([&] { table_from(text); }, {code}, {"look.cube" + message})) << text;
}

TEST(CubeFiles, NeedOneSizeWithinTheLimits) {
    expect_malformed("", " has no LUT_3D_SIZE or LUT_1D_SIZE");
    expect_malformed("0 0 0\nLUT_1D_SIZE 2\n", ":1: LUT_3D_SIZE or LUT_1D_SIZE must come before");
    expect_malformed("LUT_3D_SIZE\n", ":1: a number is missing");
    expect_malformed("LUT_3D_SIZE 1\n", ":1: LUT_3D_SIZE must be a whole number from 2");
    expect_malformed("LUT_1D_SIZE 2.5\n", ":1: LUT_1D_SIZE must be a whole number from 2");
    expect_malformed("LUT_3D_SIZE 257\n",
                     ":1: LUT_3D_SIZE must be a whole number from 2 to the limit of 256",
                     ErrorCode::limit_exceeded);
    expect_malformed("LUT_1D_SIZE 2\nLUT_1D_SIZE 2\n", ":2: LUT_1D_SIZE must stand once");
}

TEST(CubeFiles, NeedAsManyEntriesAsTheSizeSays) {
    expect_malformed("LUT_3D_SIZE 2\n0 0 0\n", " ends after 1 of its 8 entries");
    expect_malformed("LUT_1D_SIZE 2\n0 0 0\n1 1 1\n1 1 1\n",
                     ":4: there are more than the 2 entries");
}

TEST(CubeFiles, AreRefusedAtTheLineThatIsWrong) {
    expect_malformed("LUT_1D_SIZE 2\r\n\r\n0 0\r\n", ":3: a number is missing");
    expect_malformed("LUT_1D_SIZE 2\n0 0 0 1\n", ":2: '1' is one word too many");
    expect_malformed("LUT_1D_SIZE 2\n0,5 0 0\n", ":2: '0,5' is not a finite number");
    expect_malformed("LUT_1D_SIZE 2\n0 nan 0\n", ":2: 'nan' is not a finite number");
    expect_malformed("LUT_1D_SIZE 2\n0 1e39 0\n", ":2: '1e39' is not a finite number");
    expect_malformed("LUT_2D_SIZE 2\n", ":1: 'LUT_2D_SIZE' is neither a number nor a keyword");
}

TEST(CubeFiles, NeedADomainThatIsNotEmpty) {
    expect_malformed("LUT_1D_SIZE 2\nDOMAIN_MIN 0 1 0\n0 0 0\n1 1 1\n",
                     ": the domain's minimum must be below its maximum");
}

TEST(CubeFiles, MustExistAndBeUtf8) {
    expect_malformed({"\xFF\xFEL\0U\0T\0", 8}, " is not UTF-8");
    const ScratchFolder empty;
    const auto load = [&] { Image::from_cube_file(empty.path() / "absent.cube"); };
    EXPECT_TRUE(raises(load, {ErrorCode::io}, {"absent.cube"}));
}

}  // namespace
}  // namespace polyglaze::test
