#include "core/session/records/arguments.h"

#include <string>

#include "core/base/error.h"

namespace tensord::core {
namespace {

// More than a request can spell, and few enough for any walk that recurses.
constexpr int kDeepestArgument = 512;

void EncodeScalar(const Scalar& number, records::Argument& message) {
  if (number.is_bool()) {
    message.set_bool_value(number.ToInt64() != 0);
  } else if (number.is_float()) {
    message.set_float_value(number.ToDouble());
  } else if (number.FitsIn(DType::kInt64)) {
    message.set_int_value(number.ToInt64());
  } else {
    message.set_uint_value(number.ToUInt64());
  }
}

Argument DecodeNext(const ArgumentMessages& messages, const ReferenceDecoding& references, int& next, int depth) {
  if (depth > kDeepestArgument) throw DataLoss("a stored record has lists that nest over {} deep", kDeepestArgument);
  const auto children = [&](int64_t count) {
    std::vector<Argument> items;
    while (std::ssize(items) < count) items.push_back(DecodeNext(messages, references, next, depth + 1));
    return items;
  };
  if (next == messages.size()) throw DataLoss("a stored record has a list that is cut short");
  const records::Argument& message = messages[next++];
  switch (message.value_case()) {
    case records::Argument::kSymbol:
      return references.tensor(message.symbol());
    case records::Argument::kBoolValue:
      return Scalar(message.bool_value());
    case records::Argument::kIntValue:
      return Scalar(message.int_value());
    case records::Argument::kUintValue:
      return Scalar(message.uint_value());
    case records::Argument::kFloatValue:
      return Scalar(message.float_value());
    case records::Argument::kStringValue:
      return message.string_value();
    case records::Argument::kList:
      return Argument::List{children(message.list())};
    case records::Argument::kTuple:
      return Argument::List{children(message.tuple()), true};
    case records::Argument::kSlice:
      if (message.slice() != 3) throw DataLoss("a stored record has a slice without three bounds");
      return Argument::Slice{children(message.slice())};
    case records::Argument::kEllipsis:
      return Argument::Ellipsis{};
    case records::Argument::kObject:
      return ObjectRef{message.object()};
    case records::Argument::kClosure:
      return references.function(message.closure().subgraph(), children(message.closure().captures()));
    case records::Argument::VALUE_NOT_SET:
      break;
  }
  return {};
}

}  // namespace

void AppendArgument(const Argument& argument, const ReferenceEncoding& references, ArgumentMessages& messages) {
  records::Argument& message = *messages.Add();
  const int64_t children = std::ssize(argument.children());
  if (const auto* symbol = argument.get<Symbol>()) {
    references.tensor(*symbol, *message.mutable_symbol());
  } else if (const auto* number = argument.get<Scalar>()) {
    EncodeScalar(*number, message);
  } else if (const auto* text = argument.get<std::string>()) {
    message.set_string_value(*text);
  } else if (const auto* list = argument.get<Argument::List>()) {
    list->is_tuple ? message.set_tuple(children) : message.set_list(children);
  } else if (argument.is<Argument::Slice>()) {
    message.set_slice(children);
  } else if (argument.is<Argument::Ellipsis>()) {
    message.set_ellipsis(true);
  } else if (const auto* object = argument.get<ObjectRef>()) {
    message.set_object(object->id);
  } else if (const auto* closure = argument.get<Argument::Closure>()) {
    message.mutable_closure()->set_subgraph(references.subgraph(*closure->subgraph));
    message.mutable_closure()->set_captures(children);
  }
  for (const Argument& child : argument.children()) AppendArgument(child, references, messages);
}

std::vector<Argument> DecodeArguments(const ArgumentMessages& messages, const ReferenceDecoding& references) {
  std::vector<Argument> arguments;
  for (int next = 0; next < messages.size();) arguments.push_back(DecodeNext(messages, references, next, 0));
  return arguments;
}

}  // namespace tensord::core
