#include "tensord/holder.h"

#include <string>
#include <utility>

#include "client/src/graph/remote_function.h"
#include "client/src/graph/session_call.h"
#include "client/src/transport/value_keeper.h"

namespace tensord {
namespace {

// A result without elements is not kept, and comes as a constant.
internal::Term::Value HeldOrConstant(v1::Tensor& result, const std::shared_ptr<internal::ValueKeeper>& keeper) {
  if (result.handle().empty()) return internal::Decode(result);
  const auto abandon = [keeper](const std::string* handle) {
    keeper->Abandon(*std::unique_ptr<const std::string>(handle));
  };
  return internal::Term::Held{{new std::string(result.handle()), abandon}};
}

}  // namespace

Holder Session::CreateHolder() const { return {remote_, timeout_}; }

Holder::Holder(std::shared_ptr<const internal::RemoteSession> session, std::optional<Timeout> timeout)
    : session_(std::move(session)),
      timeout_(timeout),
      keeper_(std::make_shared<internal::ValueKeeper>(*session_->transport, OptionsFor(*session_, timeout))) {}

template <class Response>
std::vector<Tensor> Holder::Send(auto& call, const auto&... route) const {
  call->set_raw(true);
  const v1::Keep& keep = *call->mutable_keep() = keeper_->NextKeep();
  try {
    auto response = call.template Send<Response>(route...);
    keeper_->NoteReleased(keep.release());
    std::vector<Tensor> results;
    for (v1::Tensor& result : *response.mutable_values()) {
      results.emplace_back(std::make_shared<internal::Term>(HeldOrConstant(result, keeper_),
                                                            std::vector<internal::TermPtr>(), session_));
    }
    return results;
  } catch (...) {
    keeper_->Abandon(keep.group());  // Only the answer may have been lost.
    throw;
  }
}

Tensor Holder::Eval(const Expression& output, const Feeds& feeds) const {
  return internal::TheOnly(EvalAll({output}, feeds), "Eval");
}

std::vector<Tensor> Holder::EvalAll(const std::vector<Expression>& outputs, const Feeds& feeds,
                                    const Updates& updates) const {
  internal::SessionCall<v1::EvalRequest> call(*session_, timeout_);
  call.AddComputation(outputs, updates);
  call.AddFeeds(feeds);
  return Send<v1::EvalResponse>(call);
}

std::vector<Tensor> Holder::Call(const Function& function, const std::vector<Expression>& args) const {
  internal::SessionCall<v1::CallRequest> call(*session_, function.timeout_ ? function.timeout_ : timeout_);
  call->set_function(call.NameOf(Tensor(function.remote_->name), "called"));
  for (const Expression& value : args) call.PlaceHeldOrConstant(value, *call->add_args());
  return Send<v1::CallResponse>(call, internal::CallRoute{.has_updates = !function.info().updates.empty()});
}

}  // namespace tensord
