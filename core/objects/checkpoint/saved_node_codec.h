#pragma once

#include "core/objects/checkpoint/saved_graph.h"

// Between a SavedNode and the message that a checkpoint or a stored session has for it. Their fields have the same
// names.
namespace tensord::core {

void EncodeSavedNode(const SavedNode& node, auto& message) {
  using Id = decltype(message.children(0).node());
  for (const SavedNode::Child& child : node.children) {
    auto& added = *message.add_children();
    added.set_node(static_cast<Id>(child.node));
    added.set_name(child.name);
  }
  for (const SavedNode::Attribute& attribute : node.attributes) {
    auto& added = *message.add_attributes();
    added.set_name(attribute.name);
    added.set_full_name(attribute.full_name);
    added.set_key(attribute.key);
  }
  for (const SavedNode::Slot& slot : node.slots) {
    auto& added = *message.add_slots();
    added.set_variable(static_cast<Id>(slot.variable));
    added.set_name(slot.name);
    added.set_node(static_cast<Id>(slot.node));
  }
}

// Each id passes through `id` and each string through `text`, which may refuse it.
SavedNode DecodeSavedNode(const auto& message, const auto& id, const auto& text) {
  SavedNode node;
  for (const auto& child : message.children()) node.children.push_back({id(child.node()), text(child.name())});
  for (const auto& attribute : message.attributes()) {
    node.attributes.push_back({text(attribute.name()), text(attribute.full_name()), text(attribute.key())});
  }
  for (const auto& slot : message.slots()) {
    node.slots.push_back({id(slot.variable()), text(slot.name()), id(slot.node())});
  }
  return node;
}

}  // namespace tensord::core
