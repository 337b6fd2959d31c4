#include "server/serving/precision_file.h"

#include <cerrno>
#include <fstream>
#include <string>
#include <system_error>

#include "core/base/error.h"

namespace tensord::server {
namespace {

std::string ReadShortFile(const std::filesystem::path& path) {
  constexpr std::streamsize kLongest = 256;
  std::error_code ignored;
  // Opening a pipe would wait for its writer.
  if (std::filesystem::is_other(path, ignored)) throw core::InvalidArgument("it is not a regular file");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw core::Unavailable("it cannot be opened: {}", std::generic_category().message(errno));
  std::string text(kLongest, '\0');
  file.read(text.data(), kLongest);
  if (file.bad()) throw core::Unavailable("it cannot be read");
  if (!file.eof()) throw core::InvalidArgument("it is too long; it should hold one word, such as int8");
  text.resize(file.gcount());
  return text;
}

}  // namespace

core::Precision ReadPrecisionFile(const std::filesystem::path& path) {
  try {
    constexpr const char* kBlanks = " \t\r\n";
    std::string word = ReadShortFile(path);
    word.erase(word.find_last_not_of(kBlanks) + 1);
    word.erase(0, word.find_first_not_of(kBlanks));
    return core::ParsePrecision(word);
  } catch (const core::Error& error) {
    throw error.At(path.string());
  }
}

}  // namespace tensord::server
