// The input is a Tensor message. It goes in whole, and as an upload.

#include <algorithm>
#include <cmath>
#include <set>

#include "server/handlers/tensor_handlers.h"
#include "server/handlers/transfer_handlers.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/sandbox.h"
#include "tests/fuzz/seed_requests.h"

namespace tensord::fuzz {
namespace {

// The tensor as the server gives it back. Among numbers, one NaN is as good as another.
std::optional<v1::Tensor> Echo(const Sandbox& sandbox, const v1::Tensor& tensor, bool raw) {
  v1::EvalRequest request;
  request.add_outputs("x");
  request.set_raw(raw);
  (*request.mutable_feeds())["x"] = tensor;
  auto response = sandbox.Try(server::Eval, request);
  if (!response) return std::nullopt;
  v1::Tensor& echo = *response->mutable_values(0);
  std::ranges::replace_if(*echo.mutable_values(), [](double value) { return std::isnan(value); }, NAN);
  return std::move(echo);
}

void UploadAndDownload(const Sandbox& sandbox, const v1::Tensor& tensor) {
  v1::UploadRequest upload;
  upload.mutable_header()->set_name("uploaded");
  v1::TensorHeader& header = *upload.mutable_header()->mutable_tensor();
  header.set_dtype(tensor.dtype());
  *header.mutable_shape() = tensor.shape();
  header.set_sparse(tensor.sparse());
  header.set_stored_count(tensor.int_values().empty() ? tensor.indices_size() / std::max(1, tensor.shape_size())
                                                      : tensor.int_values(0));
  for (const int64_t index : tensor.indices()) {
    upload.mutable_data()->append(reinterpret_cast<const char*>(&index), sizeof(index));
  }
  upload.mutable_data()->append(tensor.data());
  upload.set_finish(true);
  if (!sandbox.TryStream(server::Upload, upload)) return;

  v1::DownloadRequest download;
  download.add_outputs("uploaded");
  size_t bytes = 0;
  const auto count = [&](const v1::DownloadResponse& part) { bytes += part.data().size(); };
  if (Succeeds([&] { server::Download(sandbox.call(), download, count); })) Expect(bytes == upload.data().size());
}

void Decode(std::string_view input) {
  v1::Tensor tensor;
  if (!tensor.ParseFromString(std::string(input))) return;
  const Sandbox sandbox;
  UploadAndDownload(sandbox, tensor);

  v1::CastToFloatxRequest cast;
  *cast.mutable_value() = tensor;
  sandbox.Try(server::CastToFloatx, cast);

  // What the server sends, it must read as the same.
  for (const bool raw : {false, true}) {
    const auto once = Echo(sandbox, tensor, raw);
    const auto twice = once ? Echo(sandbox, *once, raw) : std::nullopt;
    if (twice) Expect(once->SerializeAsString() == twice->SerializeAsString());
  }
}

Strings TensorSeeds() {
  std::set<std::string> seeds;
  for (const v1::EvalRequest& request : ConformanceRequests()) {
    for (const auto& [name, tensor] : request.feeds()) {
      if (!seeds.insert(tensor.SerializeAsString()).second) continue;
      if (const auto raw = Echo(Sandbox(), tensor, /*raw=*/true)) seeds.insert(raw->SerializeAsString());
    }
  }
  return {seeds.begin(), seeds.end()};
}

}  // namespace

const Target kTensor{"tensor", Decode, [](Mutator& mutator, std::string& input) { mutator.MutateMessage(input); },
                     TensorSeeds, DTypeNames};

}  // namespace tensord::fuzz
