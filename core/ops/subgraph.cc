#include "core/ops/subgraph.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <unordered_set>
#include <utility>

#include "core/base/error.h"
#include "core/graph/arithmetic.h"
#include "core/graph/random.h"
#include "core/ops/walk.h"

namespace tensord::core {
namespace {

constexpr int64_t kBytesPerSubgraphTensor = 160;

// Of the functions that this thread is tracing. Every subgraph comes from a trace of all that is within it.
thread_local int subgraph_depth = 0;

class ReopenedSubgraph final : public Callable {
 public:
  ReopenedSubgraph(std::shared_ptr<const Subgraph> subgraph, std::vector<Argument> captures)
      : subgraph_(std::move(subgraph)), captures_(std::move(captures)) {}

  Argument Call(CallArguments arguments, const Resources& resources) const override {
    std::vector<Symbol> tensors = SubgraphInputs(arguments, subgraph_->parameters.size(), captures_);
    const auto replaced = [&](const Symbol& tensor) { return tensors[subgraph_->NumberOf(tensor)]; };
    for (const Source* call : subgraph_->calls) {
      CallAgain(*call, replaced, resources).ForEachSymbol([&](const Symbol& result) { tensors.push_back(result); });
    }
    return subgraph_->result.MapSymbols(replaced);
  }

 private:
  std::shared_ptr<const Subgraph> subgraph_;
  std::vector<Argument> captures_;
};

// Finds the calls behind the result that were made from `first_serial` on, and what else they read.
void FindCalls(Subgraph& subgraph, uint64_t first_serial, const Cancellation& cancellation) {
  const auto number = [&](SymbolKey tensor) {
    const bool is_new = subgraph.numbers.try_emplace(tensor, std::ssize(subgraph.numbers)).second;
    if (is_new) subgraph.charge.Grow(kBytesPerSubgraphTensor);
    return is_new;
  };
  for (const Symbol& parameter : subgraph.parameters) number(parameter);
  std::unordered_set<const Source*> visited;
  const auto settled = [&](const Symbol& tensor) {
    const Source& source = *tensor.source;
    if (source.kind == Source::Kind::kCall && source.serial >= first_serial) return visited.contains(&source);
    if (number(tensor)) subgraph.captures.emplace_back(tensor);
    return true;
  };
  const auto visit = [&](const Source& call) {
    cancellation.CheckAtTimes(visited.size());
    subgraph.calls.push_back(*visited.insert(&call).first);
  };
  subgraph.result.ForEachSymbol([&](const Symbol& tensor) { WalkCalls(tensor, settled, visit); });
  for (const Source* call : subgraph.calls) {
    for (int64_t index = 0; index < std::ssize(call->types); ++index) number({call, index});
  }
}

// Tenants share plans, so nobody may be able to find two subgraphs with one digest.
std::string DigestOf(const Subgraph& subgraph) {
  std::string text = fmt::format("{} {}\n", subgraph.parameters.size(), subgraph.captures.size());
  const auto append = [&](const Symbol& tensor) { text += fmt::format(" {}", subgraph.NumberOf(tensor)); };
  for (const Source* call : subgraph.calls) {
    AppendKey(*call, text);
    for (const Symbol* input : call->inputs) append(*input);
    text += '\n';
  }
  subgraph.result.Spell(text);
  subgraph.result.ForEachSymbol(append);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data()) == nullptr) {
    throw std::bad_alloc();
  }
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

// Sums up what is in it, in the subgraphs within it, and in those that it gives as results.
void Summarize(Subgraph& subgraph) {
  const int64_t first_capture = std::ssize(subgraph.parameters);
  const auto note_differentiated = [&](const Symbol& x) {
    const int64_t capture = subgraph.NumberOf(x) - first_capture;
    if (capture >= 0 && capture < std::ssize(subgraph.captures)) subgraph.differentiated.push_back(x);
  };
  for (const Source* call : subgraph.calls) {
    subgraph.draws = subgraph.draws || call->draws;
    subgraph.graph_bytes += call->charge.bytes() + call->subgraph_bytes;
    ForEachDifferentiated(*call, note_differentiated);
  }
  subgraph.result.ForEachSubgraph([&](const Subgraph& given) {
    subgraph.draws = subgraph.draws || given.draws;
    subgraph.graph_bytes += given.graph_bytes;
    std::ranges::for_each(given.differentiated, note_differentiated);
  });
  subgraph.charge.Grow(subgraph.result.Footprint());
  subgraph.graph_bytes += subgraph.charge.bytes();
  subgraph.digest = DigestOf(subgraph);
}

// Each expansion has a key of its own, and so has each step.
RandomSource RandomSourceFor(Value entropy, Value step) {
  const Value key = RandomSource(entropy + static_cast<uint64_t>(entropy.graph().size())).Bits({});
  return RandomSource(step ? key + Cast(step, DType::kUInt64) : key);
}

}  // namespace

