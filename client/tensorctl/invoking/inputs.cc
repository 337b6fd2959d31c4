#include "client/tensorctl/invoking/inputs.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "client/src/base/refuse.h"
#include "client/src/graph/session_call.h"
#include "client/src/handles/model_calls.h"
#include "client/tensorctl/formats/json.h"
#include "client/tensorctl/text/parse.h"
#include "client/tensorctl/text/words.h"

namespace tensord::ctl {
namespace {

using Tensors = std::vector<TensorInfo>;

// Empty if a name is wrong, which the call that uses it will say.
template <class Find>
auto IfFound(const Find& find) -> decltype(find()) {
  try {
    return find();
  } catch (const NotFoundError&) {
    return {};
  } catch (const InvalidArgumentError&) {
    return {};
  }
}

// Empty for a function.
std::string ConfigOfModel(const Invocation& in, const std::string& name) {
  return IfFound([&] { return std::string(internal::DescribeLayer(in.session(), name).config()); });
}

// The inputs of the function or model that an expression calls on `name`, as in `argmax(m(x))`.
std::vector<Destination> InputsCalledWith(const Invocation& in, const std::string& name) {
  for (std::string expression : in.GetAll("EXPR")) {
    std::erase_if(expression, IsBlank);
    for (const char after : {')', ','}) {
      const std::size_t end = expression.find("(" + name + after);
      if (end == std::string::npos) continue;
      std::size_t start = end;
      if (start > 0 && expression[start - 1] == ']') start = std::min(start, expression.rfind('[', start));
      while (start > 0 && IsNameCharacter(expression[start - 1])) --start;
      const std::string callee = expression.substr(start, end - start);
      const Tensors inputs = IfFound([&] { return FindFunction(in, callee).inputs; });
      // Only a model takes all of several inputs as one argument, as in `m(rows, training=False)`.
      const std::string_view next = std::string_view(expression).substr(end + name.size() + 2);
      const bool is_alone = after == ')' || next.starts_with("training=");
      if (inputs.size() == 1 || (!inputs.empty() && is_alone && IsModel(in, callee))) {
        return DestinationsOf(in, callee, inputs);
      }
    }
  }
  return {};
}

// Several only for the inputs of what is called on `name`.
std::vector<Destination> DestinationsNamed(const Invocation& in, const std::string& name) {
  const Tensors tensors = IfFound([&] { return internal::DescribeResults(in.session(), name, {}); });
  if (tensors.size() == 1) return {DestinationOf(tensors.front())};
  std::vector<Destination> inputs = InputsCalledWith(in, name);
  if (inputs.empty()) inputs.push_back(AnyDestination(in));
  return inputs;
}

bool Mentions(std::string_view expression, std::string_view name) {
  while (!expression.empty()) {
    const std::size_t length = NameLength(expression);
    if (expression.substr(0, length) == name) return true;
    expression.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return false;
}

// Those that no --feed names.
std::vector<Destination> Unfed(const Invocation& in, std::vector<Destination> inputs) {
  for (const std::string& feed : in.GetAll("--feed")) {
    const std::string name = ParseBinding(feed, "--feed NAME=FILE").first;
    std::erase_if(inputs, [&](const Destination& input) { return input.names.back() == name; });
  }
  return inputs;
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

Feeds FeedsOf(const Invocation& in, const std::vector<Destination>& inputs, internal::Lets* tables) {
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
    const std::vector<Array> values = in.ReadAll(file, [&]() -> Destinations {
      const auto input =
          std::ranges::find_if(inputs, [&](const Destination& each) { return each.names.back() == name; });
      if (input != inputs.end()) return {.inputs = {*input}};
      return {.inputs = tables != nullptr ? DestinationsNamed(in, name) : std::vector{DestinationNamed(in, name)}};
    });
    if (values.size() == 1) {
      feeds.push_back({name, values.front()});
    } else {
      tables->emplace_back(name, Apply("get_item", {Argument(values), Slice{}}));
    }
  }
  return feeds;
}

CallInputs ReadCallInputs(const Invocation& in, const FunctionInfo& function, std::span<const std::string> files) {
  const std::vector<Destination> inputs = DestinationsOf(in, function.name, function.inputs);
  const std::vector<Destination> unfed = Unfed(in, inputs);
  std::vector<Array> args;
  Feeds kwargs;
  if (files.size() == 1 && !unfed.empty()) {
    for (const Array& value : in.ReadAll(files.front(), [&] { return Destinations{.inputs = unfed}; })) {
      const std::string& name = unfed[args.size() + kwargs.size()].names.back();
      if (name == function.inputs[args.size()].name) {
        args.push_back(value);
      } else {
        kwargs.push_back({name, value});
      }
    }
  } else {
    for (const std::string& file : files) {
      args.push_back(in.Read(file, [&] { return args.size() < inputs.size() ? inputs[args.size()] : Destination(); }));
    }
  }
  for (const Feed& feed : FeedsOf(in, inputs)) kwargs.push_back(feed);
  return {std::move(args), std::move(kwargs)};
}

Destination AnyDestination(const Invocation& in, std::optional<DType> dtype) {
  const auto config = internal::CallSession<v1::GetConfigResponse>(in.session(), v1::GetConfigRequest());
  return {.dtype = dtype, .floatx = ParseDType(config.floatx())};
}

Destination DestinationNamed(const Invocation& in, const std::string& name) {
  const std::vector<Destination> destinations = DestinationsNamed(in, name);
  return destinations.size() == 1 ? destinations.front() : AnyDestination(in);
}

// A variable is not a column of samples, and so takes none by its name.
Destination DestinationOf(const TensorInfo& tensor) {
  Destination destination{.dtype = tensor.dtype, .shape = tensor.shape};
  if (tensor.kind != TensorKind::kVariable && !tensor.name.empty()) destination.names = {tensor.name};
  return destination;
}

std::vector<Destination> DestinationsOf(const Invocation& in, const std::string& callee, const Tensors& inputs) {
  const auto keys = KeysOfInputs(ConfigOfModel(in, callee));
  const bool has_strings = std::ranges::count(inputs, DType::kString, &TensorInfo::dtype) > 0;
  std::vector<Destination> destinations;
  for (const TensorInfo& input : inputs) {
    Destination& destination = destinations.emplace_back(DestinationOf(input));
    destination.names = {input.name};
    destination.beside_text = has_strings;
    if (const auto key = keys.find(input.name); key != keys.end() && key->second != input.name) {
      destination.names.insert(destination.names.begin(), key->second);
    }
  }
  return destinations;
}

std::optional<DType> DTypeOption(const Invocation& in) {
  return in.Has("--dtype") ? std::optional(ParseDType(in.Get("--dtype"))) : std::nullopt;
}

bool IsModel(const Invocation& in, const std::string& name) { return !ConfigOfModel(in, name).empty(); }

FunctionInfo FindFunction(const Invocation& in, const std::string& name) {
  v1::DescribeFunctionRequest request;
  request.set_name(name);
  return internal::Decode(internal::CallSession<v1::DescribeFunctionResponse>(in.session(), request).function());
}

}  // namespace tensord::ctl
