#include "client/src/graph/term.h"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <utility>

namespace tensord::internal {
namespace {

std::atomic<std::uint64_t> last_body = 0;
thread_local std::vector<std::uint64_t> open_bodies;  // Outermost first.

}  // namespace

OpenBody::OpenBody() : id_(open_bodies.emplace_back(++last_body)) {}
OpenBody::~OpenBody() { open_bodies.pop_back(); }
bool OpenBody::IsOpen(std::uint64_t id) { return std::ranges::count(open_bodies, id) > 0; }

Term::Term(Value content, std::vector<TermPtr> parts, std::shared_ptr<const RemoteSession> home,
           std::uint64_t home_generation)
    : value(std::move(content)),
      children(std::move(parts)),
      session(std::move(home)),
      generation(home_generation),
      body(open_bodies.empty() ? 0 : open_bodies.back()) {
  for (const TermPtr& child : children) {
    if (!session) session = child->session;
  }
}

// A deep graph would overflow the stack if each term destroyed its children. So the first term to die on a thread
// does all the work, and those that die because of it only hand it theirs.
Term::~Term() {
  thread_local std::vector<TermPtr>* orphans = nullptr;
  if (orphans != nullptr) {
    std::ranges::move(children, std::back_inserter(*orphans));
    return;
  }
  orphans = &children;
  while (!children.empty()) {
    const TermPtr last = std::move(children.back());
    children.pop_back();
  }
  orphans = nullptr;
}

TermPtr MakeTerm(Term::Value value, std::vector<TermPtr> children) {
  return std::make_shared<Term>(std::move(value), std::move(children));
}

TermPtr MakeCall(Term::OpCall call, const std::vector<Argument>& args, const std::vector<Keyword>& kwargs,
                 std::shared_ptr<const RemoteSession> home, std::uint64_t home_generation) {
  std::vector<TermPtr> children = TermsOf(args);
  for (const auto& [name, value] : kwargs) {
    call.keywords.push_back(name);
    children.push_back(TermOf(value));
  }
  return std::make_shared<Term>(std::move(call), std::move(children), std::move(home), home_generation);
}

std::vector<TermPtr> TermsOf(const std::vector<Argument>& arguments) {
  std::vector<TermPtr> terms;
  terms.reserve(arguments.size());
  for (const Argument& argument : arguments) terms.push_back(TermOf(argument));
  return terms;
}

}  // namespace tensord::internal
