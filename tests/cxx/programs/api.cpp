// The classes, one feature at a time.
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "all_ops.h"
#include "check.h"
#include "ge_ir_build.h"

namespace ge {
REG_OP(EveryClause)
    .INPUT(x, "T")
    .DYNAMIC_INPUT(rest, "T")
    .OPTIONAL_INPUT(bias, "T")
    .DYNAMIC_OUTPUT(parts, "T")
    .OUTPUT(y, "T")
    .REQUIRED_ATTR(count, Int)
    .ATTR(scale, Float, 0.5)
    .ATTR(mode, String, "same")
    .ATTR(names, ListString, {"a", "b"})
    .ATTR(flags, ListBool, {true})
    .ATTR(types, ListType, {DT_BF16})
    .ATTR(scales, ListFloat, {})
    .ATTR(rows, ListListInt, {{1, 2}, {3}})
    .ATTR(blob, Bytes, {})
    .ATTR(value, Tensor, Tensor())
    .GRAPH(body)
    .DYNAMIC_GRAPH(branches)
    .OP_END_FACTORY_REG(EveryClause)
}  // namespace ge

using namespace ge;
using Strings = std::vector<std::string>;

CASE(ShapesCountAsGeDoes) {
  CHECK(Shape({2, 3}).GetShapeSize() == 6 && Shape().GetShapeSize() == 0 &&
        Shape({2, -1}).GetShapeSize() == -1);
  CHECK(Shape({2, 3}).GetDim(1) == 3 && Shape({2, 3}).GetDim(2) == 0 && Shape(UNKNOWN_RANK).GetDimNum() == 0);
  CHECK(GetSizeByDataType(DT_BF16) == 2 && GetSizeByDataType(DT_INT4) == 1004 &&
        GetSizeByDataType(DT_STRING) == -1);
  CHECK(GetSizeInBytes(3, DT_INT4) == 2 && DT_INT64 == 9 && FORMAT_FRACTAL_NZ == 29);
  CHECK(*AscendString().GetString() == '\0' && AscendString(nullptr) == "" && AscendString("a") < "b");
}

CASE(DescsAreValuesAndTensorsAreHandles) {
  TensorDesc desc = Desc({2}), other = desc;
  other.SetShape(Shape({3}));
  CHECK(desc.GetShape().GetDims() == Dims{2});
  Tensor tensor = Vector({1}), same = tensor, clone = tensor.Clone();
  same.SetData(Vector({2}).GetData(), sizeof(float));
  CHECK(FloatsOf(tensor) == Floats{2} && FloatsOf(clone) == Floats{1});
  CHECK_FAILS(tensor.SetData(nullptr, 4), "null pointer to 4 bytes");

  int deletions = 0;
  uint8_t bytes[4];
  CHECK_OK(tensor.SetData(bytes, sizeof bytes, [&](uint8_t*) { ++deletions; }));
  CHECK(tensor.GetData() == bytes && deletions == 0);
  tensor = same = clone;
  CHECK(deletions == 1);
}

CASE(EmptyAndStringTensorsMakeTheRoundTrip) {
  CHECK(Run(Negation(), {Vector({})}).empty());
  Tensor words(Desc({2}, DT_STRING));
  CHECK_OK(words.SetData(Strings{"one", "three"}));
  const Operator x = Input("x");
  Tensors outputs;
  CHECK_OK(TryRun(GraphOf({x}, {op::Identity().set_input_x(x)}), {words}, &outputs));
  const StringHead second = reinterpret_cast<const StringHead*>(outputs[0].GetData())[1];
  CHECK(second.len == 5 &&
        AscendString(reinterpret_cast<char*>(outputs[0].GetData()) + second.addr) == "three");
}

CASE(LargeTensorsMakeTheRoundTrip) {
  auto x = op::Data("x");
  auto tiled = op::TileD().set_input_x(x).set_attr_multiples({1 << 20});
  const Floats large = Run(GraphOf({x}, {tiled}), {Vector({1, 2})});
  CHECK(large.size() == 2 << 20 && large.front() == 1 && large.back() == 2);
  CHECK(Run(Negation(), {Vector(Floats(5 << 20, 3))}).back() == -3);
}

CASE(ManySmallResultsGrowTheSharedMemory) {
  const Operator x = Input("x");
  Tensors outputs;
  CHECK_OK(GEFinalize() | GEInitialize(Options()));
  CHECK_OK(TryRun(GraphOf({x}, std::vector<Operator>(100, x)), {Vector(Floats(10000, 3))}, &outputs));
  CHECK(outputs.size() == 100 && FloatsOf(outputs.back()) == Floats(10000, 3));
}

