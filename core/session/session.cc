#include "core/session/session.h"

#include <absl/cleanup/cleanup.h>

#include <chrono>
#include <cstdlib>
#include <utility>

#include "core/base/borrower.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/session/summary.h"

namespace tensord::core {
namespace {

bool HasReached(const Receipt& series, const Receipt::Step& step) {
  return series.answer && std::strtoll(series.answer->c_str(), nullptr, 10) >= step.number;
}

}  // namespace

Session::Session(SessionInfo info, Tenant& tenant, Engine& engine)
    : info_(std::move(info)), tenant_(tenant), engine_(engine), memory_(tenant.MakeSessionBudget()) {}

Session::~Session() {
  if (state_) engine_.plans().Forget(state_->generation);
  // A call that was still reading when the session was cleared has cached its plan since, for a past generation.
  engine_.plans().ForgetChargedTo(memory_.get());
}

SessionInfo Session::InfoOf(const State& state) const {
  return {info_.key, info_.options, info_.request_id, Summarize(state)};
}

std::shared_ptr<const State> Session::cached() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

std::shared_ptr<const State> Session::Read(uint64_t generation, const Cancellation& cancellation) {
  std::shared_ptr<const State> state = Latest(cancellation);
  if (DropLapsedNames(*state)) state = Latest(cancellation);
  CheckGeneration(key(), generation, state->generation);
  return state;
}

std::optional<Receipt> Session::Write(const WriteRequest& request, const Cancellation& cancellation,
                                      FunctionRef<void(Editor&)> edit) {
  CheckRequestId(request.request_id);
  const bool has_id = !request.request_id.empty();
  std::shared_ptr<const State> before;  // Outlives the lock, so that the next writer does not wait while it is freed.
  ++writers_;
  const absl::Cleanup leave = [this] { --writers_; };
  const CancellableMutex::Lock lock(writing_, cancellation);
  const std::unique_ptr<Transaction> transaction = Begin(request, cancellation);
  if (has_id) {
    if (std::optional<Receipt> receipt = transaction->FindReceipt(request.request_id)) return receipt;
  }
  if (request.step) {
    std::optional<Receipt> series = transaction->FindReceipt(request.step->series_id);
    if (series && series->method != request.receipt().method) return series;
    if (series && HasReached(*series, *request.step)) return request.receipt();
  }

  before = transaction->Base();
  CheckGeneration(key(), request.generation, before->generation);
  Editor editor(*before, ResourcesFor(cancellation), is_durable());
  held_names_.DropLapsed(editor);
  edit(editor);
  cancellation.Check();
  auto after = std::make_shared<State>(std::move(editor).Finish());
  held_names_.UpdateLeases(*after);
  const Summary summary = Summarize(*after);
  const Holdings growth = summary.holdings() - Summarize(*before).holdings();
  Tenant::Claim claim(tenant_);
  claim.Grow(growth, cancellation);
  std::optional<Receipt> receipt = has_id ? std::optional(request.receipt()) : std::nullopt;
  if (receipt) receipt->step = request.step;
  Borrower::NoteCommit();
  transaction->Commit({std::move(after), summary, growth, std::move(receipt)});
  return std::nullopt;
}

bool Session::DropLapsedNames(const State& state) {
  constexpr std::chrono::seconds kLongestWait{1};
  constexpr std::chrono::seconds kPauseAfterFailure{5};
  if (writers_ > 0 || held_names_.Lapsed(state).empty() || Now() < next_drop_.load()) return false;
  try {
    Write({}, Cancellation(Now() + kLongestWait), [](Editor&) {});
    return true;
  } catch (const Error&) {
    next_drop_ = Now() + kPauseAfterFailure;
    return false;
  }
}

void Session::RenewClaimedNames(const Cancellation& cancellation) {
  if (writers_ == 0 && !held_names_.Due(*Latest(cancellation)).empty()) Write({}, cancellation, [](Editor&) {});
}

std::unique_ptr<BlobWriter> Session::NewBlob(const Cancellation& cancellation) const {
  return tenant_.Meter(StartBlob(ResourcesFor(cancellation)), cancellation);
}

void Session::Publish(std::shared_ptr<const State> state) {
  const uint64_t generation = state ? state->generation : 0;
  {
    const std::lock_guard lock(mutex_);
    if (closed_) FailDeleted();
    state_.swap(state);
  }
  if (state && state->generation != generation) engine_.plans().Forget(state->generation);
}

void Session::FailDeleted() const { throw NotFound("the session {} was deleted during the call", Quoted(key().name)); }

void Session::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
}

void CheckGeneration(const SessionKey& key, uint64_t expected, uint64_t actual) {
  if (expected == 0 || expected == actual) return;
  throw FailedPrecondition(
      "the session {} was cleared or made anew since generation {}, so handles from then are stale; create the "
      "tensors again",
      Quoted(key.name), expected);
}

void CheckRequestId(std::string_view request_id) {
  constexpr size_t kLongestId = 128;
  if (request_id.size() > kLongestId) {
    throw InvalidArgument("the request_id {} is too long; use at most {} bytes", Quoted(request_id), kLongestId);
  }
}

}  // namespace tensord::core