Argument TraceSubgraph(const Argument& function, std::string_view parameter, std::vector<Argument> examples,
                       const Resources& resources, FunctionRef<Argument(Argument result)> finish) {
  const auto* lambda = function.get<Argument::Lambda>();
  if (lambda == nullptr) {
    throw InvalidArgument("{} must be a function, such as a lambda, but is {}", parameter, function.Describe());
  }
  if (subgraph_depth == kMaxSubgraphDepth) {
    throw InvalidArgument("control flow nests more than {} deep; use case for a chain of conditions",
                          kMaxSubgraphDepth);
  }
  ++subgraph_depth;
  const absl::Cleanup leave = [] { --subgraph_depth; };
  const auto subgraph = std::make_shared<Subgraph>();
  subgraph->charge = Charge(resources.memory, kBytesPerSource);
  const uint64_t first_serial = NextSerial();
  for (Argument& example : examples) {
    example = example.MapSymbols([&](const Symbol& tensor) {
      subgraph->graph_bytes += kBytesPerSource;
      return subgraph->parameters.emplace_back(
          MakePlaceholder(resources.memory, "parameter", {tensor.type().dtype, tensor.type().shape}));
    });
  }
  try {
    subgraph->result = finish(lambda->callable->Call({std::move(examples)}, resources));
  } catch (const Error& error) {
    throw error.At(parameter);
  }
  FindCalls(*subgraph, first_serial, resources.cancellation);
  Summarize(*subgraph);
  return Argument::Closure{subgraph};
}

Argument Reopen(const Argument::Closure& closure, std::vector<Argument> captures) {
  return Argument::Lambda{std::make_shared<const ReopenedSubgraph>(closure.subgraph, std::move(captures))};
}

std::vector<Symbol> SubgraphInputs(const CallArguments& arguments, size_t parameters,
                                   std::span<const Argument> captures) {
  std::vector<Symbol> tensors;
  const auto add = [&](const Symbol& tensor) { tensors.push_back(tensor); };
  for (const Argument& argument : arguments.positional) argument.ForEachSymbol(add);
  if (tensors.size() != parameters) {
    throw InvalidArgument("it takes {} tensors, but is given {}", parameters, tensors.size());
  }
  for (const Argument& capture : captures) capture.ForEachSymbol(add);
  return tensors;
}

void ForEachDifferentiated(const Source& call, FunctionRef<void(const Symbol&)> visit) {
  if (call.op->meaning == Meaning::kGradients) call.arguments.back().ForEachSymbol(visit);
  if (call.op->trace == nullptr) return;
  for (const Argument& argument : call.arguments) {
    argument.ForEachSubgraph([&](const Subgraph& subgraph) { std::ranges::for_each(subgraph.differentiated, visit); });
  }
}

void Invoke(const Arg& closure, std::span<const Value> parameters, Value step, FunctionRef<void(const Arg&)> read) {
  const Subgraph& subgraph = *closure.argument().get<Argument::Closure>()->subgraph;
  Graph& graph = closure.graph();
  if (graph.is_inferring()) {
    const auto stand_in = [&](const Symbol& tensor) { return StandIn(graph, tensor.type()); };
    return read(Arg({graph, stand_in}, subgraph.result, "the result"));
  }

  std::vector<AnyValue> values(parameters.begin(), parameters.end());
  for (const Arg& capture : closure.children()) values.push_back(capture.As<AnyValue>());
  const auto value_of = [&](const Symbol& tensor) { return values[subgraph.NumberOf(tensor)]; };
  const Expansion expansion{graph, value_of};
  {
    const Graph::Scope outer = graph.scope();
    const absl::Cleanup leave = [&] { graph.Enter(outer); };
    RandomSource keys = subgraph.draws ? RandomSourceFor(outer.entropy, step) : RandomSource(Value());
    for (const Source* call : subgraph.calls) {
      graph.Enter({call->op->name, call->settings, call->draws ? keys.Bits({}) : Value()});
      const Results results = ExpandAsInferred(*call, expansion);
      values.insert(values.end(), results.values.begin(), results.values.end());
    }
  }
  read(Arg(expansion, subgraph.result, "the result"));
}

}  // namespace tensord::core
