// A session's calls of TensorService.

#include <utility>

#include "client/src/base/refuse.h"
#include "client/src/graph/remote_function.h"
#include "client/src/graph/session_call.h"
#include "tensord/session.h"

namespace tensord {
namespace {

using internal::Refuse;
using internal::RemoteSession;
using internal::Term;
using internal::TheOnly;

// `info` describes a tensor or a function.
Tensor Named(const auto& info, const std::shared_ptr<const RemoteSession>& session) {
  return Tensor(
      std::make_shared<Term>(Term::Text{info.name()}, std::vector<internal::TermPtr>(), session, info.generation()));
}

Function NamedFunction(const v1::FunctionInfo& info, const std::shared_ptr<const RemoteSession>& session) {
  return Function(std::make_shared<internal::RemoteFunction>(
      internal::RemoteFunction{TermOf(Named(info, session)), internal::Decode(info)}));
}

}  // namespace

// Describe takes no feeds, but only text can mention one that the session does not know, and zeros can stand in for it.
std::vector<TensorInfo> internal::DescribeResults(const RemoteSession& session, const Expression& output,
                                                  const Feeds& feeds, std::optional<Timeout> timeout,
                                                  const Lets& lets) {
  SessionCall<v1::DescribeRequest> call(session, timeout);
  for (const auto& [name, value] : lets) call.Let(name, value);
  for (const auto& [target, value] : feeds) {
    if (TermOf(target)->session) continue;
    call.Let(call.NameOf(target, "fed"), Apply("zeros", {value.shape(), value.dtype()}));
  }
  call->set_x(call.Add(output));
  return DecodeAll(call.Send<v1::DescribeResponse>().tensors());
}

void Session::ExpectOneTensor(const Expression& x, const Feeds& feeds, std::string_view method) const {
  const Term& term = *TermOf(x);
  const bool is_named_tensor = std::holds_alternative<Term::Text>(term.value) && term.session;
  if (is_named_tensor || std::holds_alternative<Array>(term.value)) return;
  TheOnly(internal::DescribeResults(*remote_, x, feeds, timeout_), method);
}

// Behind an op call, `x` is sent and computed once however often the result is used.
Tensor Session::AsTensor(const Expression& x) const {
  return Tensor(std::make_shared<Term>(Term::OpCall{"copy"}, std::vector{TermOf(x)}, remote_));
}

TensorList Session::AsTensorList(const Expression& list) const {
  const std::vector whole_list{TermOf(list), TermOf(Argument(Slice{}))};
  return TensorList(Tensor(std::make_shared<Term>(Term::OpCall{"get_item"}, whole_list, remote_)));
}

Tensor Session::CreateVariable(const Expression& value, const VariableOptions& options) const {
  Call<v1::CreateVariableRequest> call(*this);
  call.SetValue(value);
  call->set_name(options.name);
  if (options.dtype) call->set_dtype(std::string(ToString(*options.dtype)));
  call->set_trainable(options.trainable);
  return Named(call.Send<v1::CreateVariableResponse>().tensor(), remote_);
}

Tensor Session::CreatePlaceholder(const Shape& shape, const PlaceholderOptions& options) const {
  Call<v1::CreatePlaceholderRequest> call(*this);
  call->mutable_shape()->Add(shape.begin(), shape.end());
  call->set_name(options.name);
  call->set_dtype(std::string(ToString(options.dtype)));
  call->set_sparse(options.sparse);
  call->set_record_history(options.record_history);
  return Named(call.Send<v1::CreatePlaceholderResponse>().tensor(), remote_);
}

Tensor Session::Define(const Expression& x, std::string_view name) const {
  ExpectOneTensor(x, {}, "Define");
  return TheOnly(DefineAll(x, name), "Define");
}

std::vector<Tensor> Session::DefineAll(const Expression& list, std::string_view name) const {
  Call<v1::DefineRequest> call(*this);
  call->set_expression(call.Add(list));
  call->set_name(std::string(name));
  const auto response = call.Send<v1::DefineResponse>();
  std::vector<Tensor> tensors;
  for (const v1::TensorInfo& info : response.tensors()) tensors.push_back(Named(info, remote_));
  return tensors;
}

Tensor Session::Cast(const Expression& x, DType dtype, std::string_view name) const {
  Call<v1::CastRequest> call(*this);
  call->set_x(call.Add(x));
  call->set_dtype(std::string(ToString(dtype)));
  call->set_name(std::string(name));
  return Named(call.Send<v1::CastResponse>().tensor(), remote_);
}

Tensor Session::ToDense(const Expression& x, std::string_view name) const {
  Call<v1::ToDenseRequest> call(*this);
  call->set_x(call.Add(x));
  call->set_name(std::string(name));
  return Named(call.Send<v1::ToDenseResponse>().tensor(), remote_);
}

Tensor Session::Lookup(std::string_view name) const {
  Call<v1::DescribeRequest> call(*this);
  call->set_x(call.Add(name));
  const auto response = call.Send<v1::DescribeResponse>();
  if (response.tensors_size() != 1 || response.tensors(0).name().empty()) {
    Refuse("'{}' is not the name of one tensor; for other expressions use AsTensor", name);
  }
  return Named(response.tensors(0), remote_);
}

void Session::Assign(const Expression& variable, const Expression& value) const {
  Call<v1::AssignRequest> call(*this);
  call->set_name(call.NameOf(variable, "assigned"));
  call.SetValue(value);
  call.Send<v1::AssignResponse>();
}

void Session::Release(const std::vector<Expression>& tensors) const {
  Call<v1::ReleaseRequest> call(*this);
  for (const Expression& tensor : tensors) call->add_names(call.NameOf(tensor, "released"));
  call.Send<v1::ReleaseResponse>();
}

TensorInfo Session::Describe(const Expression& x) const { return TheOnly(DescribeAll(x), "Describe"); }

std::vector<TensorInfo> Session::DescribeAll(const Expression& list) const {
  return internal::DescribeResults(*remote_, list, {}, timeout_);
}

std::int64_t Session::CountParams(const Expression& x) const {
  Call<v1::CountParamsRequest> call(*this);
  call->set_x(call.Add(x));
  return call.Send<v1::CountParamsResponse>().count();
}

bool Session::IsSparse(const Expression& x) const {
  Call<v1::IsSparseRequest> call(*this);
  call->set_x(call.Add(x));
  return call.Send<v1::IsSparseResponse>().sparse();
}

Array Session::Eval(const Expression& output, const Feeds& feeds, const Updates& updates) const {
  if (!updates.empty()) ExpectOneTensor(output, feeds, "Eval");
  return TheOnly(EvalAll({output}, feeds, updates), "Eval");
}

std::vector<Array> Session::EvalAll(const std::vector<Expression>& outputs, const Feeds& feeds,
                                    const Updates& updates) const {
  Call<v1::EvalRequest> call(*this);
  call.AddComputation(outputs, updates);
  call.AddFeeds(feeds);
  call->set_raw(true);
  return internal::DecodeAll(*call.Send<v1::EvalResponse>().mutable_values());
}

Array Session::CastToFloatx(const Array& value) const {
  Call<v1::CastToFloatxRequest> call(*this);
  call.SetValue(value);
  call->set_raw(true);
  return internal::Decode(*call.Send<v1::CastToFloatxResponse>().mutable_value());
}

Explanation Session::Explain(const Expression& output, const Feeds& feeds, const Updates& updates) const {
  return ExplainAll({output}, feeds, updates);
}

Explanation Session::ExplainAll(const std::vector<Expression>& outputs, const Feeds& feeds,
                                const Updates& updates) const {
  Call<v1::ExplainRequest> call(*this);
  call.AddComputation(outputs, updates);
  call.AddFeeds(feeds);
  return internal::Decode(call.Send<v1::ExplainResponse>());
}

Function Session::CreateFunction(const std::vector<Expression>& inputs, const std::vector<Expression>& outputs,
                                 const Updates& updates, std::string_view name) const {
  Call<v1::CreateFunctionRequest> call(*this);
  for (const Expression& input : inputs) call->add_inputs(call.NameOf(input, "an input"));
  call.AddComputation(outputs, updates);
  call->set_name(std::string(name));
  return NamedFunction(call.Send<v1::CreateFunctionResponse>().function(), remote_);
}

Function Session::LookupFunction(std::string_view name) const {
  Call<v1::DescribeFunctionRequest> call(*this);
  call->set_name(std::string(name));
  return NamedFunction(call.Send<v1::DescribeFunctionResponse>().function(), remote_);
}

}  // namespace tensord
