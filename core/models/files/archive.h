#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/function_ref.h"
#include "core/base/resources.h"
#include "core/models/files/model_file.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

// Ends the `keras_version` of a file that Keras wrote with Theano as its backend.
inline constexpr std::string_view kTheanoMark = "+theano";

// What a .keras or .h5 file holds, with no meaning given to it. Its texts may be any bytes.
struct Archive {
  enum class Format : uint8_t { kKeras, kH5 };

  Format format = Format::kKeras;
  std::string keras_version;    // Empty if the file does not say.
  std::string config;           // JSON text, unparsed: config.json, or the attribute model_config.
  std::string training_config;  // Likewise, of an .h5 file; may be empty.
  // By path, with no leading slash. Datasets of strings are left out.
  std::map<std::string, Tensor, std::less<>> datasets;
  // Of an .h5 file, by the group's path: its layer_names or weight_names, with split attributes joined.
  std::map<std::string, std::vector<std::string>, std::less<>> listed_names;
  // Of a .keras file, by the path of a layer's group, which ends in a slash: its vocabulary.txt.
  std::map<std::string, std::string, std::less<>> vocabularies;
  std::shared_ptr<const Charge> charge;  // For the texts and names that were read; tensors carry their own.
};

// Tells the format by content, and parses it in a short-lived child process. Any thread may call it; a few calls run at
// once and the others wait. Throws Error(kInvalidArgument) for a file that is corrupt, foreign or unsafe, also if it
// crashes or stalls the child, and Error(kResourceExhausted) if its contents do not fit in `resources.memory`.
Archive ReadArchive(const ModelFile& file, const Resources& resources);

// That child is this program started again, so this must come first in the main of any program that calls ReadArchive.
// In the child it does not return.
void RunModelFileHelperIfAsked(int argc, char** argv);

// Gives `write` a .keras file made of `config`, `keras_version`, `datasets` and `vocabularies`, in pieces of at most 1
// MiB. Touches no disk. Any thread may call it. Throws Error(kResourceExhausted) without room for two copies of the
// datasets.
void WriteKerasArchive(const Archive& archive, const Resources& resources, FunctionRef<void(std::string_view)> write);

}  // namespace tensord::core
