#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "core/objects/loads.h"
#include "core/session/editor.h"

namespace tensord::core {

// Pairs the saved nodes of one load with live objects, and then fills the variables among them. Borrows `editor`.
class Matcher {
 public:
  Matcher(Editor& editor, ObjectId load, std::shared_ptr<const Bundle> bundle);

  // Pairs these two, if the node is still free and they are of a kind, and no others. Throws Error(kInvalidArgument)
  // if a variable has another shape or dtype than the saved one.
  bool Pair(int64_t node, ObjectId object);
  // The same, and then breadth first all that their edges and slots of equal name lead to, or those that Keras has
  // in their place.
  void PairGraphs(int64_t node, ObjectId object);

  // Reads and assigns the values, and says how many. Throws what BundleReader does.
  int64_t Fill();

 private:
  void Claim(const BundleEntry& entry, ObjectId variable);
  // The bytes of its present value, or 0 if it has none or they are few.
  int64_t BulkOf(const Symbol& variable) const;
  bool ReplacesTooMuchToHoldTwice() const;

  Editor& editor_;
  ObjectId load_;
  std::shared_ptr<const Manifest> manifest_;
  std::shared_ptr<const Bundle> bundle_;
  std::vector<std::pair<const BundleEntry*, Symbol>> claims_;
};

// Lets the loads that wait on `owner` follow its new edge to `target`, or if there is a `variable` its new slot. Says
// how many variables they filled.
int64_t RestoreDeferred(Editor& editor, ObjectId owner, ObjectId variable, std::string_view name, ObjectId target);

}  // namespace tensord::core
