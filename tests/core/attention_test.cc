// Attention in tiles, against the same formulas in float64, which are computed as they are written.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <regex>

#include "tests/core/each_build.h"

namespace tensord::core {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

struct Sizes {
  int64_t batch;
  int64_t queries;
  int64_t keys;
  int64_t heads;
  int64_t key_heads;
  int64_t depth;
  int64_t value_depth;
};

constexpr Sizes kUsual{2, 101, 300, 4, 4, 8, 5};
constexpr Sizes kGrouped{2, 50, 270, 6, 2, 8, 8};

std::string Attended(const std::string& shares) { return fmt::format("einsum('bhts,bshd->bthd', {}, v)", shares); }

const std::string kScores = "einsum('bthd,bshd->bhts', q, k)";

class Attention : public EachBuild {
 protected:
  // Each float also has a twin in float64, whose name ends in 64.
  void SetFloats(const std::string& name, const Ints& sizes) {
    bench_.Set(name, bench_.Random(random_, DType::kFloat32, sizes, -1, 1));
    bench_.Set(name + "64", bench_.Eval(fmt::format("cast({}, 'float64')", name)));
  }

  void Prepare(const Sizes& sizes) {
    const auto [batch, queries, keys, heads, key_heads, depth, value_depth] = sizes;
    SetFloats("q", {batch, queries, heads, depth});
    SetFloats("k", {batch, keys, key_heads, depth});
    SetFloats("v", {batch, keys, key_heads, value_depth});
    SetFloats("b", {heads, queries, keys});
    SetFloats("u", {batch, queries, heads, value_depth});
    // The first query sees nothing.
    bench_.Set("m", bench_.Random(random_, DType::kFloat32, {batch, 1, queries, keys}));
    bench_.Set("m", bench_.Eval(fmt::format("(m > 0) & (arange({})[:, None] > 0)", queries)));
    bench_.Set("padding",
               bench_.Eval(fmt::format("cast(arange({}) < arange({})[:, None] * 99 + 40, 'int32')", keys, batch)));
    bench_.Set("s", bench_.Eval(fmt::format("arange({})", keys)));
    bench_.Set("t", bench_.Eval(fmt::format("arange({})[:, None]", queries)));
  }

  std::vector<std::string> Steps(const std::string& text) {
    std::vector<std::string> steps;
    for (const Explanation::Step& step : bench_.Explain(text).steps) steps.push_back(step.work);
    return steps;
  }

  void ExpectAsInDoubles(const std::string& text, double tolerance = 2e-5) {
    const std::vector<AnyTensor> found = bench_.EvalAll(text);
    const std::vector<AnyTensor> wanted =
        bench_.EvalAll(std::regex_replace(text, std::regex(R"(\b[qkvbu]\b)"), "$&64"));
    for (size_t i = 0; i < wanted.size(); ++i) {
      const std::vector<double> ours = ToDoubles(std::get<Tensor>(found[i]));
      const std::vector<double> exact = ToDoubles(std::get<Tensor>(wanted[i]));
      ASSERT_EQ(std::get<Tensor>(found[i]).sizes(), std::get<Tensor>(wanted[i]).sizes()) << text;
      for (size_t j = 0; j < exact.size(); ++j) {
        if (std::isnan(exact[j]) && std::isnan(ours[j])) continue;
        ASSERT_NEAR(ours[j], exact[j], tolerance * (1 + std::abs(exact[j])))
            << text << ", result " << i << ", at " << j;
      }
    }
  }

  static std::string GradientsOf(const std::string& text, const std::string& xs = "q, k, v") {
    return fmt::format("gradients(sum(reshape({}, shape(u)) * u), [{}])", text, xs);
  }

  void ExpectFused(const std::string& text) {
    for (const std::string& asked : {text, GradientsOf(text)}) {
      EXPECT_THAT(Steps(asked), Not(Contains(HasSubstr("softmax")))) << asked;
      ExpectAsInDoubles(asked);
    }
  }

