#include "core/session/state.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/language/lexer.h"
#include "core/ops/function.h"

namespace tensord::core {
namespace {

constexpr int64_t kBytesPerName = 256;

}  // namespace

Binding Binding::Make(MemoryBudget& memory, std::string_view name, Argument value,
                      std::shared_ptr<const Function> function) {
  Charge charge(memory, kBytesPerName + std::ssize(name) + value.Footprint());
  return {std::move(value), std::move(function), std::move(charge)};
}

Counter Counter::Make(MemoryBudget& memory, std::string_view prefix, int64_t count) {
  return {count, std::make_shared<const Charge>(memory, kBytesPerName + std::ssize(prefix))};
}

const Argument& Binding::Tensors(std::string_view name) const {
  if (function) {
    throw InvalidArgument("{} is a function, not a tensor; call it as {}", Quoted(name), function->signature());
  }
  return value;
}

const Binding& State::Find(std::string_view name) const {
  if (const Binding* binding = names.Find(name)) return *binding;
  NearestName nearest(name);
  ConsiderNames(*this, nearest);
  throw NotFound("the session has no name {}{}", Quoted(name), nearest.Suggestion());
}

void State::CheckFree(std::string_view name) const {
  if (name.empty()) return;
  CheckName(name);
  if (names.Find(name) != nullptr) {
    throw AlreadyExists("the name {} is taken; release it first, or choose another", Quoted(name));
  }
}

void State::SetValue(const Source& variable, std::optional<AnyTensor> value) {
  const auto count = [&](const std::optional<AnyTensor>& counted, int64_t sign) {
    if (!counted) return;
    variable_count += sign;
    variable_bytes += sign * BytesOf(*counted);
  };
  const Kept& kept = *sources.Find(&variable);
  count(kept.value, -1);
  count(value, 1);
  sources.Put(&variable, {kept.users, std::move(value)});
  if (values_for_store.Find(&variable) != nullptr) values_for_store.Erase(&variable);
}

int64_t GraphBytes(const Source& source) {
  return source.charge.bytes() + source.subgraph_bytes + (source.value ? BytesOf(*source.value) : 0);
}

void ConsiderNames(const State& state, NearestName& nearest) {
  int64_t left = 10'000;
  state.names.VisitAfter("", [&](const std::string& name, const Binding&) {
    nearest.Consider(name);
    return --left > 0;
  });
}

void CheckName(std::string_view name) {
  constexpr size_t kLongestName = 256;
  if (name.size() > kLongestName || !IsIdentifier(name)) {
    throw InvalidArgument(
        "{} cannot be a name; use up to {} ASCII letters, digits and underscores, not starting with a digit, and no "
        "Python keyword",
        Quoted(name), kLongestName);
  }
}

}  // namespace tensord::core