CASE(AttributesOfEveryKindSurviveAFile) {
  auto x = op::Data("x");
  auto node = op::EveryClause("node").set_input_x(x).set_subgraph_builder_body(Negation);
  CHECK(node.get_attr_scale() == 0.5f && node.get_attr_mode() == "same" &&
        node.get_attr_names() == Strings{"a", "b"});
  node.set_attr_count(int64_t(1) << 40).set_attr_mode(AscendString("valid")).set_attr_blob({0, 255});
  node.set_attr_value(Vector({7})).SetAttr("extra", {4, 5});
  Graph loaded;
  CHECK_OK(GraphOf({x}, {node}).SaveToFile("kinds.air"));
  CHECK_OK(loaded.LoadFromFile(std::string("kinds.air")));

  op::EveryClause read;
  CHECK_OK(loaded.FindOpByName("node", read));
  CHECK(read.get_attr_count() == int64_t(1) << 40 && read.get_attr_mode() == "valid");
  CHECK(read.get_attr_names() == Strings{"a", "b"} && read.get_attr_flags() == std::vector<bool>{true});
  CHECK(read.get_attr_types() == std::vector<DataType>{DT_BF16} && read.get_attr_scale() == 0.5f);
  CHECK(read.get_attr_rows() == std::vector<Dims>{{1, 2}, {3}} &&
        FloatsOf(read.get_attr_value()) == Floats{7});
  CHECK(read.get_attr_blob() == std::vector<uint8_t>{0, 255});
  Ints extra;
  Floats scales = {1};
  int32_t narrow = 0;
  CHECK(read.GetAttr("extra", extra) == GRAPH_SUCCESS && extra == Ints{4, 5});
  CHECK(read.get_attr_scales(scales) == GRAPH_SUCCESS && scales.empty());
  CHECK(read.GetAttr("count", narrow) == GRAPH_FAILED && read.GetAttr("mode", narrow) == GRAPH_FAILED);
}

CASE(DynamicSlotsStandWhereTheyAreDeclared) {
  op::EveryClause node("node");
  auto user = op::Neg("user").set_input_x(node, "y");
  node.create_dynamic_input_rest(2).create_dynamic_output_parts(3);
  CHECK_OK(node.UpdateDynamicInputDesc("rest", 1, Desc({5})));
  CHECK(node.GetInputsSize() == 4 && node.GetDynamicOutputNum("parts") == 3);
  CHECK(node.GetInputDesc(2).GetShape().GetDims() == Dims{5});
  CHECK(GraphOf({user}, {}).FindNodeByName("user")->GetInDataNodesAndPortIndexs(0).second == 3);
  CHECK_FAILS(node.update_dynamic_output_desc_parts(3, Desc({})), "has no output 'parts3'");
}

CASE(InputsAndOutputsAreChosenByNameOrIndex) {
  const Operator x = Input("x");
  auto halves =
      op::SplitD().set_input_x(x).set_attr_split_dim(0).set_attr_num_split(2).create_dynamic_output_y(2);
  Operator difference = op::Sub();
  difference.SetInput("x1", halves, "y1").SetInput(1, halves, 0);
  Graph graph = GraphOf({x}, {difference});
  CHECK(Run(graph, {Vector({1, 10})}) == Floats{9});
  graph.SetOutputs(std::vector<std::pair<Operator, std::string>>{{halves, "y1"}});
  CHECK(Run(graph, {Vector({1, 10})}) == Floats{10});
  graph.SetOutputs(std::vector<std::pair<Operator, std::vector<size_t>>>{{halves, {0}}});
  CHECK(Run(graph, {Vector({1, 10})}) == Floats{1});

  difference.SetInput("x3", x);
  GEGetErrorMsgV2();
  CHECK_FAILS(TryRun(graph, {Vector({1, 10})}), "(Sub) has no input 'x3': it has ['x1', 'x2']");
}

CASE(TargetsRunAndRefDataIsWrittenBack) {
  auto state = op::RefData("state").set_attr_index(0);
  auto x = op::Data("x").set_attr_index(1);
  auto add = op::AssignAdd().set_input_ref(state).set_input_value(x);
  const Tensor total = Vector({1, 2});
  CHECK(Run(GraphOf({state, x}, {x}).SetTargets({add}), {total, Vector({10, 20})}) == Floats{10, 20});
  CHECK(FloatsOf(total) == Floats{11, 22});
}

Graph Squaring() {
  const Operator x = Input("x");
  const Operator square = op::Square("square").set_input_x(x);
  return Graph("squaring").SetInputs({x}).SetOutputs({square});
}

