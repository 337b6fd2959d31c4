#pragma once

#include "server/handlers/stream.h"
#include "tensord/v1/model_service.pb.h"

namespace tensord::server {

class Call;

void TrainOnBatch(const Call& call, const v1::TrainOnBatchRequest& request, v1::TrainOnBatchResponse& response);
void Fit(const Call& call, const v1::FitRequest& request, Sender<v1::FitResponse> send);
void EvaluateModel(const Call& call, const v1::EvaluateModelRequest& request, v1::EvaluateModelResponse& response);

}  // namespace tensord::server
