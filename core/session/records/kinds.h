#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/session/store.h"

namespace tensord::core {

class Decoder;
class Encoder;

// Stores hold these numbers, so none may change. Records are applied in this order.
enum class RecordKind : uint8_t {
  kHeader = 1,
  kFile = 2,
  kSource = 10,
  kValue = 11,
  kPatch = 12,
  kObject = 20,
  kEdge = 21,
  kSlot = 22,
  kManifest = 30,
  kLoad = 31,
  kMatch = 32,
  kName = 40,
  kUid = 41,
};

// A clear keeps the records up to this kind.
inline constexpr RecordKind kLastLastingKind = RecordKind::kFile;

// How one part of a State is stored.
struct RecordCodec {
  RecordKind kind;
  // Puts or erases a record for each entry that differs between the encoder's two states.
  void (*encode)(Encoder& encoder);
  // Brings the decoder's state in line with one record. The entry may be there already, and an erased one may not.
  void (*apply)(Decoder& decoder, const Record& record);
};

extern const RecordCodec kHeaderRecords;
extern const RecordCodec kFileRecords;
extern const RecordCodec kSourceRecords;
extern const RecordCodec kValueRecords;
extern const RecordCodec kPatchRecords;
extern const RecordCodec kObjectRecords;
extern const RecordCodec kEdgeRecords;
extern const RecordCodec kSlotRecords;
extern const RecordCodec kManifestRecords;
extern const RecordCodec kLoadRecords;
extern const RecordCodec kMatchRecords;
extern const RecordCodec kNameRecords;
extern const RecordCodec kUidRecords;

// In order of kind.
std::span<const RecordCodec* const> AllRecordCodecs();

// A number as a key, or as the start of one: eight bytes that sort as the number does.
std::string NumberKey(int64_t number);
int64_t KeyNumber(std::string_view key);
// What follows that many numbers.
std::string_view AfterNumbers(std::string_view key, size_t count);

}  // namespace tensord::core
