#include "client/src/handles/model_calls.h"

#include <cstdint>
#include <exception>
#include <system_error>
#include <utility>

#include "client/src/files/file_transfer.h"
#include "client/src/graph/session_call.h"
#include "client/src/transport/stream.h"

namespace tensord::internal {
namespace {

void Encode(const KerasObject& object, v1::KerasObject& message) {
  message.set_class_name(object.class_name);
  message.set_config(object.config.json());
}

template <class Request>
void AddDataset(SessionCall<Request>& call, const Dataset& data, v1::Dataset& message) {
  for (const Expression& x : data.x) message.add_x(call.Add(x));
  for (const Expression& y : data.y) message.add_y(call.Add(y));
  for (const Expression& weight : data.sample_weight) message.add_sample_weight(call.Add(weight));
}

template <class Request>
void AddModelAndData(SessionCall<Request>& call, const Expression& model, const Dataset& data, const Feeds& feeds) {
  call->set_model(call.NameOf(model, "a model"));
  AddDataset(call, data, *call->mutable_data());
  call.AddFeeds(feeds);
}

// The server would take zero for its default.
std::int64_t Positive(std::int64_t count, std::string_view what) {
  if (count < 1) Refuse("{} is {}; give 1 or more", what, count);
  return count;
}

bool IsPipeOrDevice(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_other(path, ignored);
}

FileReader OpenModelFile(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::exists(path / "saved_model.pb", ignored)) {
    throw FailedPreconditionError(
        fmt::format("{} is a TensorFlow SavedModel, which tensord does not read; load it in Keras and save it with "
                    "model.save('NAME.keras')",
                    path.string()));
  }
  if (std::filesystem::is_directory(path, ignored)) {
    throw FailedPreconditionError(
        fmt::format("{} is a folder; give a .keras or .h5 file, or a .tensord one", path.string()));
  }
  return FileReader(path);
}

}  // namespace

LayerInfo Decode(const v1::LayerInfo& info) {
  return {.name = info.name(),
          .class_name = info.class_name(),
          .trainable = info.trainable(),
          .param_count = info.param_count(),
          .trainable_param_count = info.trainable_param_count(),
          .inputs = DecodeAll(info.inputs()),
          .outputs = DecodeAll(info.outputs()),
          .compiled = info.compiled(),
          .functions = {info.functions().begin(), info.functions().end()},
          .precision = info.precision().empty() ? std::nullopt : std::optional(ParsePrecision(info.precision()))};
}

Logs Decode(const google::protobuf::Map<std::string, double>& logs) { return {logs.begin(), logs.end()}; }

v1::DescribeLayerResponse DescribeLayer(const RemoteSession& session, const Expression& layer,
                                        std::optional<Timeout> timeout) {
  SessionCall<v1::DescribeLayerRequest> call(session, timeout);
  call->set_layer(call.NameOf(layer, "a layer"));
  return call.Send<v1::DescribeLayerResponse>();
}

v1::DescribeLayerResponse DescribeModel(const RemoteSession& session, const Expression& model,
                                        std::optional<Timeout> timeout) {
  v1::DescribeLayerResponse response = DescribeLayer(session, model, timeout);
  if (const v1::LayerInfo& info = response.layer();
      info.functions().empty() && info.class_name() != "Functional" && info.class_name() != "Sequential") {
    Refuse("{} is a {} layer, not a model; make a model of it first", info.expression(), info.class_name());
  }
  return response;
}

v1::LoadModelResponse LoadModel(const RemoteSession& session, const std::filesystem::path& path,
                                const LoadModelOptions& options) {
  FileReader file = OpenModelFile(path);
  ProgressMeter meter(options.progress);
  meter.Expect(file.size());
  v1::LoadModelRequest first;
  first.mutable_header()->set_name(options.name);
  first.mutable_header()->set_replace(options.replace);
  first.mutable_header()->set_skip_compile(options.skip_compile);
  if (options.precision) first.mutable_header()->set_precision(std::string(ToString(*options.precision)));
  return StreamFile<v1::LoadModelResponse>(session, std::move(first), file, meter, options.timeout);
}

v1::LoadWeightsResponse LoadWeights(const RemoteSession& session, const Expression& model,
                                    const std::filesystem::path& path, const LoadWeightsOptions& options) {
  FileReader file = OpenModelFile(path);
  ProgressMeter meter(options.progress);
  meter.Expect(file.size());
  SessionCall<v1::LoadWeightsHeader> call(session, options.timeout);
  call->set_model(call.NameOf(model, "a model"));
  v1::LoadWeightsResponse response;
  call.SendWith([&](const v1::LoadWeightsHeader& header) {
    v1::LoadWeightsRequest first;
    *first.mutable_header() = header;
    response = StreamFile<v1::LoadWeightsResponse>(session, std::move(first), file, meter, options.timeout);
  });
  return response;
}