  int64_t MostBytesWritten(const std::string& text) {
    return std::ranges::max(bench_.Explain(text).steps, {}, &Explanation::Step::bytes_written).bytes_written;
  }
};

TEST_P(Attention, ServesTheOpWithEachOfItsOptions) {
  for (const Sizes& sizes : {kUsual, kGrouped}) {
    Prepare(sizes);
    for (const char* options : {"", "is_causal=True", "mask=m", "bias=b, scale=-0.7", "mask=m, is_causal=True, bias=b",
                                "attn_logits_soft_cap=0.5, mask=padding[:, None, None]"}) {
      ExpectFused(fmt::format("dot_product_attention(q, k, v, {})", options));
    }
  }
}

TEST_P(Attention, ServesAnySizes) {
  for (const Sizes& sizes :
       {Sizes{1, 1, 257, 1, 1, 2, 2}, Sizes{1, 4, 140, 2, 2, 2, 1}, Sizes{3, 1, 130, 9, 3, 64, 64},
        Sizes{1, 193, 513, 1, 1, 17, 33}, Sizes{1, 260, 129, 3, 1, 3, 16}, Sizes{2, 3, 2, 2, 2, 4, 4}}) {
    Prepare(sizes);
    for (const char* options : {"", "is_causal=True", "mask=m"}) {
      const std::string text = fmt::format("dot_product_attention(q, k, v, {})", options);
      EXPECT_THAT(Steps(text), Contains("attention"));
      ExpectAsInDoubles(text);
      ExpectAsInDoubles(GradientsOf(text));
    }
  }
}

TEST_P(Attention, IsFoundWhereCodeSpellsItOut) {
  Prepare(kUsual);
  for (const std::string& text : {
           Attended("softmax(" + kScores + ")"),
           Attended("softmax(einsum('bshd,bthd->bhts', k, q * 0.3))"),
           Attended("softmax(b + 2 * " + kScores + " / 7)"),
           Attended("softmax(" + kScores + " - 1e9 * cast(s > t, 'float32'))"),
           Attended("where(m, softmax(where(m, tanh(" + kScores + " / 3) * 3, -1e9)), 0)"),
           Attended("where(m, softmax(where(m, " + kScores + ", log(0.0))), 0)"),
           Attended("softmax(where(s > t + 150, -1e9, " + kScores + "))"),
           Attended("softmax(where((t + 20 < s) & (s <= t + 90), " + kScores + ", -2))"),
           "einsum('bshd,bhts->bthd', v, softmax(" + kScores + "))",
       }) {
    ExpectFused(text);
  }
}

TEST_P(Attention, ReadsGroupedHeadsWhereTheyLie) {
  Prepare(kGrouped);
  for (const char* text :
       {"dot_product_attention(q, repeat(k, 3, 2), repeat(v, 3, 2), is_causal=True)",
        "einsum('bhts,bshd->bthd', softmax(einsum('bthd,bshd->bhts', q, repeat(k, 3, 2))), repeat(v, 3, 2))",
        "einsum('bjgts,bsjd->btjgd', softmax(where(m[:, None], einsum('btjgd,bsjd->bjgts', reshape(q, (2, 50, 2, 3, "
        "8)), "
        "k), -1e9)), v)"}) {
    ExpectFused(text);
    EXPECT_LT(MostBytesWritten(text), bench_.Eval("k").bytes()) << text;
  }
  ExpectFused("dot_product_attention(q, tile(k, (1, 1, 3, 1)), repeat(v, 3, 2))");
}

TEST_P(Attention, WritesOutNoCausalMask) {
  Prepare({2, 300, 300, 1, 1, 2, 2});
  for (const char* mask :
       {"s <= t", "cumsum(ones((1, 300, 300), 'int32'), -2) >= cumsum(ones((1, 300, 300), 'int32'), -1)",
        "cast(minimum(padding[:, None], cast(s <= t, 'int32'))[:, None], 'bool')",
        "minimum(padding[:, None], cast(t >= s, 'int32'))[:, None] > cast(0.5, 'int32')"}) {
    const std::string text = fmt::format("dot_product_attention(q, k, v, mask={})", mask);
    ExpectFused(text);
    EXPECT_LT(MostBytesWritten(text), 300 * 300) << text;
  }
  bench_.Set("padding", bench_.Eval("padding - 1"));
  ExpectFused(
      "dot_product_attention(q, k, v, mask=cast(minimum(padding[:, None], cast(s <= t, 'int32'))[:, None], 'bool'))");
}

TEST_P(Attention, TakesKeysAndValuesOf16Bits) {
  Prepare(kGrouped);
  for (const char* dtype : {"bfloat16", "float16"}) {
    for (const char* name : {"q", "k", "v", "u"}) {
      bench_.Set(name, bench_.Eval(fmt::format("cast({}64, '{}')", name, dtype)));
    }
    const std::string text = "dot_product_attention(q, repeat(k, 3, 2), repeat(v, 3, 2), is_causal=True)";
    EXPECT_LT(MostBytesWritten(text), 2 * bench_.Eval("k").bytes());
    ExpectAsInDoubles(text, 0.01);
    ExpectAsInDoubles(GradientsOf(text), 0.03);
  }
}

TEST_P(Attention, GivesGradientsForWhatItWouldSkip) {
  Prepare(kUsual);
  ExpectAsInDoubles(GradientsOf("dot_product_attention(q, k, v, bias=b, mask=m)", "q, b"));
  ExpectAsInDoubles(GradientsOf("dot_product_attention(q, k, v, scale=b[0, 0, 0])", "b"), 2e-4);
  ExpectAsInDoubles(GradientsOf(Attended("stop_gradient(softmax(" + kScores + "))")));
  ExpectAsInDoubles(GradientsOf("dot_product_attention(q, k, k[..., :5])", "k"));
}

TEST_P(Attention, KeepsToCustomAndStoppedGradients) {
  Prepare({2, 5, 140, 1, 1, 8, 4});
  const std::string clipped = "custom_gradient(lambda x: (x, lambda dy: clip(dy, -0.01, 0.01)))";
  ExpectAsInDoubles("gradients(softmax(q[:, :, 0] @ " + clipped +
                    "(broadcast_to(transpose(k[0, :, 0]), (2, 8, 140)))) @ "
                    "broadcast_to(v[0, :, 0], (2, 140, 4)), [k])");
  for (const std::string& logits :
       {kScores + " * stop_gradient(broadcast_to(b[0, 0, 0], (2, 1, 5, 140)))", kScores + " - " + clipped + "(b)"}) {
    const std::string first = GradientsOf(Attended(fmt::format("softmax({})", logits)), "q");
    ExpectAsInDoubles(fmt::format("gradients(square({}[0]), [b])", first));
  }
}

TEST_P(Attention, LeavesAloneWhatOnlyLooksLikeIt) {
  for (const auto& [name, sizes] : {std::pair("q", Ints{4, 3, 2}), {"k", {4, 2, 5}}, {"v", {3, 5, 2}}, {"b", {5, 5}}}) {
    SetFloats(name, sizes);
  }
  ExpectAsInDoubles("reshape(softmax(q @ k), (3, 4, 5)) @ v");
  std::string shares = "softmax(b @ b)";
  for (int i = 0; i < 33; ++i) {
    if (i == 17) shares = fmt::format("cast(cast({}, 'float16'), 'float32')", shares);
    shares = fmt::format("transpose({})", shares);
  }
  ExpectAsInDoubles(shares + " @ b", 1e-3);
}

TEST_P(Attention, HasSecondDerivatives) {
  Prepare(kGrouped);
  const std::string first =
      GradientsOf("dot_product_attention(q, k, v, mask=m, is_causal=True, attn_logits_soft_cap=2)");
  ExpectAsInDoubles(fmt::format("gradients(sum(square({0}[0])) + sum(square({0}[1])), [q, k, v])", first), 2e-4);
}

TEST_P(Attention, PassesOnWhatIsNotFinite) {
  Prepare(kUsual);
  for (const char* bias : {"where(s < 280, log(0.0), b)", "where(s + t < 320, log(0.0), b)",
                           "where(s == 5 * t, log(-1.0), b)", "where(s == 5 * t, -log(0.0), b)"}) {
    ExpectAsInDoubles(fmt::format("dot_product_attention(q, k, v, bias={})", bias));
  }
}

TEST_P(Attention, HasTheSameBitsOnAnyThreadsAndInAnyBatch) {
  Prepare(kUsual);
  Workbench alone({.threads = 1, .kernels = std::string(GetParam())});
  for (const char* name : {"q", "k", "v", "m"}) alone.Set(name, bench_.Eval(fmt::format("{}[1:]", name)));
  EXPECT_EQ(alone.Doubles("dot_product_attention(q, k, v, mask=m)"),
            bench_.Doubles("dot_product_attention(q, k, v, mask=m)[1:]"));
}

TENSORD_FOR_EACH_BUILD(Attention);

TEST(LongAttention, AndItsGradientRunInLinearMemory) {
  // The shares alone would take 128 MiB.
  Workbench bench({}, 16 << 20);
  std::mt19937 random(1);
  for (const char* name : {"q", "k", "v"}) bench.Set(name, bench.Random(random, DType::kFloat32, {1, 4096, 2, 4}));
  const std::string attended = "dot_product_attention(q, k, v, is_causal=True)";
  EXPECT_EQ(bench.Doubles(attended + "[0, 0]"), bench.Doubles("v[0, 0]"));
  // Each query's shares add up to one.
  EXPECT_NEAR(bench.Doubles("sum(gradients(sum(" + attended + "), [v])[0])")[0], 4096 * 2 * 4, 1);
}

}  // namespace
}  // namespace tensord::core
