#include "image/pixels/color/icc_pipeline.hpp"

#include <lcms2_plugin.h>

#include <algorithm>
#include <span>

#include "base/fail.hpp"

namespace polyglaze::color {
namespace {

using Kind = Operation::Kind;

/// The limit keeps indices exact, since they are floats on the device.
constexpr std::size_t most_grid_entries = 1 << 22;

/// Inside a LittleCMS pipeline, 1 stands for this value of X, Y or Z.
constexpr double largest_xyz = 1 + 32767.0 / 32768;

constexpr Vector relative_white{d50[0] / largest_xyz, d50[1] / largest_xyz, d50[2] / largest_xyz};

/// An optimization plug-in that only copies the pipeline, and reports success. LittleCMS exposes a
/// transform's pipeline in no other way.
cmsBool keep_pipeline(cmsPipeline** pipeline, cmsUInt32Number /*intent*/,
                      cmsUInt32Number* /*input_format*/, cmsUInt32Number* /*output_format*/,
                      cmsUInt32Number* /*flags*/) {
    void* const kept = cmsGetContextUserData(cmsGetPipelineContextID(*pipeline));
    static_cast<lcms::Pipeline*>(kept)->reset(cmsPipelineDup(*pipeline));
    return TRUE;
}

class PipelineReader {
public:
    Transform read(const cmsPipeline& pipeline) {
        for (const cmsStage* stage = cmsPipelineGetPtrToFirstStage(&pipeline); stage != nullptr;
             stage = cmsStageNext(stage)) {
            append(transform_, operations_for(stage));
        }
        return std::move(transform_);
    }

private:
    Transform operations_for(const cmsStage* stage) {
        const void* const data = cmsStageData(stage);
        const std::size_t inputs = cmsStageInputChannels(stage);
        const std::size_t outputs = cmsStageOutputChannels(stage);
        if (std::min(inputs, outputs) < 3 || std::max(inputs, outputs) > 4) {
            refuse();
        }
        switch (cmsStageType(stage)) {
            case cmsSigIdentityElemType: return {};
            case cmsSigCurveSetElemType:
                return curves(*static_cast<const _cmsStageToneCurvesData*>(data));
            case cmsSigCLutElemType: return {grid(*static_cast<const _cmsStageCLutData*>(data))};
            case cmsSigLab2XYZElemType:
                return {{Kind::lab_to_xyz}, affine(Matrix::diagonal(relative_white))};
            case cmsSigXYZ2LabElemType:
                return {affine(inverse(Matrix::diagonal(relative_white))), {Kind::xyz_to_lab}};
            case cmsSigMatrixElemType:
                if (inputs == 3 && outputs == 3) {
                    return {matrix(*static_cast<const _cmsStageMatrixData*>(data))};
                }
                [[fallthrough]];
            default: refuse();
        }
    }

    [[noreturn]] static void refuse() {
        base::fail(ErrorCode::unsupported, "the ICC profile has a kind of stage that is unknown");
    }

    static Operation matrix(const _cmsStageMatrixData& data) {
        Matrix matrix;
        for (std::size_t row = 0; row < 3; ++row) {
            std::copy_n(data.Double + 3 * row, 3, matrix.rows[row].begin());
        }
        Vector offset{};
        if (data.Offset != nullptr) {
            std::copy_n(data.Offset, 3, offset.begin());
        }
        return affine(matrix, offset);
    }

    Transform curves(const _cmsStageToneCurvesData& data) {
        const std::span all(data.TheCurves, data.nCurves);
        if (std::ranges::all_of(all, cmsIsToneCurveLinear)) {
            return {};
        }
        return {tabulate_curves(table_, all.size(), [&](std::size_t channel, double value) {
            return cmsEvalToneCurveFloat(all[channel], static_cast<float>(value));
        })};
    }