// Each attempt starts a new draft, since the model may have been trained meanwhile.
void SaveModel(const RemoteSession& session, const Expression& model, const std::filesystem::path& path,
               const SaveModelOptions& options) {
  if (path.extension() == ".h5" || path.extension() == ".hdf5") {
    Refuse("models are saved in the .keras format, which Keras would not open as {}; end the name in .keras",
           path.string());
  }
  SessionCall<v1::SaveModelRequest> call(session, options.timeout);
  call->set_model(call.NameOf(model, "a model"));
  call->set_skip_compile(options.skip_compile);
  if (path.extension() == ".keras") call->set_format(v1::MODEL_FORMAT_KERAS);
  if (path.extension() == ".tensord") call->set_format(v1::MODEL_FORMAT_TENSORD);
  const CallOptions call_options = OptionsFor(session, options.timeout);
  ProgressMeter meter(options.progress);
  std::optional<FileWriter> file;
  std::int64_t reported = 0;
  call.SendWith([&](const v1::SaveModelRequest& request) {
    session.transport->Retry(Effect::kNone, call_options, [&] {
      if (reported > 0 && IsPipeOrDevice(path)) {
        throw UnavailableError("the download was cut off, and a pipe cannot be written again");
      }
      if (!file || reported > 0) file.emplace(path);
      v1::SaveModelResponse part;
      Stream stream(*session.transport, request, part, call_options);
      stream.WriteLast(request);
      meter.Advance(0);
      for (std::int64_t received = 0; stream.Read(part);) {
        file->Append(part.data());
        received += std::ssize(part.data());
        if (received > reported) meter.Advance(received - std::exchange(reported, received));
      }
    });
  });
  file->Commit();
}

v1::CompileModelResponse CompileModel(const RemoteSession& session, const Expression& model,
                                      const CompileOptions& options) {
  SessionCall<v1::CompileModelRequest> call(session);
  call->set_model(call.NameOf(model, "a model"));
  Encode(options.optimizer, *call->mutable_optimizer());
  for (const KerasObject& loss : options.losses) Encode(loss, *call->add_losses());
  call->mutable_loss_weights()->Add(options.loss_weights.begin(), options.loss_weights.end());
  for (const KerasObject& metric : options.metrics) Encode(metric, *call->add_metrics());
  return call.Send<v1::CompileModelResponse>();
}

v1::TrainOnBatchResponse TrainOnBatch(const RemoteSession& session, const Expression& model, const Dataset& batch,
                                      const TrainOnBatchOptions& options) {
  SessionCall<v1::TrainOnBatchRequest> call(session, options.timeout);
  AddModelAndData(call, model, batch, options.feeds);
  call->set_request_id(options.request_id);
  return call.Send<v1::TrainOnBatchResponse>();
}

void Fit(const RemoteSession& session, const Expression& model, const Dataset& data, const FitOptions& options,
         const std::function<void(const v1::FitResponse&)>& on_report) {
  SessionCall<v1::FitRequest> call(session, options.timeout);
  AddModelAndData(call, model, data, options.feeds);
  if (options.validation_data) AddDataset(call, *options.validation_data, *call->mutable_validation_data());
  call->set_epochs(Positive(options.epochs, "the number of epochs"));
  call->set_initial_epoch(options.initial_epoch);
  call->set_batch_size(Positive(options.batch_size, "the batch size"));
  call->set_shuffle(options.shuffle);
  call->set_seed(options.seed);
  call->set_request_id(options.request_id);

  // So much work is worth a request id even in an ephemeral session.
  const CallOptions call_options{.session = session.name, .timeout = options.timeout};
  const Transport& transport = *session.transport;
  std::exception_ptr stopped;  // Carried past the retries, which could take it for a failure of this call.
  call.SendWith([&](v1::FitRequest& request) {
    transport.Resume(transport.Identify(request, call_options), call_options, [&](const auto& advanced) {
      v1::FitResponse report;
      Stream stream(transport, request, report, call_options);
      stream.WriteLast(request);
      while (!stopped && stream.Read(report)) {
        if (report.committed()) {
          request.set_initial_epoch(report.epoch() + 1);  // By a retry, the server may have forgotten this epoch.
          advanced();
        }
        try {
          on_report(report);
        } catch (...) {
          stopped = std::current_exception();
        }
      }
    });
  });
  if (stopped) std::rethrow_exception(stopped);
}

v1::EvaluateModelResponse EvaluateModel(const RemoteSession& session, const Expression& model, const Dataset& data,
                                        const EvaluateOptions& options) {
  SessionCall<v1::EvaluateModelRequest> call(session, options.timeout);
  AddModelAndData(call, model, data, options.feeds);
  call->set_batch_size(Positive(options.batch_size, "the batch size"));
  return call.Send<v1::EvaluateModelResponse>();
}

}  // namespace tensord::internal