CASE(SubgraphBuildersMakeBranches) {
  const Operator which = Input("which", 0), x = Input("x", 1);
  auto either =
      op::If("if").set_input_cond(which).create_dynamic_input_input(1).set_dynamic_input_input(0, x);
  either.create_dynamic_output_output(1).set_subgraph_builder_then_branch(Squaring);
  CHECK_FAILS(TryRun(GraphOf({which, x}, {either}), {}), "no builder for subgraph 'else_branch'");
  const Graph graph = GraphOf({which, x}, {either.set_subgraph_builder_else_branch(Negation)});
  CHECK(either.get_subgraph_then_branch().GetName() == "squaring" && graph.GetAllNodes().size() == 7);
  Graph loaded;
  CHECK(graph.SaveToFile("if.txt") == GRAPH_SUCCESS && loaded.LoadFromFile("if.txt") == GRAPH_SUCCESS);
  for (const Graph& each : {graph, loaded}) {
    CHECK(Run(each, {Scalar(1), Vector({3})}) == Floats{9} &&
          Run(each, {Scalar(0), Vector({3})}) == Floats{-3});
  }
}

CASE(SubgraphBuildersMayBeDynamic) {
  const Operator which = Input("which", 0), x = Input("x", 1);
  auto chosen =
      op::Case().set_input_branch_index(which).create_dynamic_input_input(1).set_dynamic_input_input(0, x);
  chosen.create_dynamic_output_output(1).create_dynamic_subgraph_branches(2);
  chosen.set_dynamic_subgraph_builder_branches(1, Squaring)
      .set_dynamic_subgraph_builder_branches(0, Negation);
  CHECK(Run(GraphOf({which, x}, {chosen}), {Scalar(1), Vector({3})}) == Floats{9});
}

CASE(LoadedGraphCanBeEdited) {
  Graph graph;
  CHECK_FAILS(graph.LoadFromFile("absent.air"), "absent.air");
  CHECK(!graph.IsValid() && Squaring().SaveToFile("square.air") == 0 &&
        graph.LoadFromFile("square.air") == 0);
  GNode x = *graph.FindNodeByName("x"), square = *graph.FindNodeByName("square");
  GNode end = *square.GetOutDataNodesAndPortIndexs(0).at(0).first, neg = graph.AddNodeByOp(op::Neg("neg"));
  CHECK_FAILS(graph.AddDataEdge(neg, 0, end, 0), "is connected already");
  CHECK_OK(graph.RemoveEdge(square, 0, end, 0) | graph.AddDataEdge(square, 0, neg, 0));
  CHECK_OK(graph.AddDataEdge(neg, 0, end, 0) | graph.AddControlEdge(x, neg));
  CHECK(Run(graph, {Vector({3})}) == Floats{-9} && x.GetOutControlNodes().size() == 1);
  CHECK_OK(graph.RemoveNode(square) | graph.AddDataEdge(x, 0, neg, 0));
  CHECK(Run(graph, {Vector({3})}) == Floats{-3} && graph.FindNodeByName("square") == nullptr);
}

// The Python side of this test makes the first file and compares the two.
CASE(LoadingAndSavingLosesNothing) {
  Graph graph;
  CHECK_OK(graph.LoadFromFile("original.air"));
  CHECK_OK(graph.SaveToFile("copy.air"));
}

// The Python side of this test runs the dump.
CASE(DumpsGoWhereTheProgramIsNow) {
  CHECK_OK(chdir("dumps"));
  CHECK_OK(aclgrphDumpGraph(Squaring(), "./view", 6));
  CHECK_OK(Squaring().DumpToFile(Graph::DumpFormat::kReadable, "listing"));
  CHECK_OK(chdir(".."));
  CHECK_FAILS(aclgrphDumpGraph(Squaring(), "./view", 5), "a path and its length");
  CHECK_FAILS(aclgrphDumpGraph(Squaring(), "absent/view", 11), "cannot write absent/");
  std::ostringstream text;
  CHECK_OK(Squaring().Dump(Graph::DumpFormat::kTxt, text));
  CHECK(Contains(text.str().c_str(), "type: \"Square\""));
}

CASE(LongChainsNeedNoRecursion) {
  const Operator x = Input("x");
  Operator last = x;
  for (int i = 0; i < 30000; ++i) last = op::Neg().set_input_x(last);
  CHECK(GraphOf({x}, {last}).GetDirectNode().size() == 30001);
}

CASE(OptionsMayBeStdStrings) {
  const std::map<std::string, std::string> options = {{"ge.run.device", "npu"},
                                                      {PRECISION_MODE, "force_fp16"}};
  Session session(options);
  Tensors outputs;
  CHECK_OK(session.AddGraph(0, Squaring(), options));
  CHECK_OK(session.RunGraph(0, {Vector({1.0001f})}, outputs));
  CHECK(FloatsOf(outputs[0]) == Floats{1});
}
