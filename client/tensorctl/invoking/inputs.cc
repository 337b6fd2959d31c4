#include "client/tensorctl/invoking/inputs.h"

#include <algorithm>
#include <functional>

#include "client/src/base/refuse.h"
#include "client/src/graph/session_call.h"
#include "client/tensorctl/text/parse.h"
#include "client/tensorctl/text/words.h"

namespace tensord::ctl {
namespace {

using Tensors = std::vector<TensorInfo>;

// Nothing unless `find` gives one tensor. If a name is wrong, the call that uses it will say so.
std::optional<Destination> TheOnly(const std::function<Tensors()>& find) {
  try {
    const Tensors tensors = find();
    return tensors.size() == 1 ? std::optional(DestinationOf(tensors.front())) : std::nullopt;
  } catch (const NotFoundError&) {
    return std::nullopt;
  } catch (const InvalidArgumentError&) {
    return std::nullopt;
  }
}

// The input of the function or model that an expression calls on `name`, as in `argmax(m(x))`.
std::optional<Destination> InputCalledWith(const Invocation& in, const std::string& name) {
  for (std::string expression : in.GetAll("EXPR")) {
    std::erase_if(expression, IsBlank);
    for (const char after : {')', ','}) {
      const std::size_t end = expression.find("(" + name + after);
      if (end == std::string::npos) continue;
      std::size_t start = end;
      while (start > 0 && IsNameCharacter(expression[start - 1])) --start;
      const std::string callee = expression.substr(start, end - start);
      if (auto input = TheOnly([&] { return FindFunction(in, callee).inputs; })) return input;
    }
  }
  return std::nullopt;
}

bool Mentions(std::string_view expression, std::string_view name) {
  while (!expression.empty()) {
    const std::size_t length = NameLength(expression);
    if (expression.substr(0, length) == name) return true;
    expression.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return false;
}

}  // namespace

std::vector<Expression> OutputsOf(const Invocation& in) {
  if (!in.Has("EXPR") && !in.Has("--update")) internal::Refuse("give an EXPR to evaluate, or an --update to make");
  const auto outputs = in.GetAll("EXPR");
  return {outputs.begin(), outputs.end()};
}

Updates UpdatesOf(const Invocation& in) {
  Updates updates;
  for (const std::string& update : in.GetAll("--update")) {
    const auto [name, expression] = ParseBinding(update, "--update NAME=EXPR");
    updates.push_back({name, expression});
  }
  return updates;
}

Feeds FeedsOf(const Invocation& in, const Tensors& inputs) {
  const auto given = in.GetAll("--feed");
  std::vector<std::string> ordered(given.begin(), given.end());
  // What a model is trained on sets the order of the columns, whichever feed was given first.
  std::ranges::stable_partition(ordered, [&](const std::string& feed) {
    const std::string name = feed.substr(0, feed.find('='));
    const auto reads_it = [&](const std::string& data) { return Mentions(data, name); };
    return std::ranges::any_of(in.GetAll("--x"), reads_it) || std::ranges::any_of(in.GetAll("--y"), reads_it);
  });
  Feeds feeds;
  for (const std::string& feed : ordered) {
    const auto [name, file] = ParseBinding(feed, "--feed NAME=FILE");
    const auto destination = [&] {
      const auto input = std::ranges::find(inputs, name, &TensorInfo::name);
      return input == inputs.end() ? DestinationNamed(in, name) : DestinationOf(*input);
    };
    feeds.push_back({name, in.Read(file, destination)});
  }
  return feeds;
}

Destination AnyDestination(const Invocation& in, std::optional<DType> dtype) {
  const auto config = internal::CallSession<v1::GetConfigResponse>(in.session(), v1::GetConfigRequest());
  return {.dtype = dtype, .floatx = ParseDType(config.floatx())};
}

Destination DestinationNamed(const Invocation& in, const std::string& name) {
  if (auto tensor = TheOnly([&] { return internal::DescribeResults(in.session(), name, {}); })) return *tensor;
  if (auto input = InputCalledWith(in, name)) return *input;
  return AnyDestination(in);
}

Destination DestinationOf(const TensorInfo& tensor) { return {.dtype = tensor.dtype, .shape = tensor.shape}; }

std::optional<DType> DTypeOption(const Invocation& in) {
  return in.Has("--dtype") ? std::optional(ParseDType(in.Get("--dtype"))) : std::nullopt;
}

FunctionInfo FindFunction(const Invocation& in, const std::string& name) {
  v1::DescribeFunctionRequest request;
  request.set_name(name);
  return internal::Decode(internal::CallSession<v1::DescribeFunctionResponse>(in.session(), request).function());
}

}  // namespace tensord::ctl
