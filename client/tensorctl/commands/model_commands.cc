// The commands that make, describe, load and save layers and models.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/src/base/refuse.h"
#include "client/src/graph/codec.h"
#include "client/src/handles/model_calls.h"
#include "client/src/values/precision_names.h"
#include "client/tensorctl/invoking/command.h"
#include "client/tensorctl/invoking/inputs.h"
#include "client/tensorctl/invoking/invocation.h"
#include "client/tensorctl/text/progress_display.h"
#include "client/tensorctl/text/table.h"

namespace tensord::ctl {
namespace {

constexpr Parameter kLayer{"LAYER", "A layer or a model: a name, or a path such as m[\"dense\"]", Occurs::kOnce};
constexpr Parameter kLayerName{
    .name = "--as", .help = "Its name in the session. Default: a generated one", .value = "NAME"};
constexpr Parameter kNoCompile{"--no-compile", "Leave out the loss, the metrics and the optimizer"};

// `m["dense"]  Dense  330 params  frozen`.
Row Cells(const v1::LayerInfo& info) {
  Row row{info.expression(), info.class_name(), Counted(info.param_count(), "param")};
  if (!info.trainable()) {
    row.emplace_back("frozen");
  } else if (info.trainable_param_count() != info.param_count()) {
    row.push_back(fmt::format("{} trainable", info.trainable_param_count()));
  }
  if (info.compiled()) row.emplace_back("compiled");
  if (!info.precision().empty()) row.push_back(info.precision());
  return row;
}

void AddRows(const std::string& role, const google::protobuf::RepeatedPtrField<v1::TensorInfo>& tensors,
             std::vector<Row>& rows) {
  for (const TensorInfo& tensor : internal::DecodeAll(tensors)) {
    rows.push_back({role, tensor.name, std::string(ToString(tensor.dtype)), ToString(tensor.shape)});
  }
}

void Print(const Invocation& in, const v1::LayerInfo& info) {
  std::vector<Row> rows;
  AddRows("input", info.inputs(), rows);
  AddRows("output", info.outputs(), rows);
  std::vector<Row> functions;
  for (const std::string& name : info.functions()) {
    functions.push_back({"function", fmt::format("{}[\"{}\"]", info.expression(), name)});
  }
  in.Print(Table({Cells(info)}) + Table(rows) + Table(functions));
}

void CreateLayer(const Invocation& in) {
  v1::CreateLayerRequest request;
  request.set_name(in.Get("--as"));
  request.set_class_name(in.Get("CLASS"));
  request.set_config(in.Get("CONFIG"));
  Print(in, in.Call<v1::CreateLayerResponse>(request).layer());
}

void DescribeLayer(const Invocation& in) {
  const auto response = in.Shown(internal::DescribeLayer(in.session(), in.Get("LAYER")));
  if (in.Has("--config")) return in.PrintLine(response.config());
  Print(in, response.layer());
  std::vector<Row> layers;
  for (v1::LayerInfo layer : response.layers()) {
    if (layer.precision() == response.layer().precision()) layer.clear_precision();  // It is shown once.
    layers.push_back(Cells(layer));
    layers.back().insert(layers.back().begin(), "layer");
  }
  std::vector<Row> weights;
  AddRows("weight", response.weights(), weights);
  AddRows("state", response.state(), weights);
  in.Print(Table(layers) + Table(weights));
}

template <bool kTrainable>
void SetTrainable(const Invocation& in) {
  v1::SetTrainableRequest request;
  request.set_layer(in.Get("LAYER"));
  request.set_trainable(kTrainable);
  in.Print(Table({Cells(in.Call<v1::SetTrainableResponse>(request).layer())}));
}

void ResetStates(const Invocation& in) {
  v1::ResetStatesRequest request;
  request.set_layer(in.Get("LAYER"));
  in.Call<v1::ResetStatesResponse>(request);
}

void CreateModel(const Invocation& in) {
  if (in.Has("LAYER") == in.Has("--output")) {
    internal::Refuse("give either a LAYER for each of a Sequential model, or the --input and --output of a Functional");
  }
  v1::CreateModelRequest request;
  request.set_name(in.Get("--as"));
  for (const std::string& layer : in.GetAll("LAYER")) request.add_layers(layer);
  for (const std::string& input : in.GetAll("--input")) request.add_inputs(input);
  for (const std::string& output : in.GetAll("--output")) request.add_outputs(output);
  Print(in, in.Call<v1::CreateModelResponse>(request).model());
}

v1::LoadModelResponse SendModel(const Invocation& in) {
  std::optional<Precision> precision;
  if (in.Has("--precision")) precision = ParsePrecision(in.Get("--precision"));
  ProgressDisplay display("uploading");
  return internal::LoadModel(in.session(), in.Get("FILE"),
                             {.name = in.Get("--as"),
                              .replace = in.Has("--replace"),
                              .skip_compile = in.Has("--no-compile"),
                              .progress = display.callback(),
                              .precision = precision});
}

void PrintWarningsOf(const auto& response) {
  for (const std::string& warning : response.warnings()) Invocation::Warn(warning);
}

void Load(const Invocation& in) {
  const auto response = in.Shown(SendModel(in));
  PrintWarningsOf(response);
  Print(in, response.model());
}

v1::LoadWeightsResponse SendWeights(const Invocation& in) {
  ProgressDisplay display("uploading");
  return internal::LoadWeights(in.session(), in.Get("MODEL"), in.Get("FILE"), {.progress = display.callback()});
}

void LoadWeights(const Invocation& in) { PrintWarningsOf(in.Shown(SendWeights(in))); }

void FetchModel(const Invocation& in) {
  ProgressDisplay display("downloading");
  internal::SaveModel(in.session(), in.Get("MODEL"), in.Get("FILE"),
                      {.skip_compile = in.Has("--no-compile"), .progress = display.callback()});
}

void SaveModel(const Invocation& in) {
  FetchModel(in);
  in.Shown(v1::SaveModelResponse());  // It has nothing but the bytes.
}

void Summary(const Invocation& in) {
  const std::string table = in.Shown(internal::DescribeModel(in.session(), in.Get("MODEL"))).summary();
  in.Print(table.ends_with('\n') ? table : table + '\n');
}

// A model is a layer, so both groups have these.
std::vector<Command> WithCommonCommands(std::vector<Command> commands) {
  commands.insert(commands.end(),
                  {{"describe",
                    "Show its inputs, outputs, layers and weights",
                    {kLayer, {"--config", "Print its config in JSON instead"}},
                    DescribeLayer},
                   {"freeze", "Keep training from changing it", {kLayer}, SetTrainable<false>},
                   {"unfreeze", "Let training change all that is in it", {kLayer}, SetTrainable<true>},
                   {"reset-states", "Make the states of its stateful layers zero", {kLayer}, ResetStates}});
  return commands;
}

}  // namespace

CommandGroup LayerCommands() {
  return {"layer", "Create, describe and freeze Keras layers",
          WithCommonCommands({{"create",
                               "Create a layer, which its first call builds",
                               {{"CLASS", "Such as Dense", Occurs::kOnce},
                                {"CONFIG", R"(Its arguments in JSON, such as '{"units": 8}')"},
                                kLayerName},
                               CreateLayer}})};
}

CommandGroup ModelCommands() {
  std::vector<Command> commands = WithCommonCommands({
      {"load",
       "Load a Keras model, which any EXPR can then call",
       {kModelFile,
        kLayerName,
        {"--replace", "Take the name from whatever has it, without a moment in between"},
        kNoCompile,
        {.name = "--precision",
         .help = "float32, bfloat16 or int8, for inference. Default: the file's own",
         .value = "PRECISION",
         .choices = internal::kPrecisionNames}},
       Load},
      CompareCommand(),
      {"load-weights",
       "Give it the weights in a file, all or none",
       {kModel, {"FILE", "A local .weights.h5, .keras, .h5 or .tensord file", Occurs::kOnce}},
       LoadWeights},
      {"save",
       "Write a .keras file, or for a traced model a .tensord file",
       {kModel, {"FILE", "The local file", Occurs::kOnce}, kNoCompile},
       SaveModel},
      {"create",
       "Make a Sequential model of layers, or a Functional one of inputs and outputs",
       {{"LAYER", "The layers in order", Occurs::kAnyNumber},
        {"--input", "A placeholder. With layers, it builds the model at once", Occurs::kAnyNumber, "NAME"},
        {"--output", "Such as 'dense(x)'", Occurs::kAnyNumber, "EXPR"},
        kLayerName},
       CreateModel},
      {"summary", "Print the table of its layers, as Keras does", {kModel}, Summary},
  });
  for (Command& command : TrainingCommands()) commands.push_back(std::move(command));
  return {"model", "Load, create, train and save Keras models", std::move(commands)};
}

}  // namespace tensord::ctl