    Operation grid(const _cmsStageCLutData& data) {
        const cmsInterpParams& shape = *data.Params;
        std::vector<Table::Entry> entries(data.nEntries / shape.nOutputs, {0, 0, 0, 1});
        if (table_->entries.size() + entries.size() > most_grid_entries) {
            base::fail(ErrorCode::limit_exceeded,
                       "the ICC profile's tables have more than the limit of {} entries",
                       most_grid_entries);
        }
        for (std::size_t index = 0; index < data.nEntries; ++index) {
            entries[index / shape.nOutputs][index % shape.nOutputs] =
                data.HasFloatValues != 0 ? data.Tab.TFloat[index]
                                         : static_cast<float>(data.Tab.T[index]) / 65535;
        }
        const bool keeps_alpha = shape.nInputs == 3 && shape.nOutputs == 3;
        std::array<double, 4> edges{};
        std::copy_n(std::begin(shape.nSamples), shape.nInputs, edges.begin());
        const bool is_trilinear = (shape.dwFlags & CMS_LERP_FLAGS_TRILINEAR) != 0;
        const Kind of_three = is_trilinear ? Kind::look_up_trilinear : Kind::look_up_tetrahedral;
        const auto first = static_cast<double>(table_->append(entries));
        return {shape.nInputs == 4 ? Kind::look_up_inks : of_three,
                {{first, keeps_alpha ? 1.0 : 0.0}, edges},
                table_};
    }

    std::shared_ptr<Table> table_ = std::make_shared<Table>();
    Transform transform_;
};

}  // namespace

Operation tabulate_curves(const std::shared_ptr<Table>& table, std::size_t channels,
                          const std::function<double(std::size_t, double)>& curve) {
    std::vector<Table::Entry> entries(curve_entries);
    for (std::size_t index = 0; index < curve_entries; ++index) {
        const double root = static_cast<double>(index) / (curve_entries - 1);
        for (std::size_t channel = 0; channel < channels; ++channel) {
            entries[index][channel] = static_cast<float>(curve(channel, root * root));
        }
    }
    const auto first = static_cast<double>(table->append(entries));
    return {Kind::look_up_curves, {{first, channels < 4 ? 1.0 : 0.0, curve_entries}}, table};
}

std::optional<Transform> pipeline_of(std::string_view profile, Direction direction) {
    cmsPluginOptimization plugin{{cmsPluginMagicNumber, 2000, cmsPluginOptimizationSig, nullptr},
                                 keep_pipeline};
    // Declare the context first, so that it is destroyed last: all the other objects live in it.
    lcms::Context context;
    lcms::Pipeline pipeline;
    context.reset(cmsCreateContext(&plugin, &pipeline));
    const lcms::Profile own(
        cmsOpenProfileFromMemTHR(context.get(), profile.data(), profile.size()));
    const lcms::Profile xyz(cmsCreateXYZProfileTHR(context.get()));
    const cmsUInt32Number own_format = cmsFormatterForColorspaceOfProfile(own.get(), 2, FALSE);
    const bool decodes = direction == Direction::to_linear;
    const lcms::ColorTransform made(
        decodes ? cmsCreateTransformTHR(context.get(), own.get(), own_format, xyz.get(),
                                        TYPE_XYZ_16, INTENT_RELATIVE_COLORIMETRIC, 0)
                : cmsCreateTransformTHR(context.get(), xyz.get(), TYPE_XYZ_16, own.get(),
                                        own_format, INTENT_RELATIVE_COLORIMETRIC, 0));
    if (!made || !pipeline) {
        return std::nullopt;
    }
    const Matrix to_srgb =
        xyz_to_srgb(d50) * Matrix::diagonal({largest_xyz, largest_xyz, largest_xyz});
    Transform transform = decodes ? Transform{} : Transform{affine(inverse(to_srgb))};
    append(transform, PipelineReader().read(*pipeline));
    if (decodes) {
        append(transform, {affine(to_srgb)});
    }
    return transform;
}

}  // namespace polyglaze::color
