#pragma once

#include "inference/inference.pb.h"

// The RPCs of the Open Inference Protocol.
namespace tensord::server {

class Call;

void ServerLive(const Call& call, const inference::ServerLiveRequest& request, inference::ServerLiveResponse& response);
void ServerReady(const Call& call, const inference::ServerReadyRequest& request,
                 inference::ServerReadyResponse& response);
void ServerMetadata(const Call& call, const inference::ServerMetadataRequest& request,
                    inference::ServerMetadataResponse& response);
void ModelReady(const Call& call, const inference::ModelReadyRequest& request, inference::ModelReadyResponse& response);
void ModelMetadata(const Call& call, const inference::ModelMetadataRequest& request,
                   inference::ModelMetadataResponse& response);
void ModelInfer(const Call& call, const inference::ModelInferRequest& request, inference::ModelInferResponse& response);

}  // namespace tensord::server
