#pragma once

#include <google/protobuf/message.h>
#include <google/protobuf/text_format.h>

#include <string>
#include <tuple>

namespace tensord::testing {

// A message in text format, on one line. What DebugString gives is on purpose not that in newer versions of protobuf.
inline std::string TextOf(const google::protobuf::Message& message) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  std::string text;
  std::ignore = printer.PrintToString(message, &text);
  if (text.ends_with(' ')) text.pop_back();
  return text;
}

}  // namespace tensord::testing
