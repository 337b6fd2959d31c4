#include "core/models/files/archive_stream.h"

#include <algorithm>
#include <utility>

#include <functional>
#include "common/ascii.h"
#include "core/base/error.h"
#include "core/base/text.h"

namespace tensord::core {
namespace {

// The stream is this number and then records: each a kind, followed by numbers and by texts led by their length.
constexpr int64_t kGreeting = 0x7465'6e73'6f72'6401;
enum class Record : uint8_t { kReserve, kHeader, kDataset, kNames, kRefusal, kEnd, kVocabulary };

constexpr int64_t kLongestReason = 1024;
constexpr int64_t kMostBytes = INT64_MAX / 4;  // Sums of a few such cannot overflow.
constexpr int64_t kBookkeepingBytes = 256;     // Of a text: its string, and its place in a map or a vector.

void SendKind(Channel& channel, Record kind) { channel.SendNumber(static_cast<int64_t>(kind)); }

void SendText(Channel& channel, std::string_view text) {
  channel.SendNumber(std::ssize(text));
  channel.Send(std::as_bytes(std::span(text)));
}

class Receiver {
 public:
  Receiver(Channel& channel, MemoryBudget& memory)
      : channel_(channel), memory_(memory), reserved_(memory), kept_(memory) {}

  Archive Receive() && {
    if (channel_.ReceiveNumber() != kGreeting) throw Nonsense();
    while (true) {
      switch (ReceiveEnum(Record::kVocabulary)) {
        case Record::kReserve:
          reserved_.Grow(ReceiveAtMost(kMostBytes));
          channel_.SendNumber(0);
          break;
        case Record::kHeader:
          ReceiveHeader();
          break;
        case Record::kDataset:
          ReceiveDataset();
          break;
        case Record::kNames:
          ReceiveNames();
          break;
        case Record::kVocabulary:
          ReceiveVocabulary();
          break;
        case Record::kRefusal:
          throw InvalidArgument("{}", ReceiveReason());
        case Record::kEnd:
          archive_.charge = std::make_shared<const Charge>(std::move(kept_));
          return std::move(archive_);
      }
    }
  }

 private:
  static InvalidArgument Nonsense() { return InvalidArgument("the model file is corrupt: it derailed its reader"); }

  int64_t ReceiveAtMost(int64_t most) {
    const int64_t number = channel_.ReceiveNumber();
    if (number < 0 || number > most) throw Nonsense();
    return number;
  }

  template <class Enum>
  Enum ReceiveEnum(Enum last) {
    return static_cast<Enum>(ReceiveAtMost(static_cast<int64_t>(last)));
  }

  std::string ReceiveText(int64_t longest = kMostBytes) {
    const int64_t length = ReceiveAtMost(longest);
    kept_.Grow(length + kBookkeepingBytes);
    std::string text(length, '\0');
    channel_.Receive(std::as_writable_bytes(std::span(text)));
    return text;
  }

  std::string ReceiveReason() {
    std::string reason = ReceiveText(kLongestReason);
    std::ranges::replace_if(reason, std::not_fn(IsPrintable), '?');
    return reason;
  }

  void ReceiveHeader() {
    archive_.format = ReceiveEnum(Archive::Format::kH5);
    archive_.keras_version = ReceiveText();
    archive_.config = ReceiveText();
    archive_.training_config = ReceiveText();
  }

  void ReceiveDataset() {
    const auto [entry, is_new] = archive_.datasets.try_emplace(ReceiveText());
    auto& [path, tensor] = *entry;
    if (!is_new) throw InvalidArgument("the model file has two datasets named {}", Quoted(path));

    const DType dtype = ReceiveEnum(kAllDTypes.back());
    Ints sizes(ReceiveAtMost(kMaxRank));
    kept_.Grow(std::ssize(sizes) * int64_t{sizeof(int64_t)});
    for (int64_t& size : sizes) size = ReceiveAtMost(INT64_MAX);
    CheckSizes(ToShape(sizes));

    tensor = Tensor(memory_, dtype, std::move(sizes));
    channel_.Receive(tensor.mutable_span());
    if (dtype == DType::kBool) {
      for (uint8_t& element : tensor.mutable_elements<uint8_t>()) element = element != 0;
    }
  }

  void ReceiveNames() {
    std::vector<std::string>& names = archive_.listed_names[ReceiveText()];
    for (int64_t left = ReceiveAtMost(INT64_MAX); left > 0; --left) names.push_back(ReceiveText());
  }

  void ReceiveVocabulary() {
    std::string& text = archive_.vocabularies[ReceiveText()];
    text = ReceiveText();
  }

  Channel& channel_;
  MemoryBudget& memory_;
  Charge reserved_;
  Charge kept_;
  Archive archive_;
};

}  // namespace

ArchiveSender::ArchiveSender(Channel& channel) : channel_(channel) { channel_.SendNumber(kGreeting); }

void ArchiveSender::Reserve(int64_t bytes) {
  SendKind(channel_, Record::kReserve);
  channel_.SendNumber(bytes);
  channel_.ReceiveNumber();
}

void ArchiveSender::SendHeader(Archive::Format format, std::string_view keras_version, std::string_view config,
                               std::string_view training_config) {
  SendKind(channel_, Record::kHeader);
  channel_.SendNumber(static_cast<int64_t>(format));
  for (const std::string_view text : {keras_version, config, training_config}) SendText(channel_, text);
}

void ArchiveSender::SendDataset(std::string_view path, DType dtype, const Ints& sizes,
                                std::span<const std::byte> elements) {
  SendKind(channel_, Record::kDataset);
  SendText(channel_, path);
  channel_.SendNumber(static_cast<int64_t>(dtype));
  channel_.SendNumber(std::ssize(sizes));
  channel_.Send(std::as_bytes(std::span(sizes)));
  channel_.Send(elements);
}

void ArchiveSender::SendNames(std::string_view path, std::span<const std::string> names) {
  SendKind(channel_, Record::kNames);
  SendText(channel_, path);
  channel_.SendNumber(std::ssize(names));
  for (const std::string& name : names) SendText(channel_, name);
}

void ArchiveSender::SendVocabulary(std::string_view path, std::string_view text) {
  SendKind(channel_, Record::kVocabulary);
  SendText(channel_, path);
  SendText(channel_, text);
}

void ArchiveSender::Finish() { SendKind(channel_, Record::kEnd); }

void ArchiveSender::Refuse(std::string_view reason) {
  SendKind(channel_, Record::kRefusal);
  SendText(channel_, reason.substr(0, kLongestReason));
}

Archive ReceiveArchive(Channel& channel, MemoryBudget& memory) { return Receiver(channel, memory).Receive(); }

}  // namespace tensord::core
