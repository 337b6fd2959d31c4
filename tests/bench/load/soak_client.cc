#include "tests/bench/load/soak_client.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "tests/client/local_files.h"
#include "tests/support/relay.h"

namespace tensord::bench {
namespace {

using testing::Relay;

constexpr std::size_t kMostExamples = 10;
constexpr int kWeights = 256;
constexpr int kMebibyte = 1 << 20;
// A product takes so much longer than a refusal that clients on the same cores can offer ten times the capacity.
constexpr int kSide = 1280;

void Expect(bool holds, std::string_view what) {
  if (!holds) throw std::logic_error(std::string(what));
}

void ExpectEqual(double actual, double expected, std::string_view what) {
  Expect(actual == expected, fmt::format("{} is {}, not {}", what, actual, expected));
}

bool IsOverload(const Error& error) {
  return error.code() == StatusCode::kResourceExhausted && std::string_view(error.what()).starts_with("overloaded");
}

}  // namespace

void Tally::Add(const Tally& other) {
  for (const auto& [outcome, count] : other.outcomes) outcomes[outcome] += count;
  wrong += other.wrong;
  for (const std::string& example : other.examples) {
    if (examples.size() < kMostExamples) examples.push_back(example);
  }
}

SoakClient::SoakClient(const TenantServer& server, int number)
    : server_(server),
      number_(number),
      tenant_(number % TenantServer::kTenants),
      random_(number),
      client_(server.Connect(tenant_)),
      stranger_(server.Connect((tenant_ + 1) % TenantServer::kTenants)) {
  // Connect before the threads start, since these clients never retry. gRPC 1.51 takes locks between connect() and its
  // look at errno, and Abseil overwrites errno the first time that two threads wait for one lock.
  client_.ListSessions();
  stranger_.ListSessions();
}

const std::vector<SoakClient::Action>& SoakClient::Actions() {
  using enum StatusCode;
  static const std::vector<Action> actions{
      {"read", 20, &SoakClient::Read},
      {"multiply", 30, &SoakClient::Multiply},
      {"multiply in haste", 5, &SoakClient::MultiplyInHaste, kDeadlineExceeded},
      {"step", 14, &SoakClient::Step},
      {"step in haste", 5, &SoakClient::StepInHaste, kDeadlineExceeded},
      {"step on a stream", 8, &SoakClient::StepOnStream},
      {"upload a variable", 1, &SoakClient::UploadVariable},
      {"move a file", 2, &SoakClient::MoveFile},
      {"send a bad request", 8, &SoakClient::SendBadRequest},
      {"hang up mid-call", 1, &SoakClient::HangUpMidCall, kUnavailable},
      {"hang up mid-stream", 1, &SoakClient::HangUpMidStream, kUnavailable},
      {"hang up mid-upload", 1, &SoakClient::HangUpMidUpload, kUnavailable},
      {"clear", 2, &SoakClient::Clear},
      {"delete", 2, &SoakClient::Delete},
  };
  return actions;
}

bool SoakClient::Act() {
  if (!step_) return Perform({"set up", 0, &SoakClient::SetUp});
  int total = 0;
  for (const Action& action : Actions()) total += action.weight;
  int ticket = Draw(1, total);
  return Perform(
      *std::ranges::find_if(Actions(), [&](const Action& action) { return (ticket -= action.weight) <= 0; }));
}

void SoakClient::Finish() {
  if (step_) Perform({"last read", 0, &SoakClient::Read});
  if (session_) Perform({"last delete", 0, &SoakClient::Delete});
}

bool SoakClient::Perform(const Action& action) {
  const auto note_wrong = [&](std::string_view what) {
    tally_.Add({.wrong = 1, .examples = {fmt::format("client {}, {}: {}", number_, action.name, what)}});
  };
  try {
    (this->*action.run)();
    ++tally_.outcomes["as expected"];
  } catch (const Error& error) {
    if (IsOverload(error)) {
      ++tally_.outcomes["refused for overload"];
      return false;
    }
    const std::string code(ToString(error.code()));
    ++tally_.outcomes[code];
    if (error.code() != action.may_fail_with) note_wrong(code + ": " + error.what());
  } catch (const std::logic_error& mismatch) {
    note_wrong(mismatch.what());
  }
  return true;
}

void SoakClient::SetUp() {
  if (!session_) {
    session_ = client_.CreateSession({.ephemeral = number_ / TenantServer::kTenants % 2 == 1});
  } else if (!counter_) {
    counter_ = session_->CreateVariable(Array(0), {.name = "count"});
  } else if (!weights_) {
    weights_ = session_->CreateVariable(Zeros({kWeights}), {.name = "w"});
  } else {
    step_ = session_->CreateFunction({}, {*counter_}, {{*counter_, *counter_ + 1}, {*weights_, *weights_ + 1}}, "step");
  }
}

void SoakClient::Forget() {
  counter_.reset();
  weights_.reset();
  step_.reset();
  count_ = 0;
  increment_pending_ = false;
  ++increments_;  // Request ids outlast a clear.
}

void SoakClient::Increment(const std::function<std::vector<Array>(const RequestOptions&)>& call) {
  increment_pending_ = true;
  const auto before = call({.request_id = std::to_string(increments_)}).at(0).Item<int>();
  increment_pending_ = false;
  ++increments_;
  ExpectEqual(before, std::exchange(count_, before + 1), "the counter before a step");
}

void SoakClient::Read() {
  const std::vector<Array> values = session_->EvalAll({"count", "sum(w)"});
  const auto count = values.at(0).Item<int>();
  if (!increment_pending_ || count != count_ + 1) ExpectEqual(count, count_, "the counter");
  ExpectEqual(values.at(1).Item<double>(), count * kWeights, "the sum of the weights");
}

void SoakClient::MultiplyIn(const Session& session) {
  const int k = Draw(1, 100);
  const std::string product = fmt::format("max((ones(({0}, {0})) * k) @ (ones(({0}, {0})) + k))", kSide);
  const Array result = session.Eval(product, {{"k", Array(static_cast<float>(k))}});
  ExpectEqual(result.Item<double>(), kSide * k * (k + 1), "a product");
}

void SoakClient::Step() {
  Increment([&](const RequestOptions& options) { return step_->Call({}, {}, options); });
}

void SoakClient::StepInHaste() {
  Increment([&](const RequestOptions& options) { return step_->WithTimeout(ShortTimeout()).Call({}, {}, options); });
}

void SoakClient::StepOnStream() {
  CallStream stream = step_->OpenStream();
  for (int left = Draw(1, 4); left > 0; --left) {
    Increment([&](const RequestOptions& options) { return stream.Call({}, {}, options); });
  }
}

// The value is just too large for one message. If a later call is refused, it stays until the next clear.
void SoakClient::UploadVariable() {
  constexpr int kSize = 4 * kMebibyte;
  const int k = Draw(1, 100);
  const Tensor v = session_->CreateVariable(Array(DType::kUInt8, {kSize}, std::string(kSize, static_cast<char>(k))));
  ExpectEqual(Sum(Cast(v, "int32")).Item<double>(), kSize * k, "the sum of an upload");
  session_->Release({v});
}

void SoakClient::MoveFile() {
  const std::string bytes(Draw(0, kMebibyte / 4), static_cast<char>(Draw('a', 'z')));
  WriteText(folder_ / "in", bytes);
  session_->UploadFile(folder_ / "in", "file");
  session_->DownloadFile("file", folder_ / "out");
  Expect(ReadText(folder_ / "out") == bytes, "a file came back changed");
}

void SoakClient::SendBadRequest() {
  using enum StatusCode;
  const std::vector<std::pair<StatusCode, std::function<void()>>> requests{
      {kInvalidArgument, [&] { session_->Eval("w +* 2"); }},
      {kInvalidArgument, [&] { session_->Eval("w @ ones((3, 3))"); }},
      {kInvalidArgument, [&] { session_->Eval(std::string(1000, '(') + "w" + std::string(1000, ')')); }},
      {kInvalidArgument, [&] { session_->EvalAll({}, {}, {{"w", "w + 1"}, {"count", "count // (count - count)"}}); }},
      {kNotFound, [&] { session_->Eval("absent"); }},
      {kNotFound, [&] { stranger_.AttachSession(session_->name()).Clear(); }},
      {kAlreadyExists, [&] { session_->CreateVariable(Array(1), {.name = "count"}); }},
      {kResourceExhausted, [&] { session_->CreateVariable("ones((1000000, 1000000))"); }},
  };
  const int which = Draw(0, static_cast<int>(requests.size()) - 1);
  try {
    requests[which].second();
  } catch (const Error& error) {
    if (IsOverload(error) || error.code() != requests[which].first) throw;
    return;
  }
  Expect(false, fmt::format("bad request {} was accepted", which));
}

void SoakClient::HangUpMidCall() {
  Relay relay(server_->address());
  relay.HangUpAt(Clock::now() + std::chrono::milliseconds(Draw(2, 20)));
  MultiplyIn(TenantServer::Connect(relay.address(), tenant_).AttachSession(session_->name()));
}

void SoakClient::HangUpMidStream() {
  Relay relay(server_->address());
  const Session session = TenantServer::Connect(relay.address(), tenant_).AttachSession(session_->name());
  CallStream stream = session.LookupFunction("step").OpenStream();
  const auto call = [&](const RequestOptions& options) { return stream.Call({}, {}, options); };
  Increment(call);
  relay.LoseAnswerAfter();
  Increment(call);
}

// The file is endless, so it must never come to exist.
void SoakClient::HangUpMidUpload() {
  Expect(session_->ListFiles("endless").empty(), "an unfinished upload left a file");
  Relay relay(server_->address());
  const Session session = TenantServer::Connect(relay.address(), tenant_).AttachSession(session_->name());
  session.UploadFile("/dev/zero", "endless", [&](const Progress& progress) {
    if (progress.done_bytes == kMebibyte) relay.HangUpAt(Clock::now());
  });
}

void SoakClient::Clear() {
  session_->Clear();
  Forget();
}

void SoakClient::Delete() {
  session_->Delete();
  session_.reset();
  Forget();
}

}  // namespace tensord::bench
