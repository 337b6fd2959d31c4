#include "core/ops/outline.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/allowance.h"
#include "core/base/error.h"
#include "core/ops/walk.h"

namespace tensord::core {
namespace {

constexpr int64_t kBytesPerEntry = 128;

[[noreturn]] void FailUnfed(const std::vector<const Source*>& placeholders) {
  if (const auto detached = std::ranges::find_if(placeholders, &Source::detached); detached != placeholders.end()) {
    throw FailedPrecondition(
        "the result of an op on '{0}' cannot be computed, because '{0}' was made with record_history=False; "
        "name that result and feed it instead",
        (*detached)->name);
  }
  std::vector<std::string> missing;
  for (const Source* source : placeholders) {
    missing.push_back(fmt::format("'{}' of {}", source->name, source->types[0]));
  }
  std::ranges::sort(missing);
  throw FailedPrecondition("a symbolic tensor has no value until its placeholders are fed; feed {}",
                           fmt::join(missing, ", "));
}

std::pair<uint64_t, int64_t> IdentityOf(const Symbol& symbol) { return {symbol.source->serial, symbol.index}; }

}  // namespace

Outline::Outline(std::span<const Symbol> outputs, const Feeds& feeds, const Resources& resources)
    : charge_(resources.memory, kBytesPerEntry * (std::ssize(outputs) + std::ssize(feeds))) {
  std::vector<const Source*> unfed;
  size_t calls = 0;
  const auto settled = [&](const Symbol& symbol) { return TakeLeaf(symbol, feeds, unfed); };
  const auto visit = [&](const Source& call) {
    resources.cancellation.CheckAtTimes(calls++);
    if (resources.allowance != nullptr) resources.allowance->CheckNodes(static_cast<int64_t>(calls));
    AddCall(call, feeds);
  };
  for (const Symbol& output : outputs) WalkCalls(output, settled, visit);
  if (!unfed.empty()) FailUnfed(unfed);

  key_ += 'O';
  AppendToKey(std::ssize(outputs), key_);
  for (const Symbol& output : outputs) {
    AppendToKey(numbers_.at(output), key_);
    outputs_.push_back(IdentityOf(output));
  }
  for (const auto& [symbol, value] : feeds) fed_.push_back(symbol);
}

bool Outline::Serves(std::span<const Symbol> outputs, const Feeds& feeds) const {
  return std::ranges::equal(outputs, outputs_, {}, IdentityOf) && feeds.size() == fed_.size() &&
         std::ranges::all_of(fed_, [&](const SymbolKey& symbol) { return feeds.contains(symbol); });
}

bool Outline::TakeLeaf(const Symbol& symbol, const Feeds& feeds, std::vector<const Source*>& unfed) {
  if (numbers_.contains(symbol)) return true;
  const Source::Kind kind = symbol.source->kind;
  const bool is_fed = feeds.contains(symbol);
  if (!is_fed && kind == Source::Kind::kCall) return false;
  if (!is_fed && kind == Source::Kind::kPlaceholder) unfed.push_back(symbol.source.get());

  charge_.Grow(kBytesPerEntry);
  const Role own_role = kind == Source::Kind::kVariable ? Role::kVariable : Role::kConstant;
  needs_.push_back(entries_.emplace_back(Entry{symbol, is_fed ? Role::kFeed : own_role}));
  numbers_[symbol] = tensor_count_++;
  key_ += is_fed ? 'F' : 'L';
  return true;
}

void Outline::AddCall(const Source& call, const Feeds& feeds) {
  charge_.Grow(kBytesPerEntry * (1 + std::ssize(call.types)) + std::ssize(call.spelling));
  entries_.push_back({{&call, 0}, Role::kCall});
  if (call.draws) needs_.push_back(entries_.back());
  for (int64_t index = 0; index < std::ssize(call.types); ++index, ++tensor_count_) {
    if (!feeds.contains({&call, index})) numbers_[{&call, index}] = tensor_count_;
  }
  AppendKey(call, key_);
  for (const Symbol* input : call.inputs) AppendToKey(numbers_.at(*input), key_);
}

std::shared_ptr<const Outline> OutlineCache::Get(std::span<const Symbol> outputs, const Feeds& feeds,
                                                 const Resources& resources) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<const Outline> outline = last_;
  lock.unlock();
  if (outline && outline->Serves(outputs, feeds)) return outline;
  outline = std::make_shared<const Outline>(
      outputs, feeds, Resources{*owner_, resources.cancellation, resources.share, resources.allowance});
  lock.lock();
  last_ = outline;
  return outline;
}

}  // namespace tensord::core
