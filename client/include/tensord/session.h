#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tensord/array.h"
#include "tensord/checkpoint.h"
#include "tensord/dtype.h"
#include "tensord/explanation.h"
#include "tensord/expression.h"
#include "tensord/files.h"
#include "tensord/function.h"
#include "tensord/holder.h"
#include "tensord/keras_config.h"
#include "tensord/layer.h"
#include "tensord/model.h"
#include "tensord/object.h"
#include "tensord/shape.h"
#include "tensord/tensor.h"
#include "tensord/timeout.h"

namespace tensord {

namespace internal {
struct RemoteSession;
}

struct Config {
  DType floatx;
  double epsilon;
  std::string image_data_format;
  std::string backend;

  bool operator==(const Config&) const = default;
};

// What is left out stays as it is.
struct ConfigUpdate {
  std::optional<DType> floatx;
  std::optional<double> epsilon;
  std::optional<std::string> image_data_format;  // "channels_first" or "channels_last".
};

struct SessionInfo {
  std::string name;
  std::uint64_t generation;  // Changes when the session is cleared.
  bool ephemeral;
  std::optional<std::chrono::milliseconds> idle_timeout;
  std::int64_t name_count;
  std::int64_t variable_count;
  std::int64_t variable_bytes;
  std::int64_t file_count;
  std::int64_t file_bytes;
};

struct SessionDescription {
  SessionInfo info;
  DType floatx;
  double epsilon;
  std::string image_data_format;
  std::vector<TensorInfo> tensors;     // In order of name.
  std::vector<std::string> functions;  // Likewise.
  std::vector<std::string> objects;
};

struct VariableOptions {
  std::string name;
  std::optional<DType> dtype;  // If given, the value is cast to it.
  bool trainable = true;
};

struct PlaceholderOptions {
  std::string name;
  DType dtype = DType::kFloat32;
  bool sparse = false;
  bool record_history = true;  // If false, the result of an op on it has no way back to it, and must be fed itself.
};

// A session on a server: its tensors, objects, files, settings and name counters. Any thread may call any method.
// Unless it says otherwise, a method makes one call, which changes the session whole or not at all, and throws an
// Error if it fails. A name to create is a Python identifier, and is generated if empty.
//
// Arrays may be of any size. Moving those that are too large for a message takes further calls.
//
// The object that Client::CreateSession returns owns the session, and deletes it when destroyed. No other does.
class Session {
 public:
  explicit Session(std::shared_ptr<const internal::RemoteSession> remote);
  Session(Session&& other) noexcept;
  Session& operator=(Session&& other) noexcept;
  ~Session();

  // These make no call.
  const std::string& name() const;
  // Gives up ownership, so that the session outlives this object.
  void Detach() { owned_ = false; }
  // The same session under another limit for each call: `session.WithTimeout(50ms).Eval(y)`.
  Session WithTimeout(Timeout timeout) const;
  // Lets text, a constant or ops on constants alone be used as a tensor of this session. The names in text are looked
  // up anew by each call, so it never goes stale.
  Tensor AsTensor(const Expression& x) const;
  TensorList AsTensorList(const Expression& list) const;
  // Likewise for a name, or a path such as `m["dense"]`. Restoring into a name that the session lacks builds it.
  Object AsObject(std::string_view path) const;

  // Makes a call for each 1,000 names.
  SessionDescription Describe() const;
  // Drops every name and counter, which makes all tensors of the session stale. The settings and files stay.
  void Clear() const;
  // Deletes the session now, owned or not. Unlike the destructor, it reports failure.
  void Delete();

  // Counts from 1 for each prefix. Generated names draw on the same counters.
  std::int64_t GetUid(std::string_view prefix = "") const;
  void ResetUids() const;

  Config GetConfig() const;
  // Returns the settings after the change.
  Config UpdateConfig(const ConfigUpdate& update) const;

  // Keeps what `value` evaluates to now.
  Tensor CreateVariable(const Expression& value, const VariableOptions& options = {}) const;
  // Keras's KerasTensor. `shape` may hold kUnknownSize.
  Tensor CreatePlaceholder(const Shape& shape, const PlaceholderOptions& options = {}) const;
  // Keeps the graph of `x` on the server, so that later calls send only its name. It reads its variables each time it
  // is evaluated. DefineAll takes a list, and names its tensors NAME_0, NAME_1 and so on. Define makes a call
  // first, to refuse a list before anything is kept.
  Tensor Define(const Expression& x, std::string_view name = "") const;
  std::vector<Tensor> DefineAll(const Expression& list, std::string_view name = "") const;
  // Define `cast(x, dtype)` and `to_dense(x)`.
  Tensor Cast(const Expression& x, DType dtype, std::string_view name = "") const;
  Tensor ToDense(const Expression& x, std::string_view name = "") const;
  // The tensor that the session now holds under `name`.
  Tensor Lookup(std::string_view name) const;

  // Gives a variable a new value of the same shape and dtype.
  void Assign(const Expression& variable, const Expression& value) const;
  // Drops the names of tensors or objects. Their memory goes once no defined tensor or object leads to them.
  void Release(const std::vector<Expression>& tensors) const;

  TensorInfo Describe(const Expression& x) const;
  std::vector<TensorInfo> DescribeAll(const Expression& list) const;
  std::int64_t CountParams(const Expression& x) const;
  bool IsSparse(const Expression& x) const;

