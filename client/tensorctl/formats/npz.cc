#include "client/tensorctl/formats/npz.h"

#include <zip.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "client/src/base/refuse.h"
#include "client/src/files/npy_format.h"

namespace tensord::ctl {
namespace {

using internal::Refuse;

constexpr std::string_view kMemberEnding = ".npy";
constexpr std::size_t kReadSize = std::size_t{1} << 20;

template <auto kFree>
struct Freer {
  void operator()(auto* object) const { kFree(object); }
};
using Source = std::unique_ptr<zip_source_t, Freer<zip_source_free>>;
using Archive = std::unique_ptr<zip_t, Freer<zip_discard>>;
using Member = std::unique_ptr<zip_file_t, Freer<zip_fclose>>;

// Borrows `bytes`.
Source SourceOf(std::string_view bytes) {
  Source source(zip_source_buffer_create(bytes.data(), bytes.size(), /*freep=*/0, nullptr));
  if (!source) throw std::bad_alloc();
  return source;
}

Archive Open(const Source& source, int flags) {
  Archive archive(zip_open_from_source(source.get(), flags, nullptr));
  if (!archive) Refuse("it is a zip archive that is damaged or cut short; copy or save it again");
  zip_source_keep(source.get());  // The archive has taken over one reference.
  return archive;
}

// Memory grows with what is there, not with what the archive claims.
std::string Read(const Member& member, std::size_t count) {
  std::string bytes;
  for (zip_int64_t read = 1; read > 0 && bytes.size() < count;) {
    const std::size_t start = bytes.size();
    bytes.resize(std::min(count, start + kReadSize));
    read = zip_fread(member.get(), &bytes[start], bytes.size() - start);
    if (read < 0) Refuse("it is damaged ({}); copy or save it again", zip_file_strerror(member.get()));
    bytes.resize(start + read);
  }
  return bytes;
}

void CheckWritten(bool succeeded) {
  if (!succeeded) ThrowError(StatusCode::kInternal, "libzip cannot make the archive");
}

}  // namespace

Array ReadNpz(std::string_view archive, const FileOptions& options) {
  const Archive zip = Open(SourceOf(archive), ZIP_RDONLY);
  std::vector<std::string> names;
  for (zip_int64_t index = 0; index < zip_get_num_entries(zip.get(), 0); ++index) {
    const char* name = zip_get_name(zip.get(), index, 0);
    const std::string_view file = name == nullptr ? "" : name;
    if (file.ends_with(kMemberEnding)) names.emplace_back(file.substr(0, file.size() - kMemberEnding.size()));
  }
  if (names.empty()) Refuse("it is a zip archive with no .npy file in it; if it is a spreadsheet, save it as CSV");

  const std::string& name = names[ChooseMember(names, options)];
  const Member member(zip_fopen(zip.get(), (name + std::string(kMemberEnding)).c_str(), 0));
  if (!member) Refuse("its member '{}' cannot be opened ({})", name, zip_strerror(zip.get()));
  return internal::ReadNpy([&](std::size_t count) { return Read(member, count); });
}

std::string WriteNpz(std::span<const std::string> names, std::span<const Array> arrays) {
  std::vector<std::string> files(arrays.size());  // libzip reads them only when it closes the archive.
  const Source output = SourceOf({});
  Archive zip = Open(output, ZIP_TRUNCATE);
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    internal::WriteNpy(arrays[i], [&](std::string_view bytes) { files[i] += bytes; });
    const Source file = SourceOf(files[i]);
    CheckWritten(zip_file_add(zip.get(), (names[i] + std::string(kMemberEnding)).c_str(), file.get(), 0) >= 0);
    zip_source_keep(file.get());
    CheckWritten(zip_set_file_compression(zip.get(), i, ZIP_CM_STORE, 0) == 0);
  }
  CheckWritten(zip_close(zip.get()) == 0);
  std::ignore = zip.release();  // Closing has freed it.

  zip_stat_t written{};
  CheckWritten(zip_source_stat(output.get(), &written) == 0 && zip_source_open(output.get()) == 0);
  std::string archive(written.size, '\0');
  CheckWritten(zip_source_read(output.get(), archive.data(), archive.size()) == std::ssize(archive));
  return archive;
}

}  // namespace tensord::ctl
