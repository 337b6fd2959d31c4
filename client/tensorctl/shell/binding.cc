#include "client/tensorctl/shell/binding.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <optional>
#include <vector>

#include "client/src/base/random_name.h"
#include "client/src/graph/session_call.h"
#include "client/tensorctl/text/parse.h"
#include "client/tensorctl/text/table.h"
#include "client/tensorctl/text/words.h"

namespace tensord::ctl {
namespace {

using internal::CallSession;
using Tensors = std::vector<TensorInfo>;

constexpr auto kConstants = std::to_array<std::string_view>({"True", "False", "None"});

// Whether it has a name that is no op, keyword or constant.
bool ReadsTensors(std::string_view expression) {
  const std::string masked = Masked(expression);
  for (std::size_t at = 0; at < masked.size();) {
    const std::size_t length = NameLength(std::string_view(masked).substr(at));
    const char before = at == 0 ? ' ' : masked[at - 1];
    const std::string_view name = expression.substr(at, length);
    at += std::max<std::size_t>(length, 1);
    if (length == 0 || IsDigit(before) || before == '.' || before == '"' || before == '\'') continue;
    const std::string_view after = Trimmed(expression.substr(at));
    const bool is_op = after.starts_with('(') ||
                       (after.starts_with('.') && !after.starts_with(".reshape") && !after.starts_with(".squeeze"));
    const bool is_keyword = after.starts_with('=') && !after.starts_with("==");
    if (!is_op && !is_keyword && std::ranges::count(kConstants, name) == 0) return true;
  }
  return false;
}

Tensors Describe(const Invocation& in, const std::string& expression) {
  return internal::DescribeResults(in.session(), expression, {});
}

// Nothing if the name is free, or is that of an object or a function.
std::optional<Tensors> Find(const Invocation& in, const std::string& name) {
  try {
    return Describe(in, name);
  } catch (const NotFoundError&) {
    return std::nullopt;
  } catch (const InvalidArgumentError&) {
    return std::nullopt;
  }
}

void Assign(const Invocation& in, const std::string& variable, const std::string& expression) {
  v1::AssignRequest request;
  request.set_name(variable);
  request.set_expression(expression);
  in.Call<v1::AssignResponse>(request);
}

// With --json, the response is printed if it is to be `shown`.
template <class Response, class Request>
Response Create(const Invocation& in, const std::string& name, const std::string& expression, bool shown) {
  Request request;
  request.set_name(name);
  request.set_expression(expression);
  return shown ? in.Call<Response>(request) : CallSession<Response>(in.session(), request);
}

Tensors Create(const Invocation& in, TensorKind kind, const std::string& name, const std::string& expression,
               bool shown = true) {
  if (kind == TensorKind::kVariable) {
    return {internal::Decode(
        Create<v1::CreateVariableResponse, v1::CreateVariableRequest>(in, name, expression, shown).tensor())};
  }
  return internal::DecodeAll(Create<v1::DefineResponse, v1::DefineRequest>(in, name, expression, shown).tensors());
}

// The tensors of a list have names of their own.
void Release(const Invocation& in, const std::string& name, const Tensors& tensors) {
  v1::ReleaseRequest request;
  request.add_names(name);
  for (std::size_t i = 0; i < tensors.size() && tensors.front().name != name; ++i) {
    if (const std::string item = fmt::format("{}_{}", name, i); HasTensor(in, item)) request.add_names(item);
  }
  CallSession<v1::ReleaseResponse>(in.session(), request);
}

// No call swaps a name. The new tensor is made under another one first, since it may fail, or read the old.
Tensors Replace(const Invocation& in, TensorKind kind, const std::string& name, const Tensors& old,
                const std::string& expression) {
  const std::string draft = internal::RandomName(name.substr(0, 32) + "_");
  const Tensors drafted = Create(in, kind, draft, expression, /*shown=*/false);
  static_cast<void>(std::signal(SIGINT, SIG_IGN));  // The rest is short, and must not be left half done.
  Release(in, name, old);
  Tensors tensors = Create(in, kind, name, draft);
  Release(in, draft, drafted);
  return tensors;
}

// Returns the kind of tensor that must replace the variable, or nothing if it has been assigned.
std::optional<TensorKind> TryAssign(const Invocation& in, const TensorInfo& variable, const std::string& expression) {
  const Tensors values = Describe(in, expression);
  if (values.size() != 1) return TensorKind::kSymbolic;
  // Assign would convert it back.
  const DType dtype = values.front().dtype;
  if (dtype != variable.dtype && expression.find(ToString(dtype)) != std::string::npos) return TensorKind::kVariable;
  try {
    Assign(in, variable.name, expression);
    return std::nullopt;
  } catch (const InvalidArgumentError&) {
    return TensorKind::kVariable;
  }
}

}  // namespace

void Bind(const Invocation& in, const std::string& target, const std::string& expression) {
  if (!IsName(target)) return Assign(in, target, expression);
  const std::optional<Tensors> old = Find(in, target);
  std::optional<TensorKind> kind = TensorKind::kSymbolic;
  if (old && old->size() == 1 && old->front().name == target && old->front().kind == TensorKind::kVariable) {
    kind = TryAssign(in, old->front(), expression);
  } else if (!ReadsTensors(expression) && Describe(in, expression).size() == 1) {
    kind = TensorKind::kVariable;
  }
  if (kind) in.Print(Table(old ? Replace(in, *kind, target, *old, expression) : Create(in, *kind, target, expression)));
}

bool HasTensor(const Invocation& in, const std::string& name) { return Find(in, name).has_value(); }

}  // namespace tensord::ctl