  // All outputs and updates see the values from before the call. An output of EvalAll that is a list yields its
  // tensors in order. Eval with updates makes a call first, to refuse a list before anything is updated.
  Array Eval(const Expression& output, const Feeds& feeds = {}, const Updates& updates = {}) const;
  std::vector<Array> EvalAll(const std::vector<Expression>& outputs, const Feeds& feeds = {},
                             const Updates& updates = {}) const;
  Array CastToFloatx(const Array& value) const;
  // For results that stay on the server.
  Holder CreateHolder() const;

  // Show how the evaluation would be done. They run it for its timings, and commit no update.
  Explanation Explain(const Expression& output, const Feeds& feeds = {}, const Updates& updates = {}) const;
  Explanation ExplainAll(const std::vector<Expression>& outputs, const Feeds& feeds = {},
                         const Updates& updates = {}) const;

  // `inputs` are placeholders, or other named tensors at which to cut the graph. They must include every placeholder
  // that the outputs and updates need.
  Function CreateFunction(const std::vector<Expression>& inputs, const std::vector<Expression>& outputs,
                          const Updates& updates = {}, std::string_view name = "") const;
  // The function that the session now holds under `name`.
  Function LookupFunction(std::string_view name) const;

  // Trackable objects. A child is an object or a variable.
  Object CreateObject(const std::vector<Child>& children = {}, std::string_view name = "") const;
  Object CreateList(const std::vector<Expression>& items = {}, std::string_view name = "") const;
  Object CreateDict(const std::vector<Child>& items = {}, std::string_view name = "") const;
  // For CaptureDependencies.
  Object CreateTemplate(std::string_view scope_name, std::string_view name = "") const;
  // tf.train.Checkpoint(**children).
  Checkpoint CreateCheckpoint(const std::vector<Child>& children = {}, std::string_view name = "") const;
  // The object that a name or a path leads to now.
  Object LookupObject(std::string_view path) const;
  // One more name, which keeps the object whatever becomes of its edges.
  Object NameObject(const Expression& object, std::string_view name = "") const;
  // A variable with no parent but the template that captures it, if any. Its name in the session is generated.
  Object AddVariable(std::string_view variable_name, const AddVariableOptions& options = {}) const;

  // One of Keras's layers, such as "Dense". Without `name` it takes the config's, or one such as `dense_1`.
  Layer CreateLayer(std::string_view class_name, const KerasConfig& config = {}, std::string_view name = "") const;
  // A Functional model of the layer calls and ops between named tensors, usually placeholders, and `outputs`.
  Model CreateModel(const std::vector<Expression>& inputs, const std::vector<Expression>& outputs,
                    std::string_view name = "") const;
  // A model shares its layers with whatever else has them.
  Model CreateSequential(const std::vector<Expression>& layers, const SequentialOptions& options = {}) const;
  // A model that runs the function "predict", and is saved as a `.tensord` file.
  Model CreateTracedModel(const std::vector<Signature>& functions, const TracedModelOptions& options = {}) const;
  // Streams a local `.keras`, `.h5` or `.tensord` file to the server.
  Model LoadModel(const std::filesystem::path& path, const LoadModelOptions& options = {}) const;
  // What a name or a path leads to now. They throw if that is no layer, or no model.
  Layer LookupLayer(std::string_view path) const;
  Model LookupModel(std::string_view path) const;

  // Restores nothing, though a local checkpoint's files do go to the server and are deleted again. `prefix` is as for
  // Checkpoint::Read.
  CheckpointMetadata ObjectMetadata(std::string_view prefix, const MetadataOptions& options = {}) const;
  // In order of key. Unlike ObjectMetadata, it also reads a name-based checkpoint.
  std::vector<CheckpointMetadata::Entry> ListVariables(std::string_view prefix,
                                                       const MetadataOptions& options = {}) const;
  // The prefix of the last numbered save in `folder`, or empty if there is none. A local folder takes no call.
  std::string LatestCheckpoint(std::string_view folder, Storage storage = Storage::kLocal) const;
  // Ends the restores that wait on `root` or on what it leads to, and returns how many there were.
  std::int64_t CancelDeferredRestores(const Expression& root) const;

  // The session's files, whose names are any text without control characters. These two stream a local file of any
  // size, and replace their target whole or not at all. The timeout is for each chunk.
  FileInfo UploadFile(const std::filesystem::path& path, std::string_view name,
                      const ProgressCallback& progress = {}) const;
  FileInfo DownloadFile(std::string_view name, const std::filesystem::path& path,
                        const ProgressCallback& progress = {}) const;
  // In order of name. Makes a call for each 1,000.
  std::vector<FileInfo> ListFiles(std::string_view prefix = "") const;
  void DeleteFiles(const std::vector<std::string>& names) const;

 private:
  friend class Client;
  friend class SessionScope;
  template <class Request>
  class Call;

  void DeleteIfOwned() noexcept;
  Object Create(ObjectKind kind, const std::vector<Child>& children, std::string_view name,
                std::string_view scope_name = "") const;
  void ExpectOneTensor(const Expression& x, const Feeds& feeds, std::string_view method) const;

  std::shared_ptr<const internal::RemoteSession> remote_;
  std::optional<Timeout> timeout_;
  std::atomic<bool> owned_ = false;
};

// While it lives, Client::GetSession gives this thread `session`, which it does not own. Scopes nest.
class SessionScope {
 public:
  [[nodiscard]] explicit SessionScope(const Session& session);
  SessionScope(const SessionScope&) = delete;
  SessionScope& operator=(const SessionScope&) = delete;
  ~SessionScope();

 private:
  Session session_;
};

}  // namespace tensord
