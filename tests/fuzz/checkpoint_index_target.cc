// The input is the index file of a checkpoint, byte for byte.

#include <cstring>
#include <optional>

#include "core/base/checksum.h"
#include "core/objects/checkpoint/bundle_index.h"
#include "core/objects/checkpoint/encoding.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/sandbox.h"

namespace tensord::fuzz {
namespace {

constexpr size_t kFooterBytes = 48;
constexpr size_t kTrailerBytes = 5;  // After each block: its compression, and the checksum of both.

size_t TakeSize(std::string_view& bytes) { return std::min<uint64_t>(core::TakeVarint(bytes).value_or(0), INT32_MAX); }

// Corrects the checksum of the block that the handle at the front of `bytes` points to, and gives the block.
std::string_view RepairBlock(std::string& file, std::string_view& bytes) {
  const size_t offset = TakeSize(bytes);
  const size_t size = TakeSize(bytes);
  if (offset + size + kTrailerBytes > file.size()) return {};
  const uint32_t checksum = core::Masked(core::Crc32c(core::AsBytes(file).subspan(offset, size + 1)));
  std::memcpy(&file[offset + size + 1], &checksum, sizeof(checksum));
  return std::string_view(file).substr(offset, size);
}

// Without this, no change to a block would get any further than its checksum.
void RepairChecksums(std::string& file) {
  if (file.size() < kFooterBytes) return;
  std::string_view footer = std::string_view(file).substr(file.size() - kFooterBytes);
  RepairBlock(file, footer);
  for (std::string_view rows = RepairBlock(file, footer); core::TakeVarint(rows);) {
    const size_t key_size = TakeSize(rows);
    const size_t value_size = TakeSize(rows);
    if (key_size + value_size > rows.size()) return;
    std::string_view handle = rows.substr(key_size, value_size);
    if (!handle.empty()) RepairBlock(file, handle);
    rows.remove_prefix(key_size + value_size);
  }
}

void Read(std::string_view input) {
  const Sandbox sandbox;
  Succeeds([&] { core::ReadBundleIndex(*sandbox.BlobOf(input), sandbox.resources()); });
}

// A block's size is written down elsewhere, so most changes keep the file's.
void MutateIndex(Mutator& mutator, std::string& input) {
  if (input.empty() || mutator.OneIn(10)) {
    mutator.MutateBytes(input);
  } else {
    const size_t start = mutator.Below(input.size());
    std::string piece = input.substr(start, 1 + mutator.Below(32));
    const size_t size = piece.size();
    mutator.MutateBytes(piece);
    if (mutator.OneIn(4)) piece = mutator.Word();
    piece.copy(&input[start], size);
  }
  if (!mutator.OneIn(50)) RepairChecksums(input);
}

Strings IndexSeeds() {
  Strings seeds;
  for (const auto& path : FilesWithExtension("tests/data/checkpoints", ".index")) seeds.push_back(ReadFile(path));
  return seeds;
}

// Varints at the edges of 32 and 64 bits.
Strings IndexWords() {
  return {"\xff\xff\xff\xff\x07", "\xff\xff\xff\xff\x0f", "\xff\xff\xff\xff\xff\xff\xff\xff\x7f",
          "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"};
}

}  // namespace

const Target kCheckpointIndex{"checkpoint_index", Read, MutateIndex, IndexSeeds, IndexWords};

}  // namespace tensord::fuzz
