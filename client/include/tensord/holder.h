#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "tensord/expression.h"
#include "tensord/function.h"
#include "tensord/tensor.h"
#include "tensord/timeout.h"

namespace tensord {

namespace internal {
struct RemoteSession;
class ValueKeeper;
}  // namespace internal

// Computes as a session does, but leaves the results in the server's memory, which no store sees. Each is a Tensor that
// ops take. It goes with the last tensor that is made of it, or when the connection breaks or this process ends.
//
// A holder is cheap to copy, and any thread may use it. Until it and its tensors are all destroyed, it has a thread and
// a stream, and its session counts as in use.
class Holder {
 public:
  Holder(const Holder&) = default;  // It copies when moved, and so is never empty.
  Holder& operator=(const Holder&) = default;
  ~Holder() = default;

  Tensor Eval(const Expression& output, const Feeds& feeds = {}) const;
  std::vector<Tensor> EvalAll(const std::vector<Expression>& outputs, const Feeds& feeds = {},
                              const Updates& updates = {}) const;
  // As Function::Call. Each argument is an Array or a held tensor.
  std::vector<Tensor> Call(const Function& function, const std::vector<Expression>& args = {}) const;

 private:
  friend class Session;

  Holder(std::shared_ptr<const internal::RemoteSession> session, std::optional<Timeout> timeout);

  template <class Response>
  std::vector<Tensor> Send(auto& call, const auto&... route) const;

  std::shared_ptr<const internal::RemoteSession> session_;
  std::optional<Timeout> timeout_;
  std::shared_ptr<internal::ValueKeeper> keeper_;
};

}  // namespace tensord
