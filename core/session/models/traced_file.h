#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/byte_stream.h"
#include "core/base/error.h"
#include "core/base/function_ref.h"
#include "core/base/resources.h"
#include "core/tensor/tensor.h"

namespace tensord::records {
class Type;
}  // namespace tensord::records

namespace tensord::traced {
class Manifest;
}  // namespace tensord::traced

// The bytes of a .tensord file, as docs/models.md gives them.
namespace tensord::core {

inline constexpr std::string_view kTracedFileMagic = "\x89TENSORD";

// What such a file holds. Its values have been checked, and its functions have not.
struct TracedFile {
  std::shared_ptr<const traced::Manifest> manifest;
  std::vector<std::optional<AnyTensor>> values;  // One for each of the manifest's. None for what was left out.
  Charge charge;
};

// Whether a model that is not to be trained can do without the function.
bool IsForTraining(std::string_view function);

// Reads each value straight into its tensor. Without `with_training`, it leaves out the functions for training and all
// but the weights of what only they use. Throws Error(kInvalidArgument) for a file that is damaged or of a later
// format, and Error(kResourceExhausted) if it does not fit in `resources.memory`.
TracedFile ReadTracedFile(ByteStream& stream, bool with_training, const Resources& resources);

// Gives `write` pieces of at most 1 MiB.
void WriteTracedFile(const TracedFile& file, const Resources& resources, FunctionRef<void(std::string_view)> write);

// Throws Error(kInvalidArgument) unless a request could give a tensor that type.
TensorType DecodeFileType(const records::Type& message);

// For a file whose checksums are right, but which no server would write.
InvalidArgument InvalidTracedFile(std::string_view why);

}  // namespace tensord::core
