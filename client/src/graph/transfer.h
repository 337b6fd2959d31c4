#pragma once

#include <google/protobuf/repeated_ptr_field.h>

#include <string>
#include <string_view>

#include "client/src/transport/stream.h"
#include "client/src/transport/transport.h"
#include "tensord/array.h"
#include "tensord/v1/tensor_service.pb.h"

// The RPCs that move tensors in chunks. None needs more than one chunk besides the tensor itself.
namespace tensord::internal {

// Creates or assigns the variable that `header` names, whose `tensor` is filled in from `value`.
v1::TensorInfo Upload(const Transport& transport, v1::UploadHeader header, const Array& value,
                      const CallOptions& options);

// Sends a value on a Hold stream, and gives its handle.
std::string Hold(Stream& stream, std::string_view session, const Array& value);

// The values as a raw Eval gives them, except that they may be too large to serialise.
google::protobuf::RepeatedPtrField<v1::Tensor> Download(const Transport& transport, const v1::DownloadRequest& request,
                                                        const CallOptions& options);

}  // namespace tensord::internal
