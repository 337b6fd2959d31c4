#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/models/definition.h"
#include "core/models/layer.h"
#include "core/models/layers/categories.h"
#include "core/models/vocabulary.h"

namespace tensord::core {
namespace {

// Keras's IndexLookup, for one call of a layer that has a vocabulary.
class IndexLookup {
 public:
  explicit IndexLookup(const Layer& layer) : layer_(layer), vocabulary_(layer.kind().name, layer.config()) {
    const std::vector<Symbol>& constants =
        layer.definition().Constants([&] { return vocabulary_.MakeConstants(layer.tracing().context.resources); });
    table_ = layer.tracing().Tensor(constants[0]);
    weights_ = layer.tracing().Tensor(constants[1]);
    known_ = table_.dim(0).value() - (vocabulary_.has_mask() ? 1 : 0);
  }

  Expr Invert(const Expr& x) const {
    if (mode() != "int") throw InvalidArgument("'invert' needs the output_mode 'int'");
    const Expr ids = Cast(x, DType::kInt64);
    const int64_t last = table_.dim(0).value() - 1;
    return Op("take", {table_, Where(Op("less", {ids, 0}), last, Op("minimum", {ids, last}))});
  }

  Expr Apply(const Expr& x) const {
    const Expr keys = Cast(x, vocabulary_.dtype());
    const Expr places = Op("index_in", {keys, table_, vocabulary_.unknown_count() == 0});
    Expr ids = Where(Op("less", {places, 0}), IndicesOfUnknown(keys), places + vocabulary_.first_known());
    if (vocabulary_.has_mask()) ids = Where(Op("equal", {places, known_}), mode() == "int" ? 0 : -1, ids);
    return mode() == "int" ? ids : Weigh(EncodeCategories(layer_, ids, vocabulary_.Depth(known_), count_dtype()));
  }

  // What Apply gives for the tokens of `texts`, in a mode that counts them, but without laying them out.
  Expr Count(const Expr& texts, const Expr& split, const Expr& ngrams) const {
    // The last is the mask's, and so zero.
    Expr counts = Op("count_tokens", {texts, table_, split, ngrams});
    if (mode() == "multi_hot" || mode() == "binary") counts = Op("minimum", {counts, 1});
    return Weigh(Cast(FitLastAxis(counts, vocabulary_.Depth(known_)), count_dtype()));
  }

  // Cuts it off, or fills it up with zeros.
  static Expr FitLastAxis(const Expr& x, int64_t length) {
    const Argument head = Argument::Slice{{Argument(), Scalar(length), Argument()}};
    Expr cut = Op("get_item", {x, Argument(Argument::List{{Argument::Ellipsis(), head}, true})});
    if (cut.dim(-1) == length) return cut;
    std::vector<Expr> sizes = cut.Sizes();
    sizes.back() = cut.dim(-1).known() ? Expr(length - cut.dim(-1).value()) : length - cut.Size(-1);
    const Expr zeros = Op(*x.context(), "zeros", {sizes, x.dtype()});
    sizes.back() = length;
    return Reshape(Op("concatenate", {List({cut, zeros}), -1}), sizes);
  }

 private:
  std::string_view mode() const { return layer_.config().Text("output_mode"); }
  // Keras 3 gives integers here, whatever its symbolic outputs say.
  DType count_dtype() const { return layer_.dialect().is_keras_2 ? layer_.dtype() : DType::kInt64; }

  Expr IndicesOfUnknown(const Expr& keys) const {
    const Config& config = layer_.config();
    const int64_t count = vocabulary_.unknown_count();
    if (count <= 1) return vocabulary_.first_unknown();
    const bool hashes = IsString(keys.dtype()) || config.Text("oov_method") == "farmhash";
    const Expr salt = config.Has("salt") ? Expr(config.List("salt", 2)) : Expr();
    return (hashes ? Op("hash_bucket", {keys, count, salt}) : Op("mod", {keys, count})) + vocabulary_.first_unknown();
  }

  Expr Weigh(const Expr& counts) const {
    if (mode() != "tf_idf") return counts;
    const DType dtype = layer_.dtype() == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
    return Cast(counts, dtype) * Cast(weights_, dtype);
  }

  const Layer& layer_;
  Vocabulary vocabulary_;
  Expr table_;
  Expr weights_;
  int64_t known_ = 0;
};

Expr Lookup(Layer& layer, const Expr& x) {
  const IndexLookup lookup(layer);
  return layer.config().Flag("invert") ? lookup.Invert(x) : lookup.Apply(x);
}

Expr TextVectorization(Layer& layer, const Expr& inputs) {
  const Config& config = layer.config();
  const IndexLookup lookup(layer);
  Expr x = inputs;
  if (const std::string_view standard = config.Text("standardize"); !standard.empty()) {
    x = Op("standardize_text", {x, standard.starts_with("lower"), standard.ends_with("punctuation")});
  }
  const Expr split = config.Value("split");
  const Expr ngrams = config.Value("ngrams");
  if (split && x.rank() > 1) {
    if (Differ(x.dim(-1), 1)) {
      throw InvalidArgument("the input has shape {}, but must have one string for each sample", x.shape());
    }
    x = Op("squeeze", {x, -1});
  }

  const std::string_view mode = config.Text("output_mode");
  const Expr length = config.Value("output_sequence_length");
  if (length && mode != "int") throw InvalidArgument("'output_sequence_length' needs the output_mode 'int'");
  if (!split && !ngrams) {
    return length ? IndexLookup::FitLastAxis(lookup.Apply(x), config.Int("output_sequence_length")) : lookup.Apply(x);
  }
  if (mode != "int" && mode != "one_hot" && !config.Flag("sparse")) return lookup.Count(x, split, ngrams);
  return lookup.Apply(Op("tokenize", {x, split, ngrams, length}));
}

}  // namespace

void DefineLookupLayers(LayerTable& table) {
  const std::string common =
      "max_tokens:count=null output_mode=int|one_hot|multi_hot|count|tf_idf|binary pad_to_max_tokens=false "
      "sparse=false "
      "vocabulary=null idf_weights=null vocabulary_size:integer=null vocabulary_text:text=null ";
  const std::string lookup =
      common + "num_oov_indices=1 mask_token=null invert=false oov_method=floormod|farmhash salt:integer=null ";
  table.Define("StringLookup", lookup + "oov_token=[UNK] encoding:text=utf-8 vocabulary_dtype==string", Lookup)
      .KeepsInputDType();
  table.Define("IntegerLookup", lookup + "oov_token:any=-1 vocabulary_dtype==int64", Lookup).KeepsInputDType();
  table
      .Define(
          "TextVectorization",
          common +
              "standardize=lower_and_strip_punctuation|lower|strip_punctuation|null split=whitespace|character|null "
              "ngrams:count=null output_sequence_length:count=null ragged==false encoding:text=utf-8",
          TextVectorization)
      .KeepsInputDType();
}

}  // namespace tensord::core
