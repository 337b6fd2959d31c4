#include "server/stores/postgres_connection.h"

#include <endian.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <sstream>
#include <utility>

#include "core/base/error.h"
#include "server/stores/failures.h"

namespace tensord::server {
namespace {

constexpr int kBinary = 1;

class PostgresRow final : public Row {
 public:
  PostgresRow(const PGresult& result, int row) : result_(result), row_(row) {}

  bool IsNull(int column) const override { return PQgetisnull(&result_, row_, column) != 0; }
  std::int64_t Integer(int column) const override {
    std::uint64_t value = 0;
    for (const char byte : Bytes(column)) value = value << 8U | static_cast<unsigned char>(byte);
    return static_cast<std::int64_t>(value);
  }
  std::string_view Bytes(int column) const override {
    return {PQgetvalue(&result_, row_, column), static_cast<std::size_t>(PQgetlength(&result_, row_, column))};
  }

 private:
  const PGresult& result_;
  int row_;
};

// A statement's values as libpq takes them. It borrows their bytes.
struct Parameters {
  static constexpr std::size_t kMost = 18;
  static constexpr Oid kBytea = 17;
  static constexpr Oid kBigint = 20;

  explicit Parameters(std::span<const SqlValue> values) {
    constexpr std::size_t kLargestMessage = 1'000'000'000;
    for (const SqlValue& value : values) {
      if (const auto* number = std::get_if<std::int64_t>(&value)) {
        numbers.at(count) = htobe64(*number);
        Set(kBigint, AsText(std::as_bytes(std::span(&numbers[count], 1))));
      } else if (const auto* text = std::get_if<std::string_view>(&value)) {
        Set(kBytea, text->empty() ? "" : *text);  // A null pointer would mean NULL.
      }
      ++count;
    }
    if (bytes > kLargestMessage) FailTooLargeToStore();
  }
  Parameters(const Parameters&) = delete;
  Parameters& operator=(const Parameters&) = delete;

  void Set(Oid type, std::string_view value) {
    types.at(count) = type;
    starts[count] = value.data();
    lengths[count] = static_cast<int>(value.size());
    formats[count] = kBinary;
    bytes += value.size();
  }

