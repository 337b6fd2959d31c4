#include "server/gate/parsed_size.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/message.h>
#include <google/protobuf/wire_format.h>

#include <algorithm>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "core/base/cancellation.h"

namespace tensord::server {
namespace {

namespace pb = google::protobuf;
using Wire = pb::internal::WireFormatLite;

// What malloc adds to a block, and the pointer to it in a list or a map.
constexpr int64_t kBlockBytes = 40;
constexpr int64_t kStringBytes = int64_t{sizeof(std::string)} + 2 * kBlockBytes;
// A list grows by doubling.
constexpr int64_t kSlack = 2;
constexpr int64_t kNumberBytes = 8 * kSlack;
// The parser keeps the fields that it does not know, in a list that it makes for the first.
constexpr int64_t kUnknownFieldBytes = 128;
// A map makes its table for its first entry.
constexpr int64_t kMapTableBytes = 96;

int64_t EmptySize(const pb::Descriptor& type) {
  thread_local std::unordered_map<const pb::Descriptor*, int64_t> sizes;
  int64_t& size = sizes[&type];
  if (size != 0) return size;
  if (!type.options().map_entry()) {
    return size = static_cast<int64_t>(pb::MessageFactory::generated_factory()->GetPrototype(&type)->SpaceUsedLong());
  }
  // An entry has its key and value even where the wire leaves them out.
  const pb::Descriptor* value = type.map_value()->message_type();
  return size = kMapTableBytes + 2 * int64_t{sizeof(std::string)} + (value != nullptr ? EmptySize(*value) : 0);
}

// Each method reads up to the stream's current limit, and returns false if what it finds is malformed.
class Estimator {
 public:
  Estimator(pb::io::ZeroCopyInputStream& wire, int size, const core::Cancellation& cancellation)
      : input_(&wire), cancellation_(cancellation) {
    std::ignore = input_.PushLimit(size);
  }

  int64_t bytes() const { return bytes_; }

  bool AddFields(const pb::Descriptor& type) {
    while (input_.BytesUntilLimit() > 0) {
      cancellation_.CheckAtTimes(fields_++);
      const uint32_t tag = input_.ReadTag();
      const Wire::WireType wire_type = Wire::GetTagWireType(tag);
      const pb::FieldDescriptor* field = type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
      if (wire_type == Wire::WIRETYPE_LENGTH_DELIMITED) {
        if (!AddDelimited(field)) return false;
        continue;
      }
      if (wire_type == Wire::WIRETYPE_START_GROUP || !Wire::SkipField(&input_, tag)) return false;
      if (field == nullptr || wire_type != ElementWireType(*field)) {
        bytes_ += kUnknownFieldBytes;
      } else if (field->is_repeated()) {
        bytes_ += kNumberBytes + kBlockBytes;
      }
    }
    return true;
  }

 private:
  static Wire::WireType ElementWireType(const pb::FieldDescriptor& field) {
    return pb::internal::WireFormat::WireTypeForFieldType(field.type());
  }

  bool AddDelimited(const pb::FieldDescriptor* field) {
    int length = 0;
    if (!input_.ReadVarintSizeAsInt(&length) || length > input_.BytesUntilLimit()) return false;
    const pb::io::CodedInputStream::Limit outer = input_.PushLimit(length);
    const bool valid = AddContents(field, length);
    input_.PopLimit(outer);
    return valid;
  }

  bool AddContents(const pb::FieldDescriptor* field, int length) {
    if (field != nullptr && field->message_type() != nullptr) return AddMessage(*field->message_type());
    if (field != nullptr && field->is_packable()) {
      bytes_ += kBlockBytes;
      if (ElementWireType(*field) == Wire::WIRETYPE_VARINT) return AddVarints();
      bytes_ += length * kSlack;
    } else {
      const bool known = field != nullptr && field->cpp_type() == pb::FieldDescriptor::CPPTYPE_STRING;
      bytes_ += length + kStringBytes + (known ? 0 : kUnknownFieldBytes);
    }
    return input_.Skip(length);
  }

  // The depth is bounded as it is in the parser.
  bool AddMessage(const pb::Descriptor& type) {
    bytes_ += EmptySize(type) + kBlockBytes;
    const bool valid = input_.IncrementRecursionDepth() && AddFields(type);
    input_.DecrementRecursionDepth();
    return valid;
  }

  bool AddVarints() {
    const auto ends_number = [](unsigned char byte) { return byte < 0x80; };
    while (input_.BytesUntilLimit() > 0) {
      const void* data = nullptr;
      int size = 0;
      if (!input_.GetDirectBufferPointer(&data, &size)) return false;
      bytes_ +=
          kNumberBytes * std::ranges::count_if(std::string_view(static_cast<const char*>(data), size), ends_number);
      if (!input_.Skip(size)) return false;
    }
    return true;
  }

  pb::io::CodedInputStream input_;
  const core::Cancellation& cancellation_;
  size_t fields_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace

std::optional<int64_t> ParsedSize(const pb::Descriptor& type, pb::io::ZeroCopyInputStream& wire, int size,
                                  const core::Cancellation& cancellation) {
  Estimator estimator(wire, size, cancellation);
  return estimator.AddFields(type) ? std::optional(estimator.bytes()) : std::nullopt;
}

}  // namespace tensord::server
