#include "core/models/network/op_nodes.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "core/base/error.h"
#include "core/models/identifier.h"
#include "core/models/network/tensorflow_ops.h"
#include "core/models/python_values.h"

namespace tensord::core {
namespace {

// Keras's classes of one module whose calls take the same number of the op's first parameters.
struct OpGroup {
  std::string_view module;
  size_t operands;
  const char* classes;  // With `=op` where the names differ in more than spelling, and `+name` for a later operand.
};

constexpr std::array kOpGroups{
    OpGroup{"numpy", 0, "Einsum Meshgrid Full+fill_value"},
    OpGroup{
        "numpy", 1,
        "Absolute Abs All Any Arccos Arccosh Arcsin Arcsinh Arctan Arctanh Argmax Argmin Argsort Array Bincount "
        "BitwiseInvert BitwiseNot BroadcastTo Ceil Clip Concatenate Copy Cos Cosh CountNonzero Cumprod Cumsum Diag "
        "Diagonal Diff Exp Exp2 ExpandDims Expm1 Flip Floor Isfinite Isinf Isnan Log Log10 Log1p Log2 LogicalNot "
        "Max Amax=max Mean Median Min Amin=min Moveaxis NanToNum Negative Nonzero OnesLike Pad+constant_values Prod "
        "Ravel Reciprocal Repeat Reshape Roll Round Sign Sin Sinh Size Sort Split Sqrt Square Squeeze Stack Std Sum "
        "Swapaxes Tan Tanh Tile Trace Transpose Tril Triu Trunc Var ZerosLike"},
    OpGroup{"numpy", 2,
            "Add Arctan2 BitwiseAnd BitwiseOr BitwiseXor Divide DivideNoNan Dot Equal FloorDivide FullLike GetItem "
            "Greater GreaterEqual LeftShift Less LessEqual Logaddexp LogicalAnd LogicalOr LogicalXor Matmul Maximum "
            "Minimum Mod Multiply NotEqual Outer Power RightShift SearchSorted Subtract Take TakeAlongAxis Tensordot "
            "TrueDivide"},
    OpGroup{
        "numpy", 1,
        "Angle Argpartition ArraySplit Average+weights Cbrt ColumnStack Conj Conjugate Corrcoef Cov Deg2rad Diagflat "
        "Dsplit Dstack EmptyLike Fabs Fliplr Flipud Histogram Hsplit Hstack I0 Imag Isneginf Isposinf Isreal "
        "Nanargmax Nanargmin Nancumprod Nancumsum Nanmax Nanmean Nanmedian Nanmin Nanprod Nanstd Nansum Nanvar Ptp "
        "Rad2deg Real Rot90 Signbit Sinc Trapezoid Unique UnravelIndex Vander View Vsplit Vstack"},
    OpGroup{"numpy", 2,
            "AllClose Append BitwiseLeftShift BitwiseRightShift Copysign Correlate Cross Digitize FloatPower Fmax Fmin "
            "Fmod Gcd Geomspace Heaviside Hypot Inner IsIn Kron Lcm Ldexp Linspace Logaddexp2 Logspace Nanpercentile "
            "Nanquantile Nextafter Percentile Quantile Vdot"},
    OpGroup{"numpy", 3, "Arange Select Where"},
    OpGroup{"numpy", 4, "Isclose"},
    OpGroup{
        "nn", 1,
        "AveragePool Celu Elu Gelu Glu HardShrink HardSigmoid HardSilu HardTanh LeakyRelu LogSigmoid LogSoftmax "
        "MaxPool Moments MultiHot Normalize OneHot Relu Relu6 Selu Sigmoid Silu SoftShrink Softmax Softplus Softsign "
        "SparsePlus SparseSigmoid Sparsemax Squareplus TanhShrink Threshold"},
    OpGroup{"nn", 2,
            "BinaryCrossentropy CategoricalCrossentropy Conv ConvTranspose DepthwiseConv RMSNorm=rms_normalization "
            "SparseCategoricalCrossentropy"},
    OpGroup{"nn", 3, "BatchNorm=batch_normalization+offset+scale LayerNorm=layer_normalization SeparableConv"},
    OpGroup{"nn", 1, "AdaptiveAveragePool AdaptiveMaxPool DepthToSpace Fold SpaceToDepth Unfold"},
    OpGroup{"nn", 2, "CTCDecode PSNR"},
    OpGroup{"nn", 4, "CTCLoss"},
    OpGroup{"nn", 6, "DotProductAttention"},
    OpGroup{"math", 1, "Erf Erfc Erfinv Lgamma Logsumexp Rsqrt TopK"},
    OpGroup{"math", 2, "CDist Gammainc InTopK SegmentMax SegmentMin SegmentProd SegmentSum"},
    OpGroup{"core", 1, "Cast ConvertToTensor=array SaturateCast StopGradient Unstack"},
    OpGroup{"core", 2, "Scatter Slice"},
    OpGroup{"core", 3, "ScatterUpdate SliceUpdate"},
    OpGroup{"einops", 2, "Rearrange"},
    OpGroup{"linalg", 1, "Cholesky Det Inv Norm"},
    OpGroup{"linalg", 2, "Solve SolveTriangular"},
    OpGroup{"image", 1, "Resize=image.resize"},
    OpGroup{"numpy", 1, "Slogdet"},
    OpGroup{"math", 1, "ExtractSequences FFT FFT2 IFFT2 IRFFT ISTFT Logdet RFFT STFT"},
    OpGroup{"linalg", 1, "CholeskyInverse Eigh LuFactor MatrixPower MatrixRank Pinv Qr SVD"},
    OpGroup{"linalg", 2, "Lstsq"},
    OpGroup{"image", 1,
            "CropImages=image.crop_images ElasticTransform=image.elastic_transform "
            "ExtractPatches=image.extract_patches GaussianBlur=image.gaussian_blur HSVToRGB=image.hsv_to_rgb "
            "PadImages=image.pad_images ReconstructPatches=image.reconstruct_patches "
            "RGBToGrayscale=image.rgb_to_grayscale RGBToHSV=image.rgb_to_hsv SobelEdges=image.sobel_edges"},
    OpGroup{"image", 2, "AffineTransform=image.affine_transform MapCoordinates=image.map_coordinates SSIM=image.ssim"},
    OpGroup{"image", 3, "PerspectiveTransform=image.perspective_transform"},
    OpGroup{"image", 4, "ScaleAndTranslate=image.scale_and_translate"},
};

struct OpClass {
  std::string name;
  std::string module;
  const OpDef* op;
  size_t operands;
  std::string later_operands;
};

const std::vector<OpClass>& AllOpClasses() {
  static const std::vector<OpClass> classes = [] {
    std::vector<OpClass> all;
    for (const OpGroup& group : kOpGroups) {
      std::istringstream words(group.classes);
      for (std::string word; words >> word;) {
        const std::string names = word.substr(0, word.find('+'));
        const std::string op_name = names.substr(names.find('=') + 1);
        const auto op =
            std::ranges::find_if(AllOps(), [&](const auto& named) { return IsSameName(named.first, op_name); });
        all.push_back({names.substr(0, names.find('=')), fmt::format("keras.src.ops.{}", group.module), &op->second,
                       group.operands, word.substr(names.size())});
      }
    }
    return all;
  }();
  return classes;
}

const OpClass* FindOpClass(std::string_view class_name) {
  const auto found = std::ranges::find(AllOpClasses(), class_name, &OpClass::name);
  return found != AllOpClasses().end() ? &*found : nullptr;
}

const OpClass* ClassOf(const OpDef& op) {
  const auto found = std::ranges::find(AllOpClasses(), &op, &OpClass::op);
  if (found != AllOpClasses().end()) return &*found;
  return op.canonical_name.empty() ? nullptr : ClassOf(FindOp(op.canonical_name));
}

const OpDef& OpOf(const Json& entry) {
  const std::string_view name = TextOf(entry, "class_name");
  if (TextOf(entry, "module") == kOwnOpsModule) return FindOp(name);
  if (const OpClass* kind = FindOpClass(name)) return *kind->op;
  throw InvalidArgument("{} is not a supported op", Quoted(name));
}

bool IsOperand(const OpClass& kind, size_t position) {
  const Parameter& parameter = kind.op->parameters[position];
  return position < kind.operands || parameter.variadic ||
         kind.later_operands.find(fmt::format("+{}", parameter.name)) != std::string::npos;
}

// Keras gives it the lengths of axes as keywords of any name, where ours takes a list of pairs.
bool TakesAnyKeyword(const OpDef& op) { return op.name == "rearrange"; }

void GatherKeywords(const OpDef& op, CallArguments& call) {
  Argument::List pairs;
  std::erase_if(call.keywords, [&](const auto& keyword) {
    const auto& [name, value] = keyword;
    if (std::ranges::count(op.parameters, name, &Parameter::name) > 0) return false;
    pairs.items.emplace_back(Argument::List{{std::string(name), value}});
    return true;
  });
  if (!pairs.items.empty()) call.keywords.emplace_back(op.parameters.back().name, std::move(pairs));
}

bool CanExpress(const OpClass& kind, const Json& values) {
  if (TakesAnyKeyword(*kind.op)) return false;
  for (size_t i = 0; i < values.size(); ++i) {
    if (HasTensor(values[i]) && !IsOperand(kind, i)) return false;
  }
  return true;
}

// Keras 3.15 knows no `is_stable`, which changes nothing here, and Keras's rot90 does not take None for its default.
bool IsWorthWriting(const OpDef& op, const Parameter& parameter, const Json& value) {
  return parameter.name != "is_stable" && !(op.name == "rot90" && value.is_null());
}

// From the values of the op's first parameters. Without `kind`, it is a node of our own.
Json DescribeCall(const OpDef& op, const OpClass* kind, Json values) {
  Json options = Json::object();
  Json args = Json::array();
  Json kwargs = Json::object();
  bool by_position = true;
  for (size_t i = 0; i < values.size(); ++i) {
    const Parameter& parameter = op.parameters[i];
    Json& value = values[i];
    if (parameter.variadic) {
      args.insert(args.end(), value.begin(), value.end());
    } else if (kind != nullptr && !IsOperand(*kind, i)) {
      if (IsWorthWriting(op, parameter, value)) options[parameter.name] = std::move(value);
    } else if (by_position) {
      args.push_back(std::move(value));
    } else {
      kwargs[parameter.name] = std::move(value);
    }
    by_position = by_position && !parameter.variadic && !options.contains(parameter.name);
  }
  return {{"module", kind != nullptr ? kind->module : std::string(kOwnOpsModule)},
          {"class_name", kind != nullptr ? kind->name : std::string(op.name)},
          {"config", std::move(options)},
          {"inbound_nodes", Json::array({{{"args", std::move(args)}, {"kwargs", std::move(kwargs)}}})}};
}

const TensorFlowOp* TensorFlowOpOf(const Json& entry) {
  const std::string_view name = TextOf(entry, "class_name");
  return name.starts_with(kTensorFlowPrefix) ? &FindTensorFlowOp(name) : nullptr;
}

bool HasFloat(const Json& value) {
  return value.is_array() ? std::ranges::any_of(value, HasFloat) : value.is_number_float();
}

// Keras 2 writes a constant as a list, which the ops of Keras 3 do not take.
void TagConstants(Json& operands) {
  for (Json& operand : operands) {
    if (!operand.is_array()) continue;
    if (HasTensor(operand)) {
      TagConstants(operand);
      continue;
    }
    const Json* first = &operand;
    while (first->is_array() && !first->empty()) first = &first->front();
    const char* whole = first->is_boolean() ? "bool" : "int32";
    const Json config{{"value", operand}, {"dtype", HasFloat(operand) ? "float32" : whole}};
    operand = {{"class_name", "__tensor__"}, {"config", config}};
  }
}

void CheckTensorFlowNode(const TensorFlowOp& op, Json& entry) {
  Json& calls = entry["inbound_nodes"];
  if (!calls.is_array() || calls.size() != 1) throw InvalidArgument("a node of tf.{} must have one call", op.name);
  Json values = BindTensorFlowArguments(op, calls.front());
  const OpClass* kind = IsPlainCall(op, values) ? ClassOf(FindOp(op.op)) : nullptr;
  if (kind == nullptr || !CanExpress(*kind, Json(values.begin(), values.begin() + static_cast<int64_t>(op.shared)))) {
    calls.front() = {{"args", std::move(values)}, {"kwargs", Json::object()}};
    return;
  }
  values.erase(values.begin() + static_cast<int64_t>(op.shared), values.end());
  Json plain = DescribeCall(*kind->op, kind, std::move(values));
  if (kind->op->meaning != Meaning::kSubscript) TagConstants(plain["inbound_nodes"].front()["args"]);
  plain["config"]["name"] = MemberOf(MemberOf(entry, "config"), "name");
  entry.update(plain);
}

}  // namespace

bool IsAddedLossOrMetric(std::string_view class_name) { return class_name == "AddLoss" || class_name == "AddMetric"; }

void CheckOpNode(Json& entry) {
  if (IsAddedLossOrMetric(TextOf(entry, "class_name")) && !entry.contains("inbound_nodes")) return;
  if (const TensorFlowOp* op = TensorFlowOpOf(entry)) return CheckTensorFlowNode(*op, entry);
  const OpDef& op = OpOf(entry);
  Json options = Json::object();
  for (const auto& [option, value] : MemberOf(entry, "config").items()) {
    const bool is_policy = option == "dtype" && value.is_object();
    if (option == "name" || std::ranges::count(op.parameters, option, &Parameter::name) > 0) {
      options[option] = is_policy ? MemberOf(MemberOf(value, "config"), "name") : value;
      FromJson(options[option]);  // To check it.
    } else if (!value.is_null() && value != false && option != "dtype") {
      throw InvalidArgument("the op {} has no option {}", op.name, Quoted(option));
    }
  }
  entry["config"] = std::move(options);
}

Expr CallOpNode(const OpContext& context, const Json& entry, CallArguments operands) {
  if (const TensorFlowOp* op = TensorFlowOpOf(entry)) return CallTensorFlowOp(context, *op, operands.positional);
  const OpDef& op = OpOf(entry);
  const Json& options = MemberOf(entry, "config");
  CallArguments call{.keywords = std::move(operands.keywords)};
  if (TakesAnyKeyword(op)) GatherKeywords(op, call);
  // The operands fill the parameters that the options leave free.
  auto next = operands.positional.begin();
  const auto end = operands.positional.end();
  bool by_position = true;
  for (const Parameter& parameter : op.parameters) {
    if (parameter.variadic) {
      call.positional.insert(call.positional.end(), std::exchange(next, end), end);
      by_position = false;
    } else if (const bool is_option = options.contains(parameter.name); is_option || next != end) {
      Argument value = is_option ? FromJson(MemberOf(options, parameter.name)) : *next++;
      if (by_position) {
        call.positional.push_back(std::move(value));
      } else {
        call.keywords.emplace_back(parameter.name, std::move(value));
      }
    } else {
      by_position = false;
    }
  }
  if (next != end) throw InvalidArgument("the node has too many operands for {}", op.signature);
  // JSON has no tuples.
  if (op.meaning == Meaning::kSubscript && call.positional.size() == 2 && call.positional[1].is<Argument::List>()) {
    call.positional[1] = Argument::List{call.positional[1].children(), /*is_tuple=*/true};
  }
  return {context, CallOp(op, std::move(call), context.settings, context.resources)};
}

Json DescribeOpNode(const Source& call, FunctionRef<Json(const Symbol&)> tensor) {
  Json values = Json::array();
  for (const Argument& argument : call.arguments) values.push_back(ToJson(argument, tensor));
  if (call.op->meaning == Meaning::kSubscript) {
    const auto* list = call.arguments[1].get<Argument::List>();
    if (list != nullptr && !list->is_tuple) values[1] = Json::array({values[1]});
  }
  const OpClass* kind = ClassOf(*call.op);
  if (kind != nullptr && !CanExpress(*kind, values)) kind = nullptr;
  return DescribeCall(kind != nullptr ? *kind->op : *call.op, kind, std::move(values));
}

std::string ModuleOfOpClass(std::string_view class_name) {
  const OpClass* kind = FindOpClass(class_name);
  return kind != nullptr ? kind->module : "";
}

}  // namespace tensord::core