  int count = 0;
  std::size_t bytes = 0;
  std::array<Oid, kMost> types{};  // The database infers the type of a NULL.
  std::array<const char*, kMost> starts{};
  std::array<int, kMost> lengths{};
  std::array<int, kMost> formats{};
  std::array<std::uint64_t, kMost> numbers{};
};

std::string OnOneLine(const char* message) {
  std::istringstream words(message);
  std::string line;
  for (std::string word; words >> word;) line.append(line.empty() ? "" : " ").append(word);
  return line;
}

[[noreturn]] void FailUnavailable(std::string_view why) {
  FailStore(core::Unavailable("the PostgreSQL store is unavailable: {}", why));
}

[[noreturn]] void Fail(const PGresult& result) {
  const auto field = [&](int name) -> std::string_view {
    const char* value = PQresultErrorField(&result, name);
    return value != nullptr ? value : "";
  };
  const std::string_view state = field(PG_DIAG_SQLSTATE);
  const std::string_view what = field(PG_DIAG_MESSAGE_PRIMARY);
  // What is worse than an ERROR ends the connection, and may leave a commit in doubt.
  if (state == "53100" && field(PG_DIAG_SEVERITY_NONLOCALIZED) == "ERROR") {
    FailStore(core::ResourceExhausted(
        "the disk of the PostgreSQL store is full, so the call changed nothing; give the database more room"));
  }
  // The code of its indexes and its files reports some broken pages as mere internal errors.
  const std::string_view source = field(PG_DIAG_SOURCE_FILE);
  if (state == "XX001" || state == "XX002" || (state == "XX000" && (source.starts_with("nbt") || source == "md.c"))) {
    FailStore(core::DataLoss("the PostgreSQL store is damaged ({}); restore it from a backup", what));
  }
  if (state == "26000" || state == "42P05") {  // A prepared statement is unknown, or known already.
    FailUnavailable(fmt::format("{}; if a pooler is in between, it must be in session mode", what));
  }
  FailUnavailable(what.empty() ? OnOneLine(PQresultErrorMessage(&result)) : what);
}

PGconn* OpenHandle(const std::string& url) {
  // The URL comes last, and so overrides the rest.
  const auto settings = std::to_array<std::pair<const char*, const char*>>({
      {"fallback_application_name", "tensord"},
      {"target_session_attrs", "read-write"},  // A standby would give stale reads.
      {"connect_timeout", "5"},
      {"keepalives_idle", "5"},
      {"keepalives_interval", "5"},
      {"tcp_user_timeout", "20000"},
      {"dbname", url.c_str()},
  });
  std::array<const char*, settings.size() + 1> names{};
  std::array<const char*, settings.size() + 1> values{};
  std::ranges::transform(settings, names.begin(), [](const auto& setting) { return setting.first; });
  std::ranges::transform(settings, values.begin(), [](const auto& setting) { return setting.second; });
  return PQconnectdbParams(names.data(), values.data(), /*expand_dbname=*/1);
}

}  // namespace

PostgresConnection::PostgresConnection(const std::string& url) : handle_(OpenHandle(url), PQfinish) {
  Check(PQstatus(handle_.get()) == CONNECTION_OK);
  PQsetNoticeProcessor(handle_.get(), [](void*, const char*) {}, nullptr);
  Check(PQsetnonblocking(handle_.get(), 1) == 0 && PQenterPipelineMode(handle_.get()) == 1);
}

void PostgresConnection::Check(bool succeeded) const {
  if (!succeeded) FailUnavailable(OnOneLine(PQerrorMessage(handle_.get())));
}

std::int64_t PostgresConnection::Greet() {
  const core::Cancellation never;
  Check(PQsendQueryParams(handle_.get(), "SELECT pg_backend_pid()", 0, nullptr, nullptr, nullptr, nullptr, kBinary) ==
        1);
  unanswered_.emplace_back([&](const Row& row) { backend_ = row.Integer(0); });
  Finish({.cancellation = never,
          .silence = std::chrono::seconds(8),
          .advice = " on a connection that it accepted; if a pooler is in between, its pool is full, so raise that "
                    "(PgBouncer's default_pool_size) or lower --store-connections"});
  greeted_ = core::Now();
  return backend_;
}

// A pooler makes up the number that it gives at the login.
bool PostgresConnection::is_pooled() const { return backend_ != 0 && backend_ != PQbackendPID(handle_.get()); }

void PostgresConnection::Query(const char* sql, SqlValues values, const Patience& patience,
                               core::FunctionRef<void(const Row&)> take) {
  Send(sql, values, take);
  Finish(patience);
}

void PostgresConnection::Execute(const char* sql, SqlValues values, const Patience& patience, Taker take) {
  // libpq keeps what it has not sent, and answers that have not been asked for.
  constexpr std::size_t kMostUnanswered = 1024;
  constexpr std::int64_t kMostUnansweredBytes = 4 << 20;
  if (unanswered_.size() >= kMostUnanswered || unanswered_bytes_ >= kMostUnansweredBytes) Finish(patience);
  Send(sql, values, std::move(take));
}

void PostgresConnection::IgnoreRows() { std::ranges::fill(unanswered_, Taker()); }

void PostgresConnection::Send(const char* sql, SqlValues values, Taker take) {
  if (std::exchange(broken_, true)) FailUnavailable("an earlier statement of the transaction failed");
  const Parameters parameters(values);
  auto known = statement_names_.find(std::string_view(sql));
  if (known == statement_names_.end()) {
    known = statement_names_.emplace(sql, fmt::format("s{}", statement_names_.size())).first;
    Check(PQsendPrepare(handle_.get(), known->second.c_str(), sql, parameters.count, parameters.types.data()) == 1);
    unanswered_.emplace_back();
  }
  Check(PQsendQueryPrepared(handle_.get(), known->second.c_str(), parameters.count, parameters.starts.data(),
                            parameters.lengths.data(), parameters.formats.data(), kBinary) == 1);
  unanswered_.push_back(std::move(take));
  unanswered_bytes_ += static_cast<std::int64_t>(parameters.bytes);
  broken_ = false;
}

void PostgresConnection::Finish(const Patience& patience) {
  broken_ = true;
  Check(PQpipelineSync(handle_.get()) == 1);
  for (const Taker& take : unanswered_) {
    if (&take == &unanswered_.back()) PQsetSingleRowMode(handle_.get());
    while (const Result result = NextResult(patience)) {
      const ExecStatusType status = PQresultStatus(result.get());
      if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK && status != PGRES_SINGLE_TUPLE) Fail(*result);
      for (int row = 0; take && row < PQntuples(result.get()); ++row) take(PostgresRow(*result, row));
    }
  }
  unanswered_.clear();
  const Result end = NextResult(patience);
  Check(end != nullptr);
  if (PQresultStatus(end.get()) != PGRES_PIPELINE_SYNC) Fail(*end);
  unanswered_bytes_ = 0;
  broken_ = false;
}

PostgresConnection::Result PostgresConnection::NextResult(const Patience& patience) {
  while (PQisBusy(handle_.get()) != 0) {
    const int unsent = PQflush(handle_.get());
    Check(unsent >= 0);
    if (PQisBusy(handle_.get()) == 0) break;  // Flushing reads too.
    Await(unsent > 0, patience);
    Check(PQconsumeInput(handle_.get()) == 1);
  }
  return {PQgetResult(handle_.get()), PQclear};
}

void PostgresConnection::Await(bool to_write, const Patience& patience) const {
  constexpr std::chrono::seconds kAskAfter{3};
  constexpr std::chrono::minutes kLongestStatement{5};  // A process that is stopped at a statement seems to work.
  const core::TimePoint start = core::Now();
  core::TimePoint last_sign = start;
  core::TimePoint last_asked = start;
  pollfd socket{.fd = PQsocket(handle_.get()), .events = POLLIN};
  if (to_write) socket.events |= POLLOUT;
  Check(socket.fd >= 0);
  while (poll(&socket, 1, core::Cancellation::kPollInterval.count()) <= 0) {
    patience.cancellation.Check();
    const core::TimePoint now = core::Now();
    if (now - last_sign >= patience.silence) {
      FailUnavailable(
          fmt::format("it has not answered for {} s{}", (now - start) / std::chrono::seconds(1), patience.advice));
    }
    if (patience.is_working && now - last_asked >= kAskAfter && now - start < kLongestStatement) {
      last_asked = now;
      if (patience.is_working(backend_)) last_sign = core::Now();
    }
  }
}

bool PostgresConnection::HasHungUp() const {
  pollfd socket{.fd = PQsocket(handle_.get()), .events = POLLIN};
  return socket.fd < 0 || poll(&socket, 1, 0) != 0;
}

}  // namespace tensord::server
