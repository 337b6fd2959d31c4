// ObjectService, and objects in the expressions of other calls.

#include <fmt/core.h>

#include <map>
#include <random>
#include <set>

#include <cmath>

#include "tests/end_to_end/object_api.h"

namespace tensord::testing {
namespace {

using grpc::ALREADY_EXISTS;
using grpc::INVALID_ARGUMENT;
using grpc::NOT_FOUND;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::SizeIs;

class Objects : public ObjectServerTest {
 protected:
  std::vector<std::string> Children(const std::string& object) const {
    const auto described = objects_.describe_object("object: '" + object + "'");
    return {described.children().begin(), described.children().end()};
  }
};

TEST_F(Objects, AVariableWithNoNameWorksWhereverOneWithANameDoes) {
  objects_.Variable("m/dense/kernel", "initial { expression: '[1, 2]' }");
  const std::string kernel = R"('m["dense"]["kernel"]')";
  api_.assign("name: " + kernel + " expression: '[3, 4]'");
  api_.eval("updates { key: " + kernel + " value: " + kernel + " ' * 2' }");
  api_.create_function("name: 'step' updates { key: " + kernel + " value: " + kernel + " ' + 1' }");
  api_.call("function: 'step'");
  EXPECT_THAT(api_.eval("outputs: 'x' feeds { key: 'x' value { variable: " + kernel + " } }").values(0).values(),
              ElementsAre(7, 9));
  EXPECT_THAT(api_.eval("nodes { op: 'get_item' args { expression: 'm' } args { string_value: 'dense' } }"
                        "nodes { op: 'get_item' args { node: 0 } args { string_value: 'kernel' } }")
                  .values(0)
                  .values(),
              ElementsAre(7, 9));
  EXPECT_THAT(api_.eval.Try("updates { key: " + kernel + R"( value: '[0, 0]' }
                             updates { key: "m['dense']['kernel']" value: '[1, 1]' })"),
              FailsWith(INVALID_ARGUMENT, {"same variable"}));
  EXPECT_THAT(api_.describe_session().objects(), ElementsAre("m"));
}

TEST_F(Objects, AnObjectIsNoTensor) {
  objects_.Variable("m/kernel");
  for (const std::string use : {"m", "m + 1", "relu(m)", "m * m['kernel']", "stack([m, m])", "[m, m['kernel']]"}) {
    EXPECT_THAT(api_.eval.Try("outputs: \"" + use + '"'), FailsWith(INVALID_ARGUMENT, {"an object"})) << use;
  }
  EXPECT_THAT(api_.assign.Try("name: 'm' expression: '1'"), FailsWith(INVALID_ARGUMENT, {"subscript"}));
  EXPECT_THAT(api_.eval.Try("outputs: \"m['kernal']\""), FailsWith(NOT_FOUND, {"did you mean 'kernel'"}));
  EXPECT_THAT(api_.eval.Try("outputs: 'm[1:2]'"), FailsWith(INVALID_ARGUMENT, {"subscript"}));
}

TEST_F(Objects, EachKindOrdersItsEdges) {
  api_.Variable("w", "1.0");
  const std::string children = " children { name: 'b' child: 'w' } children { name: 'a' child: 'w' }";
  objects_.create_object("name: 'plain'" + children);
  objects_.create_object("name: 'dict' kind: OBJECT_KIND_DICT" + children);
  objects_.create_object("name: 'root' kind: OBJECT_KIND_CHECKPOINT" + children);
  for (const std::string parent : {"plain", "dict", "root"}) {
    objects_.attach("parent: '" + parent + "' name: 'A' child: 'w'");
    objects_.attach("parent: '" + parent + "' name: 'b' child: 'plain' replace: true");
  }
  EXPECT_THAT(Children("plain"), ElementsAre("b", "a", "A"));
  EXPECT_THAT(Children("dict"), ElementsAre("b", "a", "A"));
  EXPECT_THAT(Children("root"), ElementsAre("a", "b", "A"));
}

TEST_F(Objects, AListHasPositionsAndGaps) {
  objects_.create_object("name: 'items' kind: OBJECT_KIND_LIST");
  objects_.add_variable("parent: 'items' name: '9' initial { expression: '9' }");
  EXPECT_EQ(objects_.add_variable("parent: 'items' initial { expression: '10' }").variable().expression(), "items[10]");
  objects_.add_variable("parent: 'items' name: '2' initial { expression: '2' }");
  EXPECT_THAT(Children("items"), ElementsAre("2", "9", "10"));
  EXPECT_THAT(api_.Floats("items[-1] + items[2]"), ElementsAre(12));
  EXPECT_THAT(api_.eval.Try("outputs: 'items[3]'"), FailsWith(NOT_FOUND));
  EXPECT_THAT(api_.eval.Try("outputs: 'items[11]'"), FailsWith(INVALID_ARGUMENT, {"list of 11"}));
  EXPECT_THAT(objects_.add_variable.Try("parent: 'items' name: '07'"), FailsWith(INVALID_ARGUMENT, {"position"}));
}

TEST_F(Objects, AnyNameCanBeSpelled) {
  objects_.Object("m");
  const auto added = objects_.add_variable(R"(parent: 'm' name: 'a\\b"c\'\n\303\251' initial { expression: '5' })");
  EXPECT_THAT(api_.Floats(added.variable().expression()), ElementsAre(5));
}

TEST_F(Objects, ListsBreadthFirstWithSlotsLastAndCountsSharedVariablesOnce) {
  objects_.Variable("m/a/w", "shape: [2, 3]");
  objects_.Object("m/opt");
  objects_.attach(R"(parent: 'm' name: 'again' child: 'm["a"]["w"]')");
  objects_.attach(R"(parent: 'm["a"]' name: 'up' child: 'm')");
  objects_.add_slot(R"(optimizer: 'm["opt"]' variable: 'm["again"]' name: 'v')");
  api_.Variable("outside", "ones(4)");
  objects_.add_slot(R"(optimizer: 'm["opt"]' variable: 'outside' name: 'v')");
  const std::string slot = R"(m["opt"][m["again"], "v"])";
  EXPECT_THAT(objects_.Listed("m"), ElementsAre("m", R"(m["a"])", R"(m["opt"])", R"(m["again"])", slot));
  EXPECT_THAT(api_.Floats(slot), ElementsAre(0, 0, 0, 0, 0, 0));
  EXPECT_EQ(api_.count_params("x: 'm'").count(), 12);
  EXPECT_EQ(api_.count_params("x: '[m, outside]'").count(), 16);

  api_.release("names: 'outside'");
  EXPECT_EQ(VariableCount(), 2) << "a slot goes with its variable";
}

TEST_F(Objects, AddVariableFollowsTensorFlow) {
  objects_.Variable("m/glorot", "shape: [20, 30]");
  EXPECT_THAT(api_.Floats("max(abs(m['glorot'])) / sqrt(6 / 50)"), ElementsAre(::testing::DoubleNear(0.95, 0.05)));
  objects_.Variable("m/count", "shape: 2 dtype: 'int32'");
  EXPECT_THAT(api_.Value("m['count']").int_values(), ElementsAre(0, 0));
  objects_.Variable("m/half", "shape: 2 initial { initializer: 'Constant(0.5)' }");
  EXPECT_THAT(api_.Floats("m['half']"), ElementsAre(0.5, 0.5));
  EXPECT_THAT(objects_.Variable("m/given", "trainable: false initial { value { dtype: 'int64' int_values: 7 } }")
                  .variable()
                  .variable(),
              IsProto("name: 'given' dtype: 'int64' kind: TENSOR_KIND_VARIABLE"));

  const auto add = [&](const std::string& fields) { return objects_.add_variable.Try("parent: 'm' " + fields); };
  EXPECT_THAT(add("name: 'half'"), FailsWith(ALREADY_EXISTS, {"'half'"}));
  EXPECT_THAT(add("name: 'x' shape: 1 initial { expression: '[1]' }"), FailsWith(INVALID_ARGUMENT, {"shape"}));
  EXPECT_THAT(add("name: 'x' initial { initializer: 'HeNormul' }"), FailsWith(INVALID_ARGUMENT, {"HeNormal"}));
  EXPECT_THAT(add("name: 'x' shape: -1"), FailsWith(INVALID_ARGUMENT));
  EXPECT_THAT(add("name: 'x' shape: [1000000, 1000000]"), FailsWith(grpc::RESOURCE_EXHAUSTED));
  EXPECT_THAT(add(""), FailsWith(INVALID_ARGUMENT, {"cannot name a child"}));
  EXPECT_THAT(objects_.add_variable.Try("name: 'x'"), FailsWith(INVALID_ARGUMENT, {"nothing would keep"}));
  EXPECT_EQ(VariableCount(), 4);
}

TEST_F(Objects, ABareNumberOrListIsAGivenValue) {
  objects_.Variable("m/pair", "initial { initializer: '[1, -inf]' }");
  EXPECT_THAT(api_.Floats("m['pair']"), ElementsAre(1, -HUGE_VAL));
  for (const std::string text : {"0.5", "[1, 2]"}) {
    EXPECT_THAT(objects_.add_variable.Try("parent: 'm' name: 'x' shape: 2 initial { initializer: '" + text + "' }"),
                FailsWith(INVALID_ARGUMENT, {"shape", "Constant"}));
  }
  objects_.add_slot(R"(optimizer: 'm' variable: 'm["pair"]' name: 's' initial { initializer: '0.5' } keep_as: 's')");
  EXPECT_THAT(api_.Floats("s"), ElementsAre(0.5, 0.5));
}

TEST_F(Objects, InitializersRunAgain) {
  objects_.Variable("m/seeded", "shape: 3 initial { initializer: 'HeNormal(seed=1)' }");
  objects_.Variable("m/given", "initial { expression: '[1, 2]' }");
  api_.Variable("plain", "5.0");
  objects_.attach("parent: 'm' name: 'plain' child: 'plain'");
  const std::vector<double> seeded = api_.Floats("m['seeded']");
  api_.eval(R"(updates { key: 'm["seeded"]' value: '[0, 0, 0]' } updates { key: 'm["given"]' value: '[0, 0]' })");

  const auto gathered = objects_.gather_initializers("root: 'm'");
  ASSERT_THAT(gathered.variables(), SizeIs(2));
  EXPECT_EQ(gathered.variables(0).initializer(), "HeNormal(seed=1)");
  EXPECT_THAT(api_.Floats("m['seeded']"), Each(0));
  EXPECT_EQ(objects_.run_initializers(R"(objects: ['m', 'm["given"]'])").initialized_count(), 2);
  EXPECT_EQ(api_.Floats("m['seeded']"), seeded);
  EXPECT_THAT(api_.Floats("m['given']"), ElementsAre(1, 2));
  EXPECT_THAT(objects_.run_initializers.Try("objects: 'plain'"), FailsWith(grpc::FAILED_PRECONDITION, {"'plain'"}));
}

TEST_F(Objects, TemplatesCaptureVariables) {
  objects_.create_object("name: 'outer' kind: OBJECT_KIND_TEMPLATE");
  objects_.create_object("name: 'inner' kind: OBJECT_KIND_TEMPLATE scope_name: 'outer/block'");
  const auto add = [&](const std::string& name, const std::string& value) {
    return objects_.add_variable("templates: ['outer', 'inner'] name: '" + name + "' initial { expression: '" + value +
                                 "' }");
  };
  EXPECT_EQ(add("outer/block/w", "1").variable().expression(), R"(inner["w"])");
  add("outer/block/w", "2");
  add("outer/blocked/b", "3");
  EXPECT_THAT(Children("outer"), ElementsAre("block", "blocked/b"));
  EXPECT_THAT(api_.Floats("outer['block']['w']"), ElementsAre(2));
  EXPECT_EQ(VariableCount(), 2);
  objects_.add_variable("templates: 'outer' name: 'elsewhere/v' keep_as: 'v'");
  EXPECT_THAT(Children("outer"), SizeIs(2));
  EXPECT_THAT(objects_.add_variable.Try("templates: 'v' name: 'a'"), FailsWith(INVALID_ARGUMENT, {"template 0"}));
}

TEST_F(Objects, RefusesWhatCannotBeAChildOrAParent) {
  objects_.Object("m");
  api_.Variable("w", "1.0");
  api_.create_variable("name: 's' value { shape: 2 sparse: true }");
  objects_.create_frozen_saver("root: 'm' name: 'saver'");
  const auto attach = [&](const std::string& parent, const std::string& child) {
    return objects_.attach.Try("parent: '" + parent + "' name: 'x' child: '" + child + "'");
  };
  EXPECT_THAT(attach("m", "w + 1"), FailsWith(INVALID_ARGUMENT, {"child", "create a variable"}));
  EXPECT_THAT(attach("m", "s"), FailsWith(INVALID_ARGUMENT, {"sparse"}));
  EXPECT_THAT(attach("m", "saver"), FailsWith(INVALID_ARGUMENT, {"frozen saver"}));
  EXPECT_THAT(attach("saver", "w"), FailsWith(INVALID_ARGUMENT, {"frozen saver"}));
  EXPECT_THAT(attach("w", "m"), FailsWith(INVALID_ARGUMENT, {"a variable"}));
  EXPECT_THAT(attach("", "w"), FailsWith(INVALID_ARGUMENT, {"parent is empty"}));
  EXPECT_THAT(attach("nobody", "w"), FailsWith(NOT_FOUND, {"'nobody'"}));
  EXPECT_THAT(objects_.detach.Try("parent: 'm' name: 'x'"), FailsWith(NOT_FOUND));
  EXPECT_THAT(objects_.add_slot.Try("optimizer: 'm' variable: 'm' name: 'v'"), FailsWith(INVALID_ARGUMENT));
  EXPECT_THAT(objects_.create_object.Try("name: 'w'"), FailsWith(ALREADY_EXISTS));
  EXPECT_THAT(objects_.create_object.Try("kind: OBJECT_KIND_LOAD_STATUS"), FailsWith(INVALID_ARGUMENT));
  EXPECT_THAT(objects_.list_objects.Try("root: 'm' page_token: 'x'"), FailsWith(INVALID_ARGUMENT, {"page token"}));
}

TEST_F(Objects, ANameOrAGraphKeepsAVariableThatHasLostItsEdge) {
  objects_.Variable("m/a", "initial { expression: '1' }");
  objects_.Variable("m/b", "initial { expression: '2' }");
  objects_.name_object(R"(object: 'm["a"]' name: 'a')");
  api_.define(R"(name: 'twice' expression: 'm["b"] * 2')");
  api_.release("names: 'm'");
  api_.assign("name: 'a' expression: '0'");
  objects_.run_initializers("objects: 'a'");
  EXPECT_THAT(api_.Floats("a + twice"), ElementsAre(5));
}

// Thousands of writes, which need not each wait for the disk.
class ManyObjects : public ObjectServerTest {
 protected:
  ManyObjects() : ObjectServerTest({"--store=memory"}) {}
};

// Each object has one variable, so the session's count of them shows exactly which objects live.
TEST_F(ManyObjects, ExactlyWhatANameLeadsToLives) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a failure should repeat.
  std::map<std::string, int> names;
  std::map<int, std::map<std::string, int>> edges;
  const auto reachable = [&] {
    std::vector<std::pair<int, std::string>> found;
    std::set<int> seen;
    const auto reach = [&](int object, const std::string& expression) {
      if (seen.insert(object).second) found.emplace_back(object, expression);
    };
    for (const auto& [name, object] : names) reach(object, name);
    for (size_t next = 0; next < found.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows meanwhile.
      const auto [object, expression] = found[next];
      for (const auto& [name, child] : edges[object]) reach(child, fmt::format("{}[\"{}\"]", expression, name));
    }
    return found;
  };
  for (int step = 0; step < 1500; ++step) {
    const auto alive = reachable();
    ASSERT_EQ(VariableCount(), std::ssize(alive)) << "before step " << step;
    const auto choice = random() % 10;
    if (names.size() < 3) {
      const std::string name = "o" + std::to_string(step);
      objects_.Variable(name + "/value", "dtype: 'int32'");
      names[name] = step;
    } else if (choice < 3) {
      const auto name = std::next(names.begin(), static_cast<int>(random() % names.size()));
      api_.release("names: '" + name->first + "'");
      names.erase(name);
    } else {
      const auto& [parent, parent_expression] = alive[random() % alive.size()];
      const auto& [child, child_expression] = alive[random() % alive.size()];
      const std::string edge(1, static_cast<char>('a' + random() % 3));
      const std::string request = fmt::format("parent: '{}' name: '{}'", parent_expression, edge);
      if (choice == 3 && edges[parent].erase(edge) > 0) {
        objects_.detach(request);
      } else {
        objects_.attach(fmt::format("{} replace: true child: '{}'", request, child_expression));
        edges[parent][edge] = child;
      }
    }
  }
}

TEST_F(ManyObjects, AWideObjectIsListedInPagesAndALongRingIsDropped) {
  constexpr int kLinks = 3000;
  api_.Variable("w", "1.0");
  auto wide = Parse<v1::CreateObjectRequest>("name: 'wide'");
  for (int i = 0; i < kLinks; ++i) {
    v1::CreateObjectRequest::Edge& child = *wide.add_children();
    child.set_name(std::string(1000, 'x') + std::to_string(i));
    child.set_child("w");
  }
  objects_.create_object(wide);
  auto request = Parse<v1::DescribeObjectRequest>("object: 'wide'");
  int pages = 0;
  int seen = 0;
  do {
    const auto page = objects_.describe_object(request);
    for (const std::string& name : page.children()) ASSERT_EQ(name, wide.children(seen++).name());
    request.set_page_token(page.next_page_token());
    ++pages;
  } while (!request.page_token().empty());
  EXPECT_EQ(seen, kLinks);
  EXPECT_EQ(pages, 3);

  objects_.Variable("o0/value");
  for (int i = 1; i <= kLinks; ++i) {
    const std::string last = "'o" + std::to_string(i - 1) + "'";
    objects_.create_object("name: 'o" + std::to_string(i) + "' children { name: 'next' child: " + last + " }");
    if (i > 1) api_.release("names: " + last);
  }
  objects_.attach("parent: 'o0' name: 'next' child: 'o3000'");
  api_.release("names: 'o0'");
  EXPECT_THAT(objects_.Listed("o3000"), SizeIs(kLinks + 2));
}

}  // namespace
}  // namespace tensord::testing
