// The values of variables, by the ids of their sources. A large one that changes a little gets a patch.

#include <algorithm>
#include <cstring>
#include <optional>

#include "core/session/records/decoder.h"
#include "core/session/records/encoder.h"
#include "core/session/records/kinds.h"
#include "core/tensor/buffer.h"

namespace tensord::core {
namespace {

// What a patch and each of its runs count for, beyond their bytes. This bounds the number of patches too.
constexpr int64_t kBytesPerPatch = 4096;
constexpr int64_t kBytesPerRun = 32;

std::string PatchKey(int64_t variable, int64_t number) { return NumberKey(variable) + NumberKey(number); }

Journal WithPatch(Journal journal, const records::Patch& patch) {
  journal.bytes += kBytesPerPatch;
  for (const int64_t length : patch.lengths()) journal.bytes += kBytesPerRun + length;
  ++journal.patches;
  return journal;
}

// Buffers are immutable, so a value that is in the same ones is unchanged.
bool IsSame(const AnyTensor& a, const AnyTensor& b) {
  if (const auto* dense = std::get_if<Tensor>(&a)) return &dense->buffer() == &std::get<Tensor>(b).buffer();
  return IsSame(std::get<SparseTensor>(a).positions, std::get<SparseTensor>(b).positions) &&
         IsSame(std::get<SparseTensor>(a).values, std::get<SparseTensor>(b).values);
}

// The runs in which two values of one size differ. It gives up once they come to more than `most` bytes.
std::optional<Extents> CompareBytes(const Tensor& was, const Tensor& is, int64_t most,
                                    const Cancellation& cancellation) {
  constexpr int64_t kPiece = 512;
  Extents changes;
  for (int64_t offset = 0; offset < is.bytes(); offset += kPiece) {
    cancellation.CheckAtTimes(offset / kPiece);
    const int64_t length = std::min(kPiece, is.bytes() - offset);
    if (std::memcmp(was.data() + offset, is.data() + offset, length) == 0) continue;
    most -= length;
    if (most < 0) return std::nullopt;
    if (changes.empty() || changes.back().offset + changes.back().length < offset) changes.push_back({offset, 0});
    changes.back().length += length;
  }
  return changes;
}

// Stores what differs, unless the variable's patches would then come to more than half of it.
bool TryToPatch(Encoder& encoder, const Source& variable, const AnyTensor& before, const AnyTensor& after) {
  const auto* was = std::get_if<Tensor>(&before);
  const auto* is = std::get_if<Tensor>(&after);
  if (is == nullptr || is->bytes() <= kLargestInlineValue || IsString(is->dtype()) || was->sizes() != is->sizes()) {
    return false;
  }
  const Journal journal = encoder.JournalOf(variable);
  const int64_t most = is->bytes() / 2;
  const Extents* noted = is->buffer().ChangesSince(was->buffer());
  const std::optional<Extents> changes =
      noted != nullptr ? *noted : CompareBytes(*was, *is, most - journal.bytes, encoder.resources().cancellation);
  if (!changes) return false;
  if (changes->empty()) return true;

  records::Patch patch;
  int64_t bytes = 0;
  for (const auto& [offset, length] : *changes) {
    patch.add_offsets(offset);
    patch.add_lengths(length);
    bytes += length;
  }
  const Journal longer = WithPatch(journal, patch);
  if (longer.bytes > most) return false;

  const std::unique_ptr<BlobWriter> blob = bytes > kLargestInlineValue ? encoder.NewBlob() : nullptr;
  for (const auto& [offset, length] : *changes) {
    if (blob) {
      blob->Append(is->span().subspan(offset, length));
    } else {
      patch.mutable_data()->append(reinterpret_cast<const char*>(is->data() + offset), length);
    }
  }
  Record& record = encoder.Put(PatchKey(encoder.IdOf(variable), journal.patches), patch, RecordKind::kPatch);
  if (blob) record.blobs = {blob->Finish()};
  encoder.SetJournal(variable, longer);
  return true;
}

void ErasePatches(Encoder& encoder, const Source& variable) {
  const int64_t patches = encoder.JournalOf(variable).patches;
  for (int64_t number = 0; number < patches; ++number) {
    encoder.Erase(PatchKey(encoder.IdOf(variable), number), RecordKind::kPatch);
  }
  if (patches > 0) encoder.SetJournal(variable, {});
}

void EncodeValues(Encoder& encoder) {
  const State& after = encoder.after();
  after.sources.VisitChangesSince(encoder.before().sources, [&](const Source* source, const Kept* was, const Kept* is) {
    if (source->kind != Source::Kind::kVariable) return;
    if (is == nullptr) {
      ErasePatches(encoder, *source);
      return encoder.Erase(NumberKey(encoder.IdOf(*source)));
    }
    if (after.values_for_store.Find(source) != nullptr) return;
    if (was != nullptr && (IsSame(*was->value, *is->value) || TryToPatch(encoder, *source, *was->value, *is->value))) {
      return;
    }
    ErasePatches(encoder, *source);
    records::Value message;
    Encode(*is->value, message);
    encoder.Attach(*is->value, encoder.Put(NumberKey(encoder.IdOf(*source)), message));
  });
  after.values_for_store.VisitAfter(static_cast<const Source*>(nullptr),
                                    [&](const Source* variable, const std::shared_ptr<const Blob>& bytes) {
                                      ErasePatches(encoder, *variable);
                                      records::Value message;
                                      Encode(variable->types[0], *message.mutable_type());
                                      encoder.Put(NumberKey(encoder.IdOf(*variable)), message).blobs = {bytes};
                                      return true;
                                    });
}

const Source& VariableOf(Decoder& decoder, const Record& record) {
  const Source* variable = decoder.ids().Find(KeyNumber(record.key));
  ExpectOfRecord(variable != nullptr, "has the value of a variable that is missing");
  return *variable;
}

void ApplyValue(Decoder& decoder, const Record& record) {
  if (record.erased) return;  // It went with its source.
  const Source& variable = VariableOf(decoder, record);
  decoder.SetValue(variable, record);
  decoder.ids().SetJournal(variable, {});
}

void ApplyPatch(Decoder& decoder, const Record& record) {
  if (record.erased) return;  // It went with its value.
  const Source& variable = VariableOf(decoder, record);
  const Journal journal = decoder.ids().JournalOf(variable);
  const auto patch = ParseRecord<records::Patch>(record);
  ExpectOfRecord(
      KeyNumber(AfterNumbers(record.key, 1)) == journal.patches && patch.offsets_size() == patch.lengths_size(),
      "has a patch that is out of place");

  const std::span<std::byte> value = decoder.BytesToPatch(variable);
  std::optional<BlobReader> blob;
  if (!record.blobs.empty()) blob.emplace(*record.blobs[0], decoder.resources());
  const int64_t size = blob ? record.blobs[0]->size() : std::ssize(patch.data());
  int64_t done = 0;
  for (int i = 0; i < patch.offsets_size(); done += patch.lengths(i++)) {
    const int64_t offset = patch.offsets(i);
    const int64_t length = patch.lengths(i);
    ExpectOfRecord(offset >= 0 && length >= 0 && length <= std::min(std::ssize(value) - offset, size - done),
                   "has a patch that does not fit");
    if (blob) {
      blob->Read(done, value.subspan(offset, length));
    } else {
      std::memcpy(value.data() + offset, patch.data().data() + done, length);
    }
  }
  decoder.ids().SetJournal(variable, WithPatch(journal, patch));
}

}  // namespace

const RecordCodec kValueRecords{RecordKind::kValue, EncodeValues, ApplyValue};
// EncodeValues makes these too, since it chooses between the two kinds.
const RecordCodec kPatchRecords{RecordKind::kPatch, [](Encoder&) {}, ApplyPatch};

}  // namespace tensord::core
