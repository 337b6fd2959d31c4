#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace tensord {

namespace internal {
class TemporaryName;
}

enum class LoadKind : std::uint8_t {
  kObjectBased = 1,  // The saved graph is matched with the live one, edge by edge.
  kNameBased,        // Variables are matched by their own names, or by a frozen saver's keys.
  kInitializeOnly,   // No checkpoint was given, and every assertion fails.
};

// For a name-based load all three mean that nothing is missing. Skipped keys fail none.
enum class LoadAssertion : std::uint8_t {
  kConsumed = 1,            // Nothing is missing, unused or deferred.
  kExistingObjectsMatched,  // Nothing is missing.
  kNontrivialMatch,         // Something besides the root was matched.
};

// How a restore stands, by checkpoint key.
struct LoadReport {
  LoadKind kind;
  std::vector<std::string> restored;
  std::vector<std::string> missing;   // Of live variables that were not restored.
  std::vector<std::string> unused;    // Nothing took them, and nothing will.
  std::vector<std::string> deferred;  // They wait for an edge or a slot to be added.
  std::vector<std::string> skipped;   // Of a dtype that tensord lacks, or Keras's state that it has no use for.
  // Whether each assertion holds.
  bool consumed;
  bool existing_objects_matched;
  bool nontrivial_match;
  std::string warning;  // For people: values are missing or left over, and ExpectPartial was not called.
};

// The outcome of a restore. It lives on the server, where it follows what is attached later, until its last copy is
// destroyed; deferred values go on waiting even then. Any thread may call any method, and each makes a call.
class LoadStatus {
 public:
  LoadStatus(std::shared_ptr<const internal::TemporaryName> name, LoadKind kind)
      : name_(std::move(name)), kind_(kind) {}
  // It copies when moved, and so is never empty.
  LoadStatus(const LoadStatus&) = default;
  LoadStatus& operator=(const LoadStatus&) = default;
  ~LoadStatus() = default;

  // Makes no call.
  LoadKind kind() const { return kind_; }

  LoadReport Report() const;

  // These throw FailedPreconditionError, with the reason, unless the assertion holds.
  LoadStatus Assert(LoadAssertion assertion) const;
  LoadStatus AssertConsumed() const { return Assert(LoadAssertion::kConsumed); }
  LoadStatus AssertExistingObjectsMatched() const { return Assert(LoadAssertion::kExistingObjectsMatched); }
  LoadStatus AssertNontrivialMatch() const { return Assert(LoadAssertion::kNontrivialMatch); }

  // Mutes the warning, and changes no assertion.
  LoadStatus ExpectPartial() const;
  // Runs the initializers of the variables that were not restored, and returns how many; after a name-based load, none.
  std::int64_t InitializeOrRestore() const;

 private:
  std::shared_ptr<const internal::TemporaryName> name_;
  LoadKind kind_;
};

// Every restore streams unless it was told not to defer: a variable is filled by the call that attaches it. So this
// only checks, with no call, what TensorFlow's does. It throws UnimplementedError for a name-based status, and
// FailedPreconditionError for one with no checkpoint.
void StreamingRestore(const LoadStatus& status);

}  // namespace tensord
