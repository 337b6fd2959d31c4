#include "tensord/npy.h"

#include "client/src/base/file.h"
#include "client/src/base/refuse.h"
#include "client/src/files/npy_format.h"

namespace tensord {

using internal::Refuse;

Array LoadNpy(const std::filesystem::path& path) {
  internal::FileReader file(path);
  try {
    return internal::ReadNpy([&](std::size_t count) { return file.Read(count); });
  } catch (const InvalidArgumentError& error) {
    Refuse("cannot read {}: {}", path.string(), error.what());
  }
}

void SaveNpy(const std::filesystem::path& path, const Array& array) {
  if (array.sparse()) Refuse("cannot write {}: a .npy file holds no sparse array; make it dense first", path.string());
  internal::FileWriter file(path);
  internal::WriteNpy(array, [&](std::string_view bytes) { file.Append(bytes); });
  file.Commit();
}

}  // namespace tensord
