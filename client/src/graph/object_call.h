#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/src/graph/session_call.h"
#include "tensord/object.h"

namespace tensord::internal {

inline Object MakeObject(std::string path, std::shared_ptr<const RemoteSession> session, std::uint64_t generation) {
  return Object(
      std::make_shared<Term>(Term::Text{std::move(path)}, std::vector<TermPtr>(), std::move(session), generation));
}

// A request to the session of an object.
template <class Request>
class ObjectCall : public SessionCall<Request> {
 public:
  explicit ObjectCall(const Object& object) : ObjectCall(TermOf(object)->session) {}
  explicit ObjectCall(std::shared_ptr<const RemoteSession> session, std::optional<Timeout> timeout = {})
      : SessionCall<Request>(*session, timeout), session_(std::move(session)) {}

  // The text for a field that holds an object or a variable.
  std::string PathOf(const Expression& object) { return this->NameOf(object, "tracked"); }

  // The handle for an ObjectInfo of the response.
  Object HandleOf(const auto& info) const { return MakeObject(info.expression(), session_, info.generation()); }

 private:
  std::shared_ptr<const RemoteSession> session_;
};

}  // namespace tensord::internal
