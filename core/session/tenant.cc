#include "core/session/tenant.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/session/quota.h"
#include "core/session/store.h"

namespace tensord::core {
namespace {

class MeteredWriter final : public BlobWriter {
 public:
  MeteredWriter(std::unique_ptr<BlobWriter> writer, Tenant& tenant, const Cancellation& cancellation)
      : writer_(std::move(writer)), claim_(tenant), cancellation_(cancellation) {}

  void Append(std::span<const std::byte> bytes) override {
    Count(std::ssize(bytes));
    writer_->Append(bytes);
  }
  void Append(const Tensor& tensor) override {
    Count(tensor.bytes());
    writer_->Append(tensor);
  }
  std::shared_ptr<const Blob> Finish() override {
    claim_.Set({});  // The write that keeps it claims it again.
    return writer_->Finish();
  }

 private:
  // Each claim asks the store what the tenant holds, so small appends are claimed together.
  void Count(int64_t bytes) {
    constexpr int64_t kLeastClaim = int64_t{1} << 20;
    unclaimed_ += bytes;
    if (unclaimed_ >= kLeastClaim) claim_.Grow({.bytes = std::exchange(unclaimed_, 0)}, cancellation_);
  }

  std::unique_ptr<BlobWriter> writer_;
  Tenant::Claim claim_;
  int64_t unclaimed_ = 0;
  const Cancellation& cancellation_;
};

}  // namespace

Tenant::Tenant(std::string name, const TenantLimits& limits, MemoryBudget& memory, Store* store)
    : name_(std::move(name)),
      limits_(limits),
      memory_(memory.MakePart(limits.memory, "--tenant-memory-limit")),
      store_(store) {}

std::shared_ptr<MemoryBudget> Tenant::MakeSessionBudget() const {
  return memory_->MakePart(limits_.session_memory, "--session-memory-limit");
}

std::unique_ptr<BlobWriter> Tenant::Meter(std::unique_ptr<BlobWriter> writer, const Cancellation& cancellation) {
  return std::make_unique<MeteredWriter>(std::move(writer), *this, cancellation);
}

Holdings Tenant::Stored(const Cancellation& cancellation) const {
  try {
    return store_ != nullptr ? store_->HoldingsOf(name_, cancellation) : Holdings();
  } catch (const Error& error) {
    if (error.code() != Code::kUnavailable) throw;
    return {};  // Sessions in memory carry on, and a durable write is about to fail anyway.
  }
}

void Tenant::Claim::Grow(const Holdings& growth, const Cancellation& cancellation) {
  const Holdings more{std::max<int64_t>(growth.sessions, 0), std::max<int64_t>(growth.names, 0),
                      std::max<int64_t>(growth.bytes, 0)};
  if (more == Holdings()) return;
  // Claimed first: a write that ends meanwhile is then counted here, or by the store, or twice, but is never missed.
  Holdings others;
  {
    const std::lock_guard lock(tenant_.mutex_);
    others = std::exchange(tenant_.claimed_, tenant_.claimed_ + more);
  }
  const Holdings before = std::exchange(held_, held_ + more);
  try {
    CheckRoom(others + tenant_.Stored(cancellation) + more, more, tenant_.limits_.holdings);
  } catch (...) {
    Set(before);
    throw;
  }
}

void Tenant::Claim::Set(const Holdings& holdings) {
  if (holdings == held_) return;
  const std::lock_guard lock(tenant_.mutex_);
  tenant_.claimed_ = tenant_.claimed_ - std::exchange(held_, holdings) + holdings;
}

}  // namespace tensord::core
