// The commands for ObjectService.

#include <array>
#include <functional>

#include "client/src/base/refuse.h"
#include "client/src/graph/session_call.h"
#include "client/tensorctl/invoking/command.h"
#include "client/tensorctl/invoking/inputs.h"
#include "client/tensorctl/invoking/invocation.h"
#include "client/tensorctl/text/parse.h"
#include "client/tensorctl/text/table.h"
#include "tensord/v1/object_service.pb.h"

namespace tensord::ctl {
namespace {

using internal::Refuse;
using internal::SessionCall;

constexpr auto kKinds = std::to_array<std::string_view>({"object", "list", "dict", "checkpoint", "template"});

constexpr Parameter kObject{"OBJECT", "A name, or a path such as m[\"dense\"]", Occurs::kOnce};
constexpr Parameter kEdge{"EDGE", "The child's name there; in a list a position, or '' to append", Occurs::kOnce};
constexpr Parameter kObjectName{.name = "--as", .help = "Its name in the session", .value = "NAME"};
constexpr Parameter kInitializer{
    .name = "--initializer", .help = "Any of Keras's, such as he_normal or 'RandomNormal(seed=1)'", .value = "TEXT"};
constexpr Parameter kFirstValue{
    .name = "--value", .help = "Begin with this instead, such as 0.5 or [1,2]", .value = "EXPR"};
constexpr Parameter kFirstValueFile{.name = "--file", .help = "Begin with a file's value instead", .value = "FILE"};

// `m["w"]  variable  float32  (2, 3)  Zeros()`.
Row Cells(const v1::ObjectInfo& info) {
  Row row{info.expression(), std::string(ToString(static_cast<ObjectKind>(info.kind())))};
  if (info.has_variable()) {
    row.push_back(info.variable().dtype());
    row.push_back(ToString(internal::Decode(info.variable()).shape));
  }
  if (!info.initializer().empty()) row.push_back(info.initializer());
  return row;
}

void Print(const Invocation& in, const v1::ObjectInfo& info) { in.Print(Table({Cells(info)})); }

void Print(const Invocation& in, const google::protobuf::RepeatedPtrField<v1::ObjectInfo>& infos) {
  std::vector<Row> rows;
  for (const v1::ObjectInfo& info : infos) rows.push_back(Cells(info));
  in.Print(Table(rows));
}

v1::ObjectKind ParseKind(const std::string& text) {
  for (int kind = v1::OBJECT_KIND_PLAIN; kind <= v1::OBJECT_KIND_TEMPLATE; ++kind) {
    if (text == ToString(static_cast<ObjectKind>(kind))) return static_cast<v1::ObjectKind>(kind);
  }
  Refuse("'{}' is no kind of object; use object, list, dict, checkpoint or template", text);
}

// For the two requests that make a variable.
template <class Response, class Request>
void SendVariable(const Invocation& in, SessionCall<Request>& call, const std::function<Destination()>& destination) {
  if (int{in.Has("--initializer")} + int{in.Has("--value")} + int{in.Has("--file")} > 1) {
    Refuse("give only one of --initializer, --value and --file");
  }
  if (in.Has("--initializer")) call->mutable_initial()->set_initializer(in.Get("--initializer"));
  if (in.Has("--value")) call->mutable_initial()->set_expression(in.Get("--value"));
  if (in.Has("--file")) call.Place(in.Read(in.Get("--file"), destination), *call->mutable_initial()->mutable_value());
  if (in.Has("--as")) call->set_keep_as(in.Get("--as"));
  const auto response = in.Shown(call.template Send<Response>());
  Row row = Cells(response.variable());
  if (response.restored()) row.emplace_back("restored");
  in.Print(Table({row}));
}

void CreateObject(const Invocation& in) {
  v1::CreateObjectRequest request;
  request.set_name(in.Get("--as"));
  request.set_kind(ParseKind(in.Get("--kind", "object")));
  request.set_scope_name(in.Get("--scope"));
  request.set_parent(in.Get("--parent"));
  request.set_edge(in.Get("--edge"));
  for (const std::string& word : in.GetAll("CHILD")) {
    const auto [edge, object] =
        request.kind() == v1::OBJECT_KIND_LIST ? std::pair(std::string(), word) : ParseBinding(word, "EDGE=OBJECT");
    v1::CreateObjectRequest::Edge& child = *request.add_children();
    child.set_name(edge);
    child.set_child(object);
  }
  Print(in, in.Call<v1::CreateObjectResponse>(request).object());
}

void NameObject(const Invocation& in) {
  v1::NameObjectRequest request;
  request.set_object(in.Get("OBJECT"));
  request.set_name(in.Get("--as"));
  Print(in, in.Call<v1::NameObjectResponse>(request).object());
}

void DescribeObject(const Invocation& in) {
  v1::DescribeObjectRequest request;
  request.set_object(in.Get("OBJECT"));
  const auto response = in.Call<v1::DescribeObjectResponse>(request);
  Print(in, response.object());
  for (const std::string& child : response.children()) in.PrintLine("  " + child);
}

void Attach(const Invocation& in) {
  v1::AttachRequest request;
  request.set_parent(in.Get("OBJECT"));
  request.set_name(in.Get("EDGE"));
  request.set_child(in.Get("CHILD"));
  request.set_replace(in.Has("--replace"));
  const std::int64_t restored = in.Call<v1::AttachResponse>(request).restored_count();
  if (restored > 0) in.PrintLine("restored " + Counted(restored, "variable"));
}

void Detach(const Invocation& in) {
  v1::DetachRequest request;
  request.set_parent(in.Get("OBJECT"));
  request.set_name(in.Get("EDGE"));
  in.Call<v1::DetachResponse>(request);
}

void AddVariable(const Invocation& in) {
  SessionCall<v1::AddVariableRequest> call(in.session());
  call->set_parent(in.Get("OBJECT"));
  call->set_name(in.Get("EDGE"));
  for (const std::int64_t size : ParseShape(in.Get("--shape", "()"))) call->add_shape(size);
  call->set_dtype(in.Get("--dtype"));
  call->set_trainable(!in.Has("--non-trainable"));
  call->set_variable_name(in.Get("--variable-name"));
  for (const std::string& open : in.GetAll("--capture")) call->add_templates(open);
  SendVariable<v1::AddVariableResponse>(in, call, [&] { return AnyDestination(in, DTypeOption(in)); });
}

void AddSlot(const Invocation& in) {
  SessionCall<v1::AddSlotRequest> call(in.session());
  call->set_optimizer(in.Get("OPTIMIZER"));
  call->set_variable(in.Get("VARIABLE"));
  call->set_name(in.Get("SLOT"));
  SendVariable<v1::AddSlotResponse>(in, call, [&] { return DestinationNamed(in, in.Get("VARIABLE")); });
}

void ListObjects(const Invocation& in) {
  v1::ListObjectsRequest request;
  request.set_root(in.Get("OBJECT"));
  Print(in, in.Call<v1::ListObjectsResponse>(request).objects());
}

void GatherInitializers(const Invocation& in) {
  v1::GatherInitializersRequest request;
  request.set_root(in.Get("OBJECT"));
  Print(in, in.Call<v1::GatherInitializersResponse>(request).variables());
}

void RunInitializers(const Invocation& in) {
  v1::RunInitializersRequest request;
  for (const std::string& object : in.GetAll("OBJECT")) request.add_objects(object);
  in.PrintLine("initialized " + Counted(in.Call<v1::RunInitializersResponse>(request).initialized_count(), "variable"));
}

}  // namespace

CommandGroup ObjectCommands() {
  return {
      "object",
      "Build and list trackable objects, their variables and their slots",
      {
          {"create",
           "Create an object",
           {{"CHILD", "EDGE=OBJECT, or for a list just OBJECT", Occurs::kAnyNumber},
            kObjectName,
            {.name = "--kind",
             .help = "object, list, dict, checkpoint or template. Default: object",
             .value = "KIND",
             .choices = kKinds},
            {.name = "--scope", .help = "A template's scope name. Default: its name", .value = "NAME"},
            {.name = "--parent", .help = "Attach it to this", .value = "OBJECT"},
            {.name = "--edge", .help = "Its name under --parent", .value = "EDGE"}},
           CreateObject},
          {"name", "Give an object or a variable one more name", {kObject, kObjectName}, NameObject},
          {"describe", "Show an object and the names of its children", {kObject}, DescribeObject},
          {"attach",
           "Add an edge",
           {kObject,
            kEdge,
            {"CHILD", "An object or a variable", Occurs::kOnce},
            {"--replace", "Even if the edge leads to another child"}},
           Attach},
          {"detach", "Remove an edge", {kObject, {"EDGE", "The child's name there", Occurs::kOnce}}, Detach},
          {"add-variable",
           "Create a variable and an edge to it",
           {{"OBJECT", "The parent; '' for none, with --capture or --as", Occurs::kOnce},
            kEdge,
            {.name = "--shape", .help = "Such as 2,3. Default: a scalar, or the shape of the value", .value = "SHAPE"},
            {.name = "--dtype", .help = "Default: float32, or that of --file", .value = "DTYPE"},
            kInitializer,
            kFirstValue,
            kFirstValueFile,
            {"--non-trainable", "Mark it as not to be trained"},
            {.name = "--variable-name", .help = "Its own name. Default: EDGE", .value = "NAME"},
            {"--capture", "A template that may capture it, outermost first", Occurs::kAnyNumber, "TEMPLATE"},
            kObjectName},
           AddVariable},
          {"add-slot",
           "Create an optimizer's variable for another variable; zeros by default",
           {{"OPTIMIZER", "Any object", Occurs::kOnce},
            {"VARIABLE", "What the slot is for", Occurs::kOnce},
            {"SLOT", "Such as momentum", Occurs::kOnce},
            kInitializer,
            kFirstValue,
            kFirstValueFile,
            kObjectName},
           AddSlot},
          {"list", "List all that an object leads to: itself first, slots last", {kObject}, ListObjects},
          {"initializers", "List the variables that have an initializer", {kObject}, GatherInitializers},
          {"initialize",
           "Give variables their initial values again",
           {{"OBJECT", "A variable, or an object for all that it leads to", Occurs::kAtLeastOnce}},
           RunInitializers},
      }};
}

}  // namespace tensord::ctl
