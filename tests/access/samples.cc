#include "tests/access/samples.h"

#include <fstream>
#include <sstream>

namespace tensord::testing {
namespace {

// As a string of the text format, in octal.
std::string EscapedContents(const std::string& path) {
  std::ostringstream escaped;
  std::ifstream file(path, std::ios::binary);
  for (int byte = file.get(); file; byte = file.get()) escaped << '\\' << std::oct << byte;
  return escaped.str();
}

}  // namespace

using enum Effect;

std::string Sample::RequestIn(const std::string& session) const {
  std::string text = request;
  if (const std::size_t at = text.find('$'); at != std::string::npos) text.replace(at, 1, "session: '" + session + "'");
  return text;
}

const std::vector<Sample>& Samples() {
  static const std::vector<Sample> samples{
      {"CreateSession", kWrites, "session: 'fresh'"},
      {"DeleteSession", kWrites, "$"},
      {"ListSessions", kReads, ""},
      {"DescribeSession", kReads, "$"},
      {"ClearSession", kWrites, "$"},
      {"GetUid", kWrites, "$ prefix: 'dense'"},
      {"ResetUids", kWrites, "$"},
      {"GetConfig", kReads, "$"},
      {"UpdateConfig", kWrites, "$ floatx: 'float64'"},

      {"CreateVariable", kWrites, "$ name: 'v' expression: 'w + 1'"},
      {"CreatePlaceholder", kWrites, "$ name: 'p' shape: 2"},
      {"Define", kWrites, "$ name: 'y' expression: 'w * x'"},
      {"Describe", kReads, "$ x: 'w'"},
      {"Cast", kWrites, "$ x: 'w' dtype: 'int32'"},
      {"CastToFloatx", kReads, "$ value { dtype: 'int32' int_values: 1 }"},
      {"CountParams", kReads, "$ x: 'w'"},
      {"IsSparse", kReads, "$ x: 'w'"},
      {"ToDense", kWrites, "$ x: 'w' name: 'dense'"},
      {"Eval", kReads, "$ outputs: 'w * 2'"},
      {"Eval", kReads, "$ outputs: 'w * 2' request_id: 'once'"},
      {"Eval", kWrites, "$ updates { key: 'w' value: 'w + 1' }"},
      {"Assign", kWrites, "$ name: 'w' expression: 'w + 1'"},
      {"Release", kWrites, "$ names: 'w'"},
      {"CreateFunction", kWrites, "$ name: 'h' outputs: 'w'"},
      {"DescribeFunction", kReads, "$ name: 'step'"},
      {"Call", kReads, "$ function: 'peek'"},
      {"Call", kWrites, "$ function: 'step'"},
      {"CallStream", kReads, "call { $ function: 'peek' }"},
      {"CallStream", kWrites, "call { $ function: 'step' }"},
      {"Upload", kWrites, "header { $ name: 'u' tensor { dtype: 'uint8' shape: 2 } } data: 'ab' finish: true"},
      {"Upload", kWrites, "header { $ name: 'w' assign: true tensor { shape: 2 } } data: 'abcdefgh' finish: true"},
      {"Download", kReads, "$ outputs: 'w'"},
      {"Hold", kReads, "$ tensor { dtype: 'uint8' shape: 2 } data: 'ab'"},
      {"Hold", kWrites, "$ names: '_tensord_held_status'"},
      {"ListOps", kReads, ""},
      {"Explain", kReads, "$ outputs: 'w * 2'"},
      {"Explain", kReads, "$ function: 'step'"},

      {"UploadFile", kWrites, "header { $ name: 'notes' } data: 'forged' finish: true"},
      {"DownloadFile", kReads, "$ name: 'notes'"},
      {"ListFiles", kReads, "$"},
      {"DeleteFiles", kWrites, "$ names: 'notes'"},

      {"CreateObject", kWrites, "$ name: 'another'"},
      {"NameObject", kWrites, "$ object: 'model' name: 'alias'"},
      {"DescribeObject", kReads, "$ object: 'model'"},
      {"Attach", kWrites, "$ parent: 'model' name: 'extra' child: 'w'"},
      {"Detach", kWrites, "$ parent: 'model' name: 'kernel'"},
      {"AddVariable", kWrites, "$ parent: 'model' name: 'bias' shape: 2"},
      {"AddSlot", kWrites, "$ optimizer: 'optimizer' variable: 'w' name: 'm'"},
      {"ListObjects", kReads, "$ root: 'model'"},
      {"GatherInitializers", kReads, "$ root: 'model'"},
      {"RunInitializers", kWrites, "$ objects: 'model'"},

      {"SaveCheckpoint", kWrites, "$ root: 'model' prefix: 'again'"},
      {"RestoreCheckpoint", kWrites, "$ root: 'model' prefix: 'saved'"},
      {"LatestCheckpoint", kReads, "$"},
      {"ObjectMetadata", kReads, "$ prefix: 'saved'"},
      {"CreateFrozenSaver", kWrites, "$ root: 'model' name: 'saver'"},
      {"GetLoadStatus", kReads, "$ status: 'load'"},
      {"AssertLoad", kReads, "$ status: 'load' assertion: LOAD_ASSERTION_CONSUMED"},
      {"ExpectPartial", kWrites, "$ status: 'load'"},
      {"InitializeOrRestore", kWrites, "$ status: 'load'"},
      {"CancelDeferredRestores", kWrites, "$ root: 'model'"},

      {"CreateLayer", kWrites, "$ class_name: 'Flatten'"},
      {"CreateModel", kWrites, "$ layers: 'layer'"},
      {"CreateTracedModel", kWrites, "$ functions { name: 'predict' function: 'net' }"},
      {"LoadModel", kWrites,
       "header { $ } finish: true data: '" + EscapedContents("tests/data/models/mlp.keras") + "'"},
      {"LoadWeights", kWrites,
       "header { $ model: 'mlp' } finish: true data: '" + EscapedContents("tests/data/models/mlp.keras") + "'"},
      {"ResetStates", kWrites, "$ layer: 'net'"},
      {"SaveModel", kReads, "$ model: 'net'"},
      {"DescribeLayer", kReads, "$ layer: 'net'"},
      {"SetTrainable", kWrites, "$ layer: 'net'"},
      {"CompileModel", kWrites, "$ model: 'net' losses { class_name: 'mae' }"},
      {"TrainOnBatch", kWrites, "$ model: 'net' data { x: '[[1.0]]' y: '[2.0]' }"},
      {"Fit", kWrites, "$ model: 'net' data { x: '[[1.0]]' y: '[2.0]' }"},
      {"EvaluateModel", kReads, "$ model: 'net' data { x: '[[1.0]]' y: '[2.0]' }"},
      {"Eval", kReads, "$ outputs: 'net([[1.0]])'"},

      {"ServerLive", kReads, ""},
      {"ServerReady", kReads, ""},
      {"ServerMetadata", kReads, ""},
      {"ModelReady", kReads, "name: 'peek'"},  // It has no NOT_FOUND, and so a test of its own for other tenants.
      {"ModelMetadata", kReads, "$ name: 'peek'"},
      {"ModelInfer", kReads, "$ model_name: 'peek'"},
      {"ModelMetadata", kReads, "$ name: 'net'"},
  };
  return samples;
}

void Furnish(const Visitor& owner, const std::string& session) {
  const std::vector<Sample> steps{
      {"CreateVariable", kWrites, "$ name: 'w' expression: '[1.0, 2.0]'"},
      {"CreatePlaceholder", kWrites, "$ name: 'x' shape: 2"},
      {"CreateFunction", kWrites, "$ name: 'peek' outputs: 'w'"},
      {"CreateFunction", kWrites, "$ name: 'step' outputs: 'w' updates { key: 'w' value: 'w + 1' }"},
      {"UploadFile", kWrites, "header { $ name: 'notes' } data: 'private' finish: true"},
      {"CreateObject", kWrites, "$ name: 'optimizer'"},
      {"CreateObject", kWrites, "$ name: 'model'"},
      {"AddVariable", kWrites, "$ parent: 'model' name: 'kernel' shape: 2 keep_as: 'kernel'"},
      {"SaveCheckpoint", kWrites, "$ root: 'model' prefix: 'saved'"},
      {"RestoreCheckpoint", kWrites, "$ root: 'model' prefix: 'saved' keep_status_as: 'load'"},
      {"Assign", kWrites, "$ name: 'kernel' expression: '[7.0, 8.0]'"},
      {"GetUid", kWrites, "$ prefix: 'dense'"},
      {"CreatePlaceholder", kWrites, "$ name: 'rows' shape: [-1, 1]"},
      {"CreateLayer", kWrites, R"($ name: 'layer' class_name: 'Dense' config: '{"units": 1}')"},
      {"CreateModel", kWrites, "$ name: 'net' inputs: 'rows' layers: 'layer'"},
      {"CompileModel", kWrites, "$ model: 'net' losses { class_name: 'mse' }"},
      {"LoadModel", kWrites,
       "header { $ name: 'mlp' } finish: true data: '" + EscapedContents("tests/data/models/mlp.keras") + "'"},
  };
  for (const Sample& step : steps) owner(step.rpc, step.RequestIn(session));
}

std::string Inventory(const Visitor& owner, const std::string& session) {
  const std::vector<Sample> views{
      {"ListSessions", kReads, ""},
      {"DescribeSession", kReads, "$"},
      {"Eval", kReads, "$ outputs: ['w', 'kernel']"},
      {"ListFiles", kReads, "$"},
      {"DownloadFile", kReads, "$ name: 'notes'"},
      {"ListObjects", kReads, "$ root: 'model'"},
      {"ListObjects", kReads, "$ root: 'optimizer'"},
      {"GetLoadStatus", kReads, "$ status: 'load'"},
      {"DescribeLayer", kReads, "$ layer: 'net'"},
      {"Eval", kReads, "$ outputs: 'net([[1.0]])'"},
  };
  std::string inventory;
  for (const Sample& view : views) inventory += owner(view.rpc, view.RequestIn(session)) + "\n";
  return inventory;
}

}  // namespace tensord::testing
