#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <tuple>
#include <utility>

#include "core/base/borrower.h"
#include "core/base/error.h"
#include "core/models/files/archive.h"
#include "core/models/files/hdf5_writer.h"
#include "core/models/files/zip_support.h"

namespace tensord::core {
namespace {

constexpr int64_t kPieceBytes = 1 << 20;
constexpr int64_t kZipOverheadBytes = 128 << 10;  // Its headers, and the unused end of libzip's last block.
constexpr int64_t kMemberOverheadBytes = 1 << 10;

// In memory, nothing but a lack of it can fail.
void CheckAllocated(bool succeeded) {
  if (!succeeded) throw ResourceExhausted("out of memory while writing a .keras file");
}

void AddStored(zip_t* zip, const char* name, std::string_view bytes) {
  zip_source_t* source = zip_source_buffer(zip, bytes.data(), bytes.size(), /*freep=*/0);
  CheckAllocated(source != nullptr);
  const zip_int64_t index = zip_file_add(zip, name, source, 0);
  if (index < 0) zip_source_free(source);
  CheckAllocated(index >= 0 && zip_set_file_compression(zip, index, ZIP_CM_STORE, 0) == 0);
}

// Writes out the members that were added.
void Close(ZipPointer<zip_t> zip, const Cancellation& cancellation) {
  const auto is_cancelled = [](zip_t*, void* context) {
    try {
      static_cast<const Cancellation*>(context)->Check();
      return 0;
    } catch (const Error&) {
      return 1;
    }
  };
  zip_register_cancel_callback_with_state(zip.get(), is_cancelled, nullptr, const_cast<Cancellation*>(&cancellation));
  const bool closed = zip_close(zip.get()) == 0;
  if (closed) std::ignore = zip.release();  // Closing has freed it.
  cancellation.Check();
  CheckAllocated(closed);
}

// libzip goes back to complete each member's header, so the whole file is made before any is given out.
ZipPointer<zip_source_t> MakeZip(const Archive& archive, const Resources& resources, Charge& charge) {
  const std::string metadata = nlohmann::json{{"keras_version", archive.keras_version}}.dump(
      -1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
  const Hdf5Image weights = WriteHdf5(archive, resources);
  charge.Grow(std::ssize(metadata) + std::ssize(archive.config) + weights.size + kZipOverheadBytes);

  ZipPointer<zip_source_t> file(zip_source_buffer_create(nullptr, 0, /*freep=*/0, nullptr));
  CheckAllocated(file != nullptr);
  ZipPointer<zip_t> zip = OpenZip(file.get(), ZIP_TRUNCATE, nullptr);
  CheckAllocated(zip != nullptr);
  AddStored(zip.get(), kMetadataMember, metadata);
  AddStored(zip.get(), kConfigMember, archive.config);
  AddStored(zip.get(), kWeightsMember, std::string_view(weights.bytes.elements<char>().data(), weights.size));
  for (const auto& [path, text] : archive.vocabularies) {
    const std::string name = fmt::format("{}{}{}", kAssetsFolder, path, kVocabularyFile);
    charge.Grow(std::ssize(text) + 2 * std::ssize(name) + kMemberOverheadBytes);
    AddStored(zip.get(), name.c_str(), text);
  }
  Close(std::move(zip), resources.cancellation);
  return file;
}

}  // namespace

void WriteKerasArchive(const Archive& archive, const Resources& resources, FunctionRef<void(std::string_view)> write) {
  Charge charge;
  ZipPointer<zip_source_t> file;
  int64_t piece_bytes = 0;
  Borrower::WithRoom(resources.memory, 0, [&] {
    Charge taken(resources.memory);
    ZipPointer<zip_source_t> made = MakeZip(archive, resources, taken);
    piece_bytes = std::min(kPieceBytes, taken.bytes());
    taken.Grow(piece_bytes);
    charge = std::move(taken);
    file = std::move(made);
  });
  CheckAllocated(zip_source_open(file.get()) == 0);

  std::string piece(piece_bytes, '\0');
  while (const zip_int64_t size = zip_source_read(file.get(), piece.data(), piece.size())) {
    CheckAllocated(size > 0);
    resources.cancellation.Check();
    write(std::string_view(piece).substr(0, size));
  }
}

}  // namespace tensord::core
