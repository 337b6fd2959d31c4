#pragma once

#include "server/handlers/stream.h"
#include "tensord/v1/model_service.pb.h"

// Making, loading, saving and describing layers and models.
namespace tensord::server {

class Call;

void CreateLayer(const Call& call, const v1::CreateLayerRequest& request, v1::CreateLayerResponse& response);
void CreateModel(const Call& call, const v1::CreateModelRequest& request, v1::CreateModelResponse& response);
void CreateTracedModel(const Call& call, const v1::CreateTracedModelRequest& request,
                       v1::CreateTracedModelResponse& response);
void LoadModel(const Call& call, Receiver<v1::LoadModelRequest> receive, v1::LoadModelResponse& response);
void LoadWeights(const Call& call, Receiver<v1::LoadWeightsRequest> receive, v1::LoadWeightsResponse& response);
void SaveModel(const Call& call, const v1::SaveModelRequest& request, Sender<v1::SaveModelResponse> send);
void DescribeLayer(const Call& call, const v1::DescribeLayerRequest& request, v1::DescribeLayerResponse& response);
void SetTrainable(const Call& call, const v1::SetTrainableRequest& request, v1::SetTrainableResponse& response);
void ResetStates(const Call& call, const v1::ResetStatesRequest& request, v1::ResetStatesResponse& response);
void CompileModel(const Call& call, const v1::CompileModelRequest& request, v1::CompileModelResponse& response);

}  // namespace tensord::server
