#include "core/session/records/calls.h"

#include <memory>
#include <utility>

#include "core/base/allowance.h"
#include "core/models/network/history.h"
#include "core/ops/call.h"
#include "core/ops/subgraph.h"
#include "core/session/records/arguments.h"
#include "core/session/records/decoder.h"
#include "core/session/records/encoder.h"

namespace tensord::core {
namespace {

using SubgraphTable = google::protobuf::RepeatedPtrField<records::Source::Subgraph>;

void WriteCall(const Source& call, const ReferenceEncoding& references, records::Source::Call& message) {
  message.set_op(std::string(call.op->name));
  for (const Argument& argument : call.arguments) AppendArgument(argument, references, *message.mutable_arguments());
  Encode(call.settings, *message.mutable_settings());
}

// Gives its position.
int64_t AddSubgraph(const Subgraph& subgraph, SubgraphTable& table) {
  const auto tensor = [&](const Symbol& symbol, records::Symbol& message) {
    message.set_source(subgraph.NumberOf(symbol));
  };
  const auto inner = [&](const Subgraph& within) { return AddSubgraph(within, table); };
  records::Source::Subgraph message;
  message.set_parameters(std::ssize(subgraph.parameters));
  for (const Source* call : subgraph.calls) WriteCall(*call, {tensor, inner}, *message.add_calls());
  AppendArgument(subgraph.result, {tensor, inner}, *message.mutable_result());
  table.Add(std::move(message));
  return table.size() - 1;
}

// The results that the history of a layer's call has, as plain copies.
Argument WithoutHistory(const std::vector<Argument>& arguments, const Resources& resources) {
  const Argument outputs_and_masks = Argument::List{{arguments[0], arguments[1]}};
  Argument::List copies;
  outputs_and_masks.ForEachSymbol(
      [&](const Symbol& tensor) { copies.items.push_back(CallOp(FindOp("copy"), {{tensor}}, Settings(), resources)); });
  return copies;
}

// For what makes no op call. A small file could otherwise ask for it without end, by naming a subgraph many times.
void CountWork(KeptIn place, const Resources& resources) {
  if (place == KeptIn::kFile && resources.allowance != nullptr) resources.allowance->CountNewNode();
}

Argument CallStored(const records::Source::Call& message, const ReferenceDecoding& references, KeptIn place,
                    const Resources& resources) {
  const OpDef& op = message.op() == LayerCallOp().name ? LayerCallOp() : FindOp(message.op());
  std::vector<Argument> arguments = DecodeArguments(message.arguments(), references);
  for (size_t i = arguments.size(); i < op.parameters.size() && op.parameters[i].default_value; ++i) {
    arguments.push_back(*op.parameters[i].default_value);
  }
  ExpectOfRecord(arguments.size() == op.parameters.size(), "has the wrong number of arguments");
  for (size_t i = 0; i < arguments.size(); ++i) {
    ExpectOfRecord(!op.parameters[i].variadic || arguments[i].is<Argument::List>(), "lacks a list of arguments");
  }
  if (&op == &LayerCallOp() && place == KeptIn::kFile) {
    CountWork(place, resources);
    return WithoutHistory(arguments, resources);
  }
  return CallBound(op, std::move(arguments), Decode(message.settings()), resources);
}

// Borrows the table.
class StoredSubgraph final : public Callable {
 public:
  StoredSubgraph(const SubgraphTable& table, int position, std::vector<Argument> captures, KeptIn place)
      : table_(table), position_(position), captures_(std::move(captures)), place_(place) {}

  // One of the first `count` in the table.
  static Argument Open(const SubgraphTable& table, int count, int64_t position, std::vector<Argument> captures,
                       KeptIn place) {
    ExpectOfRecord(position >= 0 && position < count, "refers to a subgraph that is missing");
    return Argument::Lambda{
        std::make_shared<const StoredSubgraph>(table, static_cast<int>(position), std::move(captures), place)};
  }

  Argument Call(CallArguments arguments, const Resources& resources) const override {
    CountWork(place_, resources);
    const records::Source::Subgraph& subgraph = table_[position_];
    std::vector<Symbol> tensors = SubgraphInputs(arguments, subgraph.parameters(), captures_);
    const auto tensor = [&](const records::Symbol& message) {
      ExpectOfRecord(message.source() >= 0 && message.source() < std::ssize(tensors),
                     "has a subgraph that refers to a tensor that is missing");
      return tensors[message.source()];
    };
    const auto function = [&](int64_t position, std::vector<Argument> captures) {
      return Open(table_, position_, position, std::move(captures), place_);
    };
    for (const records::Source::Call& call : subgraph.calls()) {
      CallStored(call, {tensor, function}, place_, resources).ForEachSymbol([&](const Symbol& result) {
        tensors.push_back(result);
      });
    }
    std::vector<Argument> result = DecodeArguments(subgraph.result(), {tensor, function});
    ExpectOfRecord(result.size() == 1, "has a subgraph without one result");
    return std::move(result.front());
  }

 private:
  const SubgraphTable& table_;
  int position_;
  std::vector<Argument> captures_;
  KeptIn place_;
};

}  // namespace

void EncodeCall(const Source& call, FunctionRef<void(const Symbol&, records::Symbol&)> tensor,
                records::Source::Call& message) {
  const auto subgraph = [&](const Subgraph& given) { return AddSubgraph(given, *message.mutable_subgraphs()); };
  WriteCall(call, {tensor, subgraph}, message);
}

void SetPrecision(records::Source::Call& message, Precision precision) {
  Encode(precision, *message.mutable_settings());
  for (records::Source::Subgraph& subgraph : *message.mutable_subgraphs()) {
    for (records::Source::Call& call : *subgraph.mutable_calls()) Encode(precision, *call.mutable_settings());
  }
}

Argument DecodeCall(const records::Source::Call& message, FunctionRef<Symbol(const records::Symbol&)> tensor,
                    KeptIn place, const Resources& resources) {
  const auto function = [&](int64_t position, std::vector<Argument> captures) {
    return StoredSubgraph::Open(message.subgraphs(), message.subgraphs_size(), position, std::move(captures), place);
  };
  return CallStored(message, {tensor, function}, place, resources);
}

}  // namespace tensord::core
