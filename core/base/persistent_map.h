#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "core/base/random_bits.h"

namespace tensord::core {

// An ordered map whose copies share structure: a copy costs O(1), and a change O(log n) without touching other copies.
// Threads may use different copies at once, provided that the original outlives the changes made to a copy.
//
// It is a treap. Random priorities keep it shallow whatever the keys, which also bounds its recursion.
template <class Key, class Value>
class PersistentMap {
 public:
  int64_t size() const { return size_; }
  // Whether neither has changed since one was copied from the other.
  bool IsCopyOf(const PersistentMap& other) const { return root_ == other.root_; }

  // Valid until this copy changes.
  template <class Lookup>
  const Value* Find(const Lookup& key) const {
    for (const Node* node = root_.get(); node != nullptr;) {
      if (node->key() == key) return &node->entry->second;
      node = node->Toward(key).get();
    }
    return nullptr;
  }

  void Put(Key key, Value value) {
    if (Find(key) == nullptr) ++size_;
    Insert(root_, std::make_shared<const Entry>(std::move(key), std::move(value)));
  }

  // The key must be there.
  template <class Lookup>
  void Erase(const Lookup& key) {
    Link* link = &root_;
    while ((*link)->key() != key) link = &Own(*link).Toward(key);
    Node& gone = Own(*link);
    *link = Join(std::move(gone.left), std::move(gone.right));
    --size_;
  }

  // Calls visit(key, value), in order, for the keys after `after` until it returns false.
  template <class Lookup, class Visitor>
  void VisitAfter(const Lookup& after, const Visitor& visit) const {
    Visit(root_.get(), after, visit);
  }

  // Calls visit(key, old value, new value), in order, for each key that was put or erased since the copy `earlier`. A
  // value that is absent is null. It costs O(log n) for each such key, since it skips what the two copies share.
  template <class Visitor>
  void VisitChangesSince(const PersistentMap& earlier, const Visitor& visit) const {
    Remainder before(earlier.root_.get());
    Remainder after(root_.get());
    while (!before.empty() || !after.empty()) {
      const Node* was = before.subtree();
      const Node* is = after.subtree();
      if (was == nullptr && is == nullptr) {
        VisitFirstEntries(before, after, visit);
      } else if (was == is) {
        before.SkipSubtree();
        after.SkipSubtree();
      } else {
        // The root of lower priority may yet turn up within the other subtree.
        (is == nullptr || (was != nullptr && was->priority >= is->priority) ? before : after).OpenSubtree();
      }
    }
  }

 private:
  using Entry = std::pair<Key, Value>;
  struct Node;
  using Link = std::shared_ptr<Node>;

  struct Node {
    std::shared_ptr<const Entry> entry;
    uint64_t priority;
    Link left;
    Link right;

    const Key& key() const { return entry->first; }
    Link& Toward(const auto& other) { return std::less<>()(other, key()) ? left : right; }
    const Link& Toward(const auto& other) const { return std::less<>()(other, key()) ? left : right; }
  };

  // What an in-order walk has left: a subtree, if any, and then each node on the stack followed by its right subtree.
  class Remainder {
   public:
    explicit Remainder(const Node* root) : subtree_(root) {}

    bool empty() const { return subtree_ == nullptr && stack_.empty(); }
    const Node* subtree() const { return subtree_; }
    void SkipSubtree() { subtree_ = nullptr; }
    void OpenSubtree() { stack_.push_back(std::exchange(subtree_, subtree_->left.get())); }

    // These two need there to be no subtree.
    const Entry* entry() const { return stack_.empty() ? nullptr : stack_.back()->entry.get(); }
    void SkipEntry() {
      subtree_ = stack_.back()->right.get();
      stack_.pop_back();
    }

   private:
    const Node* subtree_;
    std::vector<const Node*> stack_;
  };

  template <class Visitor>
  static void VisitFirstEntries(Remainder& before, Remainder& after, const Visitor& visit) {
    const Entry* was = before.entry();
    const Entry* is = after.entry();
    if (was != nullptr && is != nullptr && was->first != is->first) {
      (std::less<>()(was->first, is->first) ? is : was) = nullptr;
    }
    if (was != nullptr) before.SkipEntry();
    if (is != nullptr) after.SkipEntry();
    if (was == is) return;
    visit((is != nullptr ? is : was)->first, was != nullptr ? &was->second : nullptr,
          is != nullptr ? &is->second : nullptr);
  }

  // Makes the node this copy's alone, so that it can be changed.
  static Node& Own(Link& link) {
    if (link.use_count() > 1) link = std::make_shared<Node>(*link);
    return *link;
  }

  static void Insert(Link& link, std::shared_ptr<const Entry> entry) {
    if (!link) {
      link = std::make_shared<Node>(Node{std::move(entry), RandomBits()});
      return;
    }
    Node& node = Own(link);
    if (node.key() == entry->first) {
      node.entry = std::move(entry);
      return;
    }
    Link& child = node.Toward(entry->first);
    Insert(child, std::move(entry));
    if (child->priority <= node.priority) return;
    Link risen = std::move(child);
    Link& inner = &child == &node.left ? risen->right : risen->left;
    child = std::exchange(inner, std::move(link));
    link = std::move(risen);
  }

  // Every key of `low` is below every key of `high`.
  static Link Join(Link low, Link high) {
    if (!low || !high) return low ? low : high;
    if (low->priority > high->priority) {
      Node& top = Own(low);
      top.right = Join(std::move(top.right), std::move(high));
      return low;
    }
    Node& top = Own(high);
    top.left = Join(std::move(low), std::move(top.left));
    return high;
  }

  template <class Lookup, class Visitor>
  static bool Visit(const Node* node, const Lookup& after, const Visitor& visit) {
    if (node == nullptr) return true;
    const bool included = std::less<>()(after, node->key());
    if (included && !(Visit(node->left.get(), after, visit) && visit(node->key(), node->entry->second))) return false;
    return Visit(node->right.get(), after, visit);
  }

  Link root_;
  int64_t size_ = 0;
};

}  // namespace tensord::core
