#include "core/session/records/kinds.h"

#include <algorithm>
#include <array>

namespace tensord::core {

std::span<const RecordCodec* const> AllRecordCodecs() {
  static constexpr std::array kCodecs{
      &kHeaderRecords, &kFileRecords, &kSourceRecords, &kValueRecords,    &kPatchRecords,
      &kObjectRecords, &kEdgeRecords, &kSlotRecords,   &kManifestRecords, &kLoadRecords,
      &kMatchRecords,  &kNameRecords, &kUidRecords,
  };
  return kCodecs;
}

std::string NumberKey(int64_t number) {
  std::string key(sizeof(number), '\0');
  for (size_t i = key.size(); i-- > 0; number >>= 8) key[i] = static_cast<char>(number);
  return key;
}

int64_t KeyNumber(std::string_view key) {
  uint64_t number = 0;
  for (const char byte : key.substr(0, sizeof(number))) number = number << 8U | static_cast<uint8_t>(byte);
  return static_cast<int64_t>(number);
}

std::string_view AfterNumbers(std::string_view key, size_t count) {
  return key.substr(std::min(key.size(), count * sizeof(int64_t)));
}

}  // namespace tensord::core
