#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tensord/argument.h"
#include "tensord/array.h"
#include "tensord/explanation.h"
#include "tensord/expression.h"
#include "tensord/tensor.h"
#include "tensord/timeout.h"

namespace tensord {

namespace internal {
struct RemoteFunction;
class Stream;
}  // namespace internal

class CallStream;
class Object;

struct FunctionInfo {
  std::string name;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  std::vector<std::string> updates;  // The variables that it updates.

  bool operator==(const FunctionInfo&) const = default;
};

struct RequestOptions {
  // Makes a call safe to repeat: one with an id that the session has seen updates nothing, and gets the first answer.
  // The library makes one up for its own retries; give one to repeat a call yourself, even from another process.
  std::string request_id;
};

// Keras's Function: outputs and updates that a session computes from inputs. Like a Tensor, it never changes, is cheap
// to copy, may be used by any thread, and goes stale when its session is cleared.
class Function {
 public:
  explicit Function(std::shared_ptr<const internal::RemoteFunction> remote);
  // A function of a traced model: `Function step = model["train_step"]`. Makes one call.
  Function(const Object& object);  // NOLINT(google-explicit-constructor): a subscript gives an Object.

  // These make no call.
  const FunctionInfo& info() const;
  const std::string& name() const { return info().name; }
  Function WithTimeout(Timeout timeout) const;

  // Computes the outputs, with the first inputs given by position and the others by name. Outputs and updates see the
  // values from before the call, and the updates commit together or not at all.
  std::vector<Array> Call(const std::vector<Array>& args = {}, const Feeds& kwargs = {},
                          const RequestOptions& options = {}) const;
  // Makes no call: the stream opens when it is first used.
  CallStream OpenStream() const;

  // Applies the function as an op, and so makes no call. If it has several outputs, wrap the result in TensorList.
  // The server refuses this for a function with updates.
  Tensor Apply(const std::vector<Argument>& args, const std::vector<Keyword>& kwargs = {}) const;
  Tensor operator()(const std::convertible_to<Argument> auto&... args) const {
    return Apply(std::vector<Argument>{Argument(args)...});
  }

  // Runs the function for its timings, and commits no update.
  Explanation Explain(const Feeds& inputs = {}) const;

  // Drops the function's name. Tensors that were defined with it keep working.
  void Release() const;

 private:
  friend class CallStream;
  friend class Holder;
  friend class Session;

  // Uses `stream` unless it is null.
  std::vector<Array> CallOn(std::unique_ptr<internal::Stream>* stream, const std::vector<Array>& args,
                            const Feeds& kwargs, const RequestOptions& options) const;

  std::shared_ptr<const internal::RemoteFunction> remote_;
  std::optional<Timeout> timeout_;
};

// Calls one function many times over one gRPC stream, which spares each call the setting up of its own. Only one thread
// at a time may use it. The timeout is for each call, not for the stream.
class CallStream {
 public:
  explicit CallStream(Function function);
  CallStream(CallStream&& other) noexcept;
  CallStream& operator=(CallStream&& other) noexcept;
  ~CallStream();

  // As Function::Call. A failure ends the gRPC stream, and the next call opens another.
  std::vector<Array> Call(const std::vector<Array>& args = {}, const Feeds& kwargs = {},
                          const RequestOptions& options = {});

 private:
  Function function_;
  std::unique_ptr<internal::Stream> stream_;
};

}  // namespace tensord
