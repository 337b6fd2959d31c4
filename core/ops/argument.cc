#include "core/ops/argument.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/ops/subgraph.h"

namespace tensord::core {

const std::vector<Argument>& Argument::children() const {
  static const std::vector<Argument> none;
  if (const auto* list = get<List>()) return list->items;
  if (const auto* slice = get<Slice>()) return slice->bounds;
  if (const auto* closure = get<Closure>()) return closure->subgraph->captures;
  return none;
}

void Argument::ForEachSymbol(FunctionRef<void(const Symbol&)> visit) const {
  if (const auto* symbol = get<Symbol>()) visit(*symbol);
  for (const Argument& child : children()) child.ForEachSymbol(visit);
}

bool Argument::HasSymbol() const { return is<Symbol>() || std::ranges::any_of(children(), &Argument::HasSymbol); }

bool Argument::HasLambda() const { return is<Lambda>() || std::ranges::any_of(children(), &Argument::HasLambda); }

void Argument::ForEachSubgraph(FunctionRef<void(const Subgraph&)> visit) const {
  if (const auto* closure = get<Closure>()) return visit(*closure->subgraph);
  for (const Argument& child : children()) child.ForEachSubgraph(visit);
}

Argument Argument::MapSymbols(FunctionRef<Symbol(const Symbol&)> replace) const {
  if (const auto* symbol = get<Symbol>()) return replace(*symbol);
  if (children().empty() && !is<Closure>()) return *this;
  std::vector<Argument> mapped;
  for (const Argument& child : children()) mapped.push_back(child.MapSymbols(replace));
  if (const auto* list = get<List>()) return List{std::move(mapped), list->is_tuple};
  if (const auto* closure = get<Closure>()) return Reopen(*closure, std::move(mapped));
  return Slice{std::move(mapped)};
}

int64_t Argument::Footprint() const {
  constexpr int64_t kBytesPerArgument = sizeof(Argument) + 24;
  int64_t bytes = kBytesPerArgument;
  if (const auto* text = get<std::string>()) bytes += 2 * std::ssize(*text);
  for (const Argument& child : children()) bytes += child.Footprint();
  return bytes;
}

void Argument::Spell(std::string& text) const {
  const auto spell_children = [&](std::string_view open, std::string_view close) {
    text += open;
    for (const Argument& child : children()) {
      if (&child != children().data()) text += ", ";
      child.Spell(text);
    }
    text += close;
  };
  if (is<Symbol>()) {
    text += '$';
  } else if (const auto* number = get<Scalar>()) {
    text += number->ToString();
  } else if (const auto* string = get<std::string>()) {
    text += '\'';
    for (const char c : *string) text.append(c == '\'' || c == '\\' ? 1 : 0, '\\').push_back(c);
    text += '\'';
  } else if (const auto* list = get<List>(); list != nullptr && list->is_tuple) {
    spell_children("(", list->items.size() == 1 ? ",)" : ")");
  } else if (is<List>()) {
    spell_children("[", "]");
  } else if (is<Slice>()) {
    spell_children("slice(", ")");
  } else if (const auto* object = get<ObjectRef>()) {
    text += fmt::format("<object {}>", object->id);
  } else if (const auto* closure = get<Closure>()) {
    spell_children(fmt::format("<subgraph {}>(", closure->subgraph->digest), ")");
  } else if (is<Lambda>()) {
    text += "<function>";
  } else {
    text += is<None>() ? "None" : "...";
  }
}

std::string Argument::Describe() const {
  if (const auto* symbol = get<Symbol>()) return fmt::format("a tensor of {}", symbol->type());
  if (const auto* string = get<std::string>()) return "the string " + Quoted(*string);
  if (const auto* list = get<List>()) {
    return fmt::format("a {} of {}", list->is_tuple ? "tuple" : "list", list->items.size());
  }
  if (is<Slice>()) return "a slice";
  if (is<Lambda>() || is<Closure>()) return "a function";
  if (is<ObjectRef>()) return "an object (subscript it to reach a variable)";
  std::string text;
  Spell(text);
  return text;
}

}  // namespace tensord::core
