#include "core/models/network/tensorflow_table.h"

#include <array>
#include <sstream>
#include <string>

#include "core/models/network/tensorflow_formulas.h"

namespace tensord::core {
namespace {

// Ops with the same parameters. Fixed ones come last.
struct TensorFlowGroup {
  const char* names;   // Each with `=op` if ours has another name, or with `=` alone if we have none.
  const char* shared;  // The parameters that our op has too, in its order.
  const char* others = "";
  TensorFlowOp::Formula formula = nullptr;
};

constexpr auto kTensorFlowGroups = std::to_array<TensorFlowGroup>({
    {"abs=absolute acos=arccos acosh=arccosh asin=arcsin asinh=arcsinh atan=arctan atanh=arctanh ceil cos cosh erf "
     "erfinv exp expm1 floor identity=copy is_finite=isfinite is_inf=isinf is_nan=isnan log log1p log_sigmoid "
     "logical_not negative Neg=negative reciprocal relu relu6 rint=round round rsqrt selu sigmoid sign sin sinh "
     "softplus softsign sqrt square stop_gradient tan tanh elu",
     "x"},
    {"add __operators__.add=add AddV2=add atan2=arctan2 divide divide_no_nan DivNoNan=divide_no_nan equal "
     "floordiv=floor_divide floormod=mod greater greater_equal less less_equal logical_and logical_or logical_xor "
     "maximum minimum Mul=multiply multiply not_equal pow=power realdiv=divide Sub=subtract subtract "
     "truediv=true_divide",
     "x y"},
    {"__operators__.eq=equal __operators__.ne=not_equal", "self other"},
    {"scalar_mul=multiply", "scalar x"},
    {"bias_add=add", "value bias", "data_format==NHWC"},
    {"squared_difference=", "", "x y", tf::SquaredDifference},
    {"erfc=", "", "x", tf::Erfc},
    {"identity_n=", "", "inputs", tf::IdentityN},
    {"add_n=", "", "inputs", tf::AddN},
    {"clip_by_value=clip", "t clip_value_min clip_value_max"},
    {"cast", "x dtype:text"},
    {"convert_to_tensor=array", "value dtype:text=null"},
    {"where SelectV2=where", "condition x y"},
    {"compat.v1.where= Select=", "", "condition x y", tf::SelectRows},

    {"silu swish=silu", "features", "beta==1.0"},
    {"gelu", "features approximate=false"},
    {"leaky_relu", "features alpha=0.2"},
    {"softmax log_softmax", "logits axis=-1"},
    {"l2_normalize=", "", "x axis=null epsilon=1e-12", tf::L2Normalize},
    {"moments", "x axes keepdims=false"},

    {"reduce_all=all All=all reduce_any=any Any=any reduce_logsumexp=logsumexp reduce_max=max Max=max "
     "reduce_mean=mean Mean=mean reduce_min=min Min=min "
     "reduce_prod=prod Prod=prod reduce_std=std reduce_sum=sum Sum=sum reduce_variance=var",
     "input_tensor axis=null keepdims=false"},
    {"norm=", "", "tensor ord=euclidean|2|1 axis:integer=null keepdims=false", tf::Norm},
    {"argmax=", "", "input axis=0 output_type:text=int64", tf::ArgMax},
    {"argmin=", "", "input axis=0 output_type:text=int64", tf::ArgMin},
    {"cumsum cumprod", "x axis=0", "exclusive==false reverse==false"},
    {"top_k TopKV2=top_k", "input k=1 sorted=true", "index_type==int32"},
    {"sort", "values axis=-1", "direction==ASCENDING"},

    {"matmul BatchMatMul=matmul BatchMatMulV2=matmul", "a b",
     "transpose_a=false transpose_b=false adjoint_a=false adjoint_b=false", tf::MatMul},
    {"tensordot", "a b axes"},
    {"Einsum=", "", "inputs equation:text", tf::Einsum},
    {"matrix_transpose=", "", "a", tf::MatrixTranspose},
    {"band_part= MatrixBandPart=", "", "input num_lower:integer num_upper:integer", tf::BandPart},

    {"shape=", "", "input out_type:text=int32", tf::ShapeOf},
    {"size", "input", "out_type==int32"},
    {"reshape broadcast_to", "tensor shape:sizes"},
    {"expand_dims", "input axis"},
    {"squeeze", "input axis=null"},
    {"transpose", "a perm=null"},
    {"concat=concatenate ConcatV2=concatenate", "values axis"},
    {"stack Pack=stack", "values axis=0"},
    {"unstack Unpack=unstack", "value num=null axis=0"},
    {"split=", "", "value num_or_size_splits:sizes axis=0 num=null", tf::SplitUp},
    {"Split=", "", "axis value num_or_size_splits", tf::SplitUp},
    {"SplitV=", "", "value size_splits:sizes axis num_or_size_splits", tf::SplitUp},
    {"pad MirrorPad=pad PadV2=pad", "tensor paddings:sizes", "constant_values:any=0 mode:text=CONSTANT", tf::PadWith},
    {"tile", "input multiples:sizes"},
    {"repeat", "input repeats:sizes axis=null"},
    {"reverse=flip ReverseV2=flip", "tensor axis"},
    {"roll", "input shift axis"},

    {"__operators__.getitem=get_item", "tensor slice_spec:sizes=null", "", tf::Subscripted},
    {"strided_slice=", "",
     "input begin:sizes end:sizes strides:sizes=null begin_mask=0 end_mask=0 ellipsis_mask=0 new_axis_mask=0 "
     "shrink_axis_mask=0",
     tf::StridedSlice},
    {"slice=", "", "input begin:sizes size:sizes", tf::Block},
    {"gather= GatherV2=", "", "params indices axis=null batch_dims=0 validate_indices=null", tf::GatherAlong},
    {"gather_nd=", "", "params indices batch_dims==0", tf::GatherNd},
    {"one_hot=", "", "indices depth:sizes on_value=null off_value=null axis=-1 dtype:text=null", tf::OneHot},

    {"zeros_like ones_like", "input dtype:text=null", "optimize==true"},
    {"zeros ones", "shape:sizes dtype:text=float32"},
    {"fill=full", "dims:sizes value"},
    {"range=arange", "start:sizes limit:sizes=null delta:sizes=1 dtype:text=null"},

    {"image.resize=", "", "images size:sizes method:text=bilinear antialias=false preserve_aspect_ratio==false",
     tf::ResizeImages},
    {"compat.v1.image.resize=", "",
     "images size:sizes method=bilinear|nearest|0|1 align_corners=false preserve_aspect_ratio==false",
     tf::ResizeAsVersion1},
    {"ResizeBilinear= compat.v1.image.resize_bilinear=", "",
     "images size:sizes align_corners=false half_pixel_centers=false method:text=bilinear", tf::ResizeAsVersion1},
    {"ResizeNearestNeighbor= compat.v1.image.resize_nearest_neighbor=", "",
     "images size:sizes align_corners=false half_pixel_centers=false method:text=nearest", tf::ResizeAsVersion1},
    {"image.rgb_to_grayscale=", "", "images", tf::Grayscale},
    {"depth_to_space=", "", "input block_size:count data_format==NHWC", tf::DepthToSpace},
    {"space_to_depth=", "", "input block_size:count data_format==NHWC", tf::SpaceToDepth},
});

}  // namespace

const std::vector<TensorFlowOp>& AllTensorFlowOps() {
  static const std::vector<TensorFlowOp> ops = [] {
    std::vector<TensorFlowOp> all;
    for (const TensorFlowGroup& group : kTensorFlowGroups) {
      const Options parameters = std::string(group.shared) + ' ' + group.others;
      const size_t shared = Options(group.shared).all().size();
      std::istringstream words(group.names);
      for (std::string word; words >> word;) {
        all.push_back(
            {word.substr(0, word.find('=')), parameters, word.substr(word.find('=') + 1), shared, group.formula});
      }
    }
    return all;
  }();
  return ops;
}

}  // namespace tensord::core
