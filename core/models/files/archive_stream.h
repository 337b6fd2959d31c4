#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/models/files/archive.h"
#include "core/models/files/channel.h"

namespace tensord::core {

// Sends an Archive, part by part, to ReceiveArchive in another process. The last call must be Finish or Refuse.
class ArchiveSender {
 public:
  explicit ArchiveSender(Channel& channel);

  // Returns once the receiver has charged so many bytes, which the sender means to allocate.
  void Reserve(int64_t bytes);

  void SendHeader(Archive::Format format, std::string_view keras_version, std::string_view config,
                  std::string_view training_config = {});
  void SendDataset(std::string_view path, DType dtype, const Ints& sizes, std::span<const std::byte> elements);
  void SendNames(std::string_view path, std::span<const std::string> names);
  void SendVocabulary(std::string_view path, std::string_view text);

  void Finish();
  void Refuse(std::string_view reason);

 private:
  Channel& channel_;
};

// Trusts nothing that arrives, and charges for it before allocating. Throws Error(kInvalidArgument) if the sender
// refuses the file or talks nonsense, Error(kResourceExhausted), and whatever `channel` throws.
Archive ReceiveArchive(Channel& channel, MemoryBudget& memory);

}  // namespace tensord::core
