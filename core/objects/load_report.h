#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/objects/loads.h"
#include "core/objects/object_walk.h"

namespace tensord::core {

// The numbers are those of the API.
enum class LoadAssertion : uint8_t { kConsumed = 1, kExistingObjectsMatched = 2, kNontrivialMatch = 3 };

// How a load stands against what its root leads to now. Borrows what `resources` does.
class LoadReport {
 public:
  // What has become of a value in the checkpoint.
  enum class Fate : uint8_t { kUnused, kDeferred, kSkipped, kRestored };

  LoadReport(const ObjectGraph& objects, const Loads& loads, ObjectId load, ObjectId root, const Resources& resources);

  const Manifest& manifest() const { return *manifest_; }
  const ObjectWalk& walk() const { return walk_; }
  std::span<const std::string_view> Keys(Fate fate) const { return keys_[static_cast<size_t>(fate)]; }
  // The nodes of walk() that are variables with no match.
  std::span<const int64_t> missing() const { return missing_; }
  // The key that such a node was looked for under.
  std::string MissingKey(int64_t node) const;

  bool Holds(LoadAssertion assertion) const { return Objection(assertion).empty(); }
  // Throws Error(kFailedPrecondition), with the reason, unless it holds.
  void Assert(LoadAssertion assertion) const;
  // Throws the same if there are variables, and the checkpoint has a value for none of them.
  void AssertAnyVariableMatched() const;
  // Empty unless values are missing or left over, and that was not expected.
  std::string Warning() const;

 private:
  void SortValues(const Loads& loads, ObjectId load, const Resources& resources);
  std::string Objection(LoadAssertion assertion) const;
  std::string DescribeMissing(std::span<const int64_t> nodes) const;
  std::string DescribeLeftovers() const;

  std::shared_ptr<const Manifest> manifest_;
  bool expect_partial_;
  ObjectWalk walk_;
  Charge charge_;
  std::array<std::vector<std::string_view>, 4> keys_;
  std::vector<int64_t> missing_;
  bool matched_beyond_root_ = false;
  // These two leave out the root's save counter, which says nothing of whether a checkpoint fits.
  std::vector<int64_t> unfilled_;
  bool filled_any_ = false;
};

}  // namespace tensord::core
