#include <thread>

#include "tests/client/matchers.h"
#include "tests/client/served.h"

namespace tensord {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<float> FloatsOf(const Tensor& x) { return x.Eval().ToVector<float>(); }

std::vector<ObjectKind> KindsOf(const std::vector<Object>& objects) {
  std::vector<ObjectKind> kinds;
  kinds.reserve(objects.size());
  for (const Object& object : objects) kinds.push_back(object.Inspect().kind);
  return kinds;
}

class Objects : public Served {
 protected:
  Object root_ = session_.CreateObject({}, "root");
};

TEST_F(Objects, AVariableIsATensorThatCanBeAssignedUpdatedAndFed) {
  root_.AddObject("dense").AddVariable("w", {.initializer = {1, 2}});
  const Object w = root_["dense"]["w"];
  EXPECT_THAT(FloatsOf(w * 2 + Sum(w)), ElementsAre(5, 7));
  session_.Assign(w, Array({2}, {3.0F, 4.0F}));
  session_.Eval(w, {}, {{w, w + 1}});
  EXPECT_THAT(FloatsOf(w), ElementsAre(4, 5));
  EXPECT_EQ(Sum(w).Item<float>({{w, Array({2}, {10.0F, 20.0F})}}), 30);
  EXPECT_EQ(root_.CountParams(), 2);
  EXPECT_THAT(session_.Describe().objects, ElementsAre("root"));
}

TEST_F(Objects, AnEdgeMayHaveAnyName) {
  float value = 0;
  for (const char* edge : {"a/b.c", "größe", "say \"hi\" it's", "back\\slash\n1", "0"}) {
    EXPECT_EQ(root_.AddVariable(edge, {.initializer = ++value}).Item<float>(), value) << edge;
    EXPECT_EQ(root_[edge].Item<float>(), value) << edge;
  }
}

TEST_F(Objects, ListsDictsAndSharedChildren) {
  const Tensor v = session_.CreateVariable(Ones({3}));
  const Object list = session_.CreateList({v});
  EXPECT_EQ(list.Append(root_).Inspect().kind, ObjectKind::kPlain);
  const Object dict = root_.Attach("dict", session_.CreateDict({{"z", list}, {"a", v}}));
  EXPECT_THAT(dict.Inspect().children, ElementsAre("z", "a"));
  EXPECT_THAT(FloatsOf(dict["z"][1]["dict"]["a"]), ElementsAre(1, 1, 1));
  EXPECT_THAT(KindsOf(ListObjects(root_)),
              ElementsAre(ObjectKind::kPlain, ObjectKind::kDict, ObjectKind::kList, ObjectKind::kVariable));
  EXPECT_EQ(root_.CountParams(), 3);

  const Object kept = session_.NameObject(dict, "kept");
  EXPECT_ERROR(root_.Attach("dict", v), ALREADY_EXISTS, "dict");
  EXPECT_EQ(root_.Attach("dict", v, IfTaken::kReplace).shape(), Shape{3});
  root_.Detach("dict");
  EXPECT_THAT(root_.Inspect().children, IsEmpty());
  EXPECT_EQ(session_.LookupObject("kept['z']").Inspect().length, 2);
  EXPECT_ERROR(root_.Attach("sum", v + 1), INVALID_ARGUMENT, "name");
}

TEST_F(Objects, AValueBringsItsShapeAndOnlyAnArrayItsDtype) {
  EXPECT_EQ(root_.AddVariable("a", {.initializer = 3}).Eval(), Array(3.0F));
  EXPECT_EQ(root_.AddVariable("b", {.initializer = std::vector{0.5, 1.5}}).Eval(), Array({2}, {0.5F, 1.5F}));
  EXPECT_EQ(root_.AddVariable("c", {.initializer = Array({1, 2}, {1, 2})}).Eval(), Array({1, 2}, {1, 2}));
  constexpr std::int64_t kLarge = (std::int64_t{1} << 60) + 1;
  const Object d = root_.AddVariable("d", {.dtype = DType::kInt64, .initializer = kLarge, .trainable = false});
  EXPECT_EQ(d.Eval(), Array(kLarge));
  EXPECT_FALSE(d.Describe().trainable);
  EXPECT_ERROR(root_.AddVariable("e", {.shape = {2}, .initializer = 0.5}), INVALID_ARGUMENT, "shape");
}

TEST_F(Objects, EachTypedInitializerIsKerassOfThatName) {
  namespace init = initializers;
  const std::vector<std::pair<Initializer, std::string>> cases{
      {init::Zeros(), "zeros"},
      {init::Ones(), "ones"},
      {init::Constant(-1e-7), "Constant(value=-0.0000001)"},
      {init::Identity(2), "Identity(2.0)"},
      {init::Orthogonal(2, 1), "Orthogonal(2.0, 1)"},
      {init::RandomNormal(1, 2, 3), "RandomNormal(1.0, 2.0, 3)"},
      {init::TruncatedNormal(1, 2, 3), "TruncatedNormal(1.0, 2.0, 3)"},
      {init::RandomUniform(1, 2, 3), "RandomUniform(1.0, 2.0, 3)"},
      {init::GlorotNormal(1), "GlorotNormal(1)"},
      {init::GlorotUniform(1), "GlorotUniform(1)"},
      {init::HeNormal(1), "HeNormal(1)"},
      {init::HeUniform(1), "HeUniform(1)"},
      {init::LecunNormal(1), "LecunNormal(1)"},
      {init::LecunUniform(1), "LecunUniform(1)"},
      {init::VarianceScaling(3, init::Fan::kOut, init::Distribution::kUntruncatedNormal, 1),
       "VarianceScaling(3.0, 'fan_out', 'untruncated_normal', 1)"}};
  const Object list = session_.CreateList();
  for (const auto& [typed, text] : cases) {
    EXPECT_EQ(list.AddVariable("", {.shape = {3, 4}, .initializer = typed}).Eval(),
              list.AddVariable("", {.shape = {3, 4}, .initializer = text}).Eval())
        << text;
  }
}

TEST_F(Objects, InitializersAndSlots) {
  const Object w = root_.AddVariable("w", {.shape = {2}, .initializer = initializers::Constant(7)});
  const Object optimizer = root_.AddObject("optimizer");
  optimizer.AddSlot(w, "m");
  const Object slot = optimizer.Slot(w, "m");
  session_.EvalAll({}, {}, {{w, w + 1}, {slot, slot + 1}});

  const std::vector<Object> gathered = GatherInitializers(root_);
  ASSERT_EQ(gathered.size(), 2);
  EXPECT_THAT(FloatsOf(gathered[1]), ElementsAre(1, 1));
  EXPECT_EQ(RunInitializers(gathered), 2);
  EXPECT_THAT(FloatsOf(w), ElementsAre(7, 7));
  EXPECT_THAT(FloatsOf(slot), ElementsAre(0, 0));
}

TEST_F(Objects, TemplatesCaptureOnTheirOwnThreadWhileInScope) {
  const Object outer = session_.CreateTemplate("outer");
  const Object inner = session_.CreateTemplate("outer/inner");
  {
    const CaptureDependencies capture_outer(outer);
    session_.AddVariable("outer/a");
    root_.AddVariable("edge", {.variable_name = "outer/b"});
    session_.AddVariable("elsewhere/c");
    std::thread([&] { session_.AddVariable("outer/other_thread"); }).join();
    client_.DefaultSession().AddVariable("outer/other_session");
    const CaptureDependencies capture_inner(inner);
    session_.AddVariable("outer/inner/d", {.initializer = 4});
  }
  session_.AddVariable("outer/late");
  EXPECT_THAT(outer.Inspect().children, ElementsAre("a", "b", "inner"));
  EXPECT_EQ(outer["inner"]["d"].Item<float>(), 4);
}

TEST_F(Objects, GetSessionGivesTheInnermostScopeOrDefault) {
  {
    const SessionScope outer(session_);
    {
      const SessionScope inner(client_.AttachSession("other"));
      EXPECT_EQ(client_.GetSession().name(), "other");
    }
    EXPECT_THAT(client_.GetSession().Describe().objects, ElementsAre("root"));
    std::thread([&] { EXPECT_EQ(client_.GetSession().name(), "default"); }).join();
  }
  EXPECT_EQ(client_.GetSession().name(), "default");
  EXPECT_EQ(root_.CountParams(), 0);
}

TEST_F(Objects, AClearMakesHandlesStale) {
  session_.Clear();
  session_.CreateObject({}, "root").AddVariable("w");
  EXPECT_ERROR(root_["w"].Eval(), FAILED_PRECONDITION, "stale");
  EXPECT_EQ(session_.AsObject("root").CountParams(), 1);
}

}  // namespace
}  // namespace tensord
