#include "tests/fuzz/seed_requests.h"

#include <fmt/format.h>

#include <map>
#include <span>
#include <string>
#include <utility>

#include "core/language/parser.h"
#include "tests/end_to_end/conformance_corpus.h"
#include "tests/fuzz/sandbox.h"

namespace tensord::fuzz {
namespace {

using Instruction = core::Postfix::Instruction;

v1::Tensor FeedFor(const v1::CreatePlaceholderRequest& placeholder) {
  v1::Tensor feed;
  feed.set_dtype(placeholder.dtype());
  feed.set_sparse(placeholder.sparse());
  int64_t count = placeholder.sparse() ? 0 : 1;
  for (const int64_t size : placeholder.shape()) {
    feed.add_shape(size < 0 ? -2 : size);
    count *= size < 0 ? 2 : size;
  }
  constexpr int64_t kMostElements = 1000;
  while (count <= kMostElements && feed.int_values_size() < count) feed.add_int_values(1);
  return feed;
}

v1::Argument Literal(const core::Argument& literal) {
  v1::Argument argument;
  if (literal.is<core::Argument::Ellipsis>()) argument.mutable_ellipsis();
  if (const auto* text = literal.get<std::string>()) argument.set_string_value(*text);
  if (const auto* number = literal.get<core::Scalar>()) {
    if (number->is_bool()) argument.set_bool_value(number->ToInt64() != 0);
    if (number->is_integer()) argument.set_int_value(number->ToInt64());
    if (number->is_float()) argument.set_float_value(number->ToDouble());
  }
  return argument;
}

v1::Argument AddNode(std::string_view op, std::span<const v1::Argument> operands, std::span<const std::string> keywords,
                     v1::EvalRequest& request) {
  v1::Argument result;
  result.set_node(request.nodes_size());
  v1::Node& node = *request.add_nodes();
  node.set_op(std::string(op));
  const size_t positional = operands.size() - keywords.size();
  for (size_t i = 0; i < operands.size(); ++i) {
    (i < positional ? *node.add_args() : (*node.mutable_kwargs())[keywords[i - positional]]) = operands[i];
  }
  return result;
}

v1::Argument Translate(const Instruction& instruction, std::span<const v1::Argument> operands,
                       v1::EvalRequest& request) {
  v1::Argument result;
  switch (instruction.kind) {
    case Instruction::Kind::kLiteral:
      return Literal(instruction.literal);
    case Instruction::Kind::kOperator:
      if (instruction.syntax->id == core::Operator::kNegate && operands[0].has_int_value()) {
        return Literal(core::Scalar(-operands[0].int_value()));
      }
      return AddNode(instruction.syntax->op, operands, {}, request);
    case Instruction::Kind::kCall:
      return AddNode(instruction.name, operands, instruction.keywords, request);
    case Instruction::Kind::kSubscript:
      return AddNode("get_item", operands, {}, request);
    case Instruction::Kind::kName:
      result.set_expression(instruction.name);
      break;
    case Instruction::Kind::kList:
      result.mutable_list()->mutable_items()->Add(operands.begin(), operands.end());
      break;
    case Instruction::Kind::kTuple:
      result.mutable_tuple()->mutable_items()->Add(operands.begin(), operands.end());
      break;
    case Instruction::Kind::kSlice:
      *result.mutable_slice()->mutable_start() = operands[0];
      *result.mutable_slice()->mutable_stop() = operands[1];
      *result.mutable_slice()->mutable_step() = operands[2];
      break;
    case Instruction::Kind::kLambda:
      break;
  }
  return result;
}

// `parameters` are those of the lambdas around the instructions, by name.
v1::Argument TranslateAll(std::span<const Instruction> instructions,
                          const std::map<std::string, v1::Argument>& parameters, v1::EvalRequest& request) {
  std::vector<v1::Argument> stack;
  for (size_t next = 0; next < instructions.size(); next += 1 + instructions[next].body_length) {
    const Instruction& instruction = instructions[next];
    v1::Argument result = Translate(instruction, std::span(stack).last(instruction.operands), request);
    if (instruction.kind == Instruction::Kind::kName && parameters.contains(instruction.name)) {
      result = parameters.at(instruction.name);
    } else if (instruction.kind == Instruction::Kind::kLambda) {
      v1::Subgraph& subgraph = *result.mutable_subgraph();
      subgraph.set_id(static_cast<uint32_t>(instruction.column));
      std::map<std::string, v1::Argument> inner = parameters;
      for (const std::string& name : instruction.keywords) {
        inner[name].mutable_parameter()->set_subgraph(subgraph.id());
        inner[name].mutable_parameter()->set_position(subgraph.parameter_count());
        subgraph.set_parameter_count(subgraph.parameter_count() + 1);
      }
      const int first = request.nodes_size();
      *subgraph.mutable_result() =
          TranslateAll(instructions.subspan(next + 1, instruction.body_length), inner, request);
      for (int node = first; node < request.nodes_size(); ++node) {
        if (request.nodes(node).subgraph() == 0) request.mutable_nodes(node)->set_subgraph(subgraph.id());
      }
    }
    stack.resize(stack.size() - instruction.operands);
    stack.push_back(std::move(result));
  }
  return stack.back();
}

}  // namespace

std::vector<v1::EvalRequest> ConformanceRequests() {
  std::vector<v1::EvalRequest> requests;
  for (const auto& file : FilesWithExtension("tests/data/conformance", ".jsonl")) {
    for (const testing::ConformanceCase& test : testing::ReadConformanceCases(file.stem())) {
      v1::EvalRequest& request = requests.emplace_back();
      request.add_outputs(test.expression);
      auto& feeds = *request.mutable_feeds();
      feeds.insert(test.inputs.begin(), test.inputs.end());
      for (const auto& placeholder : test.placeholders) feeds[placeholder.name()] = FeedFor(placeholder);
    }
  }
  return requests;
}

v1::EvalRequest WithNodes(v1::EvalRequest request) {
  const Sandbox sandbox(Sandbox::kAmpleTime);
  Succeeds([&] {  // Some cases are bad text on purpose.
    const core::Postfix code = core::Parse(request.outputs(0), sandbox.resources());
    TranslateAll(code.instructions, {}, request);
    request.clear_outputs();
  });
  return request;
}

Strings DTypeNames() {
  return {"bool",   "int8",   "int16",   "int32",    "int64",   "uint8",  "uint16",
          "uint32", "uint64", "float16", "bfloat16", "float32", "float64"};
}

std::string Ones(const v1::TensorInfo& info) {
  std::string shape;
  for (const int64_t size : info.shape()) shape += fmt::format("{}, ", size < 0 ? 2 : size);
  return fmt::format("ones(({}), '{}')", shape, info.dtype());
}

}  // namespace tensord::fuzz
