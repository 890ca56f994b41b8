// The command `stats`.

#include <nlohmann/json.hpp>

#include "support.hpp"

namespace cli_test {
namespace {

using nlohmann::json;

class Stats : public CommandLine {
protected:
    void SetUp() override {
        CommandLine::SetUp();
        make_image(3, 3, VIPS_FORMAT_UCHAR, {0, 51, 255, 102, 51, 255, 255, 51, 0})
            .write_to_file("in.png");
    }
};

TEST_F(Stats, PrintsATableAndOnRequestTheHistogram) {
    const std::string table = R"(3x1, 8 bits
channel       minimum      maximum         mean
red                 0            1     0.466667
green             0.2          0.2          0.2
blue                0            1     0.666667
)";
    EXPECT_EQ(polyglaze({"stats", "in.png"}).out, table);
    EXPECT_EQ(polyglaze({"stats", "in.png", "--bins", "2"}).out, table + R"(
bin               red        green         blue
0                   2            3            1
1                   1            0            2
)");
}

TEST_F(Stats, MeasuresWhatRunWouldStore) {
    noise(150, 90, 3).write_to_file("in.png");
    const Outcome outcome =
        polyglaze({"stats", "in.png", "--json", "--tile=32", "--explain", "exposure", "stops=-1"});
    EXPECT_THAT(outcome.err, HasSubstr("programs compiled: "));
    const json stats = json::parse(outcome.out);
    EXPECT_EQ(stats.at("width"), 150);
    ASSERT_EQ(stats.at("channels").size(), 3);

    const VImage blue = run("in.png", "out.png", {"exposure", "stops=-1"})[2];
    const json& channel = stats.at("channels").at(2);
    EXPECT_EQ(channel.at("name"), "blue");
    EXPECT_NEAR(channel.at("minimum"), blue.min() / 255, 1e-6);
    EXPECT_NEAR(channel.at("maximum"), blue.max() / 255, 1e-6);
    EXPECT_NEAR(channel.at("mean"), blue.avg() / 255, 1e-6);
    EXPECT_EQ(channel.at("histogram").get<Samples>(), samples_of(blue.hist_find()));
}

TEST_F(Stats, TakesADepthAndChannels) {
    const json channels =
        json::parse(polyglaze({"stats", "in.png", "--json", "--depth=32", "--channels=4"}).out)
            .at("channels");
    EXPECT_NEAR(channels.at(1).at("mean"), to_linear(0.2), 1e-5);
    EXPECT_EQ(channels.at(3).at("minimum"), 1);
}

TEST_F(Stats, MeasuresSignedIntegersUnscaled) {
    const json channel = json::parse(polyglaze({"stats", case_file("signed.tif"), "--json"}).out)
                             .at("channels")
                             .at(0);
    EXPECT_EQ(channel.at("minimum"), -1000);
    EXPECT_EQ(channel.at("maximum"), 3000);
}

TEST_F(Stats, DoesNotCallABandAlpha) {
    EXPECT_THAT(polyglaze({"stats", case_file("infrared.tif")}).out, HasSubstr("\n4 "));
}

TEST_F(Stats, MeasuresOnePage) {
    const Words call{"stats", case_file("three-frames.gif"), "--json"};
    const Outcome outcome = polyglaze(call);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("--page"));
    EXPECT_EQ(
        json::parse(polyglaze(joined(call, {"--page=2"})).out).at("channels").at(2).at("mean"), 1);
}

TEST_F(Stats, PrintsNothingAfterAnError) {
    noise(200, 200, 3).write_to_file("cut.png");
    fs::resize_file("cut.png", fs::file_size("cut.png") / 2);
    const Outcome outcome = polyglaze({"stats", "cut.png"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.out, "");
    EXPECT_EQ(polyglaze({"stats", "in.png", "--bins", "1025"}).status, 2);
}

}  // namespace
}  // namespace cli_test
