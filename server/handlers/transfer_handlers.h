#pragma once

#include "server/handlers/stream.h"
#include "tensord/v1/tensor_service.pb.h"

// The RPCs of TensorService that move large tensors in chunks.
namespace tensord::server {

class Call;

void Upload(const Call& call, Receiver<v1::UploadRequest> receive, v1::UploadResponse& response);
void Download(const Call& call, const v1::DownloadRequest& request, Sender<v1::DownloadResponse> send);
void Hold(const Call& call, Receiver<v1::HoldRequest> receive, Sender<v1::HoldResponse> send);

}  // namespace tensord::server
