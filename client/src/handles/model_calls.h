#pragma once

#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

#include "client/src/graph/term.h"
#include "tensord/model.h"
#include "tensord/v1/model_service.pb.h"

// The calls of ModelService, for the handles and for tensorctl, which shows their responses.
namespace tensord::internal {

LayerInfo Decode(const v1::LayerInfo& info);
Logs Decode(const google::protobuf::Map<std::string, double>& logs);

v1::DescribeLayerResponse DescribeLayer(const RemoteSession& session, const Expression& layer,
                                        std::optional<Timeout> timeout = {});
// Also throws InvalidArgumentError if it is a mere layer.
v1::DescribeLayerResponse DescribeModel(const RemoteSession& session, const Expression& model,
                                        std::optional<Timeout> timeout = {});

v1::LoadModelResponse LoadModel(const RemoteSession& session, const std::filesystem::path& path,
                                const LoadModelOptions& options);
v1::LoadWeightsResponse LoadWeights(const RemoteSession& session, const Expression& model,
                                    const std::filesystem::path& path, const LoadWeightsOptions& options);
void SaveModel(const RemoteSession& session, const Expression& model, const std::filesystem::path& path,
               const SaveModelOptions& options);

v1::CompileModelResponse CompileModel(const RemoteSession& session, const Expression& model,
                                      const CompileOptions& options);
v1::TrainOnBatchResponse TrainOnBatch(const RemoteSession& session, const Expression& model, const Dataset& batch,
                                      const TrainOnBatchOptions& options);
// `on_report` takes the place of `options.progress`. It hears of each commit once, however often the stream breaks.
void Fit(const RemoteSession& session, const Expression& model, const Dataset& data, const FitOptions& options,
         const std::function<void(const v1::FitResponse&)>& on_report);
v1::EvaluateModelResponse EvaluateModel(const RemoteSession& session, const Expression& model, const Dataset& data,
                                        const EvaluateOptions& options);

}  // namespace tensord::internal
