#pragma once

#include "grpc/reflection/v1/reflection.pb.h"

namespace tensord::server {

// Answers from the descriptors that are linked into this program. The messages of v1alpha are the same on the wire.
grpc::reflection::v1::ServerReflectionResponse Reflect(const grpc::reflection::v1::ServerReflectionRequest& request);

}  // namespace tensord::server
