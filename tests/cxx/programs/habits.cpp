// What real programs do, and GE lets them.
#include <iostream>

#include "check.h"
#include "graph/operator_reg.h"

namespace ge {
// Before the family header, with a port that ours calls x.
REG_OP(Abs)
    .INPUT(value, "T")
    .OUTPUT(y, "T")
    .DATATYPE(T, TensorType({DT_NO_SUCH_TYPE}))
    .OP_END_FACTORY_REG(Abs)
}  // namespace ge

#include "array_ops.h"
#include "experiment_ops.h"
#include "nn_other.h"

#define SUCCESS 0
#define FAILED -1

namespace ge {
// After it, and with an attribute that ours lacks.
REG_OP(Square)
    .INPUT(value, TensorType::ALL())
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16}))
    .ATTR(twice, Bool, false)
    .OP_END_FACTORY_REG(Square)

        REG_OP(Pow)
    .INPUT(x, "T")
    .INPUT(exponent, "T")
    .OUTPUT(y, "T")
    .OP_END_FACTORY_REG(Pow) REG_OP(RealDiv)
    .INPUT(x2, "T")
    .INPUT(x1, "T")
    .OUTPUT(y, "T")
    .OP_END_FACTORY_REG(RealDiv)

        REG_OP(Defaults)
    .ATTR(pair, ListInt, {1, 1})
    .ATTR(none, ListInt, {})
    .ATTR(code, Int, DT_INT32)
    .ATTR(type, Type, DT_INT8)
    .OP_END_FACTORY_REG(Defaults)
}  // namespace ge

using namespace ge;

CASE(OwnDeclarationHidesOursInEitherOrder) {
  auto x = op::Data("x");
  auto square = op::Square().set_input_value(op::Abs().set_input_value(x));
  CHECK(Run(GraphOf({x}, {square}), {Vector({-2, 3})}) == Floats{4, 9});
}

CASE(OwnAttributeThatWeLackIsRefusedUnlessDefault) {
  auto x = op::Data("x");
  auto square = op::Square("s").set_input_value(x).set_attr_twice(false);
  CHECK(Run(GraphOf({x}, {square}), {Vector({3})}) == Floats{9});
  square.set_attr_twice(true);
  CHECK_FAILS(TryRun(GraphOf({x}, {square}), {Vector({3})}), "node 's' (Square): attribute 'twice' is True");
}

CASE(OwnPortsMayHaveOtherNamesButNotAnotherOrder) {
  const Operator a = Input("a"), b = Input("b");
  const Tensors inputs = {Vector({2}), Vector({3})};
  CHECK(Run(GraphOf({a, b}, {op::Pow().set_input_x(a).set_input_exponent(b)}), inputs) == Floats{8});
  CHECK_WARNED("declares the inputs ['x', 'exponent'], but ge-run's Pow has ['x1', 'x2']");
  CHECK_FAILS(TryRun(GraphOf({a, b}, {op::RealDiv().set_input_x1(a).set_input_x2(b)}), inputs),
              "in that order");
}

CASE(DefaultsMayHoldCommasAndEnums) {
  const op::Defaults defaults;
  CHECK(defaults.get_attr_pair() == Dims{1, 1});
  CHECK(defaults.get_attr_none().empty());
  CHECK(defaults.get_attr_code() == 3);
}

CASE(LiteralZeroSetsNothing) {
  op::Defaults defaults("d");
  CHECK(defaults.set_attr_type(0).get_attr_type() == DT_INT8);
  CHECK_WARNED("attribute 'type' is no Int, but is given 0");
  CHECK(defaults.set_attr_pair(0).get_attr_pair() == Dims{1, 1});
  CHECK_WARNED("attribute 'pair'");
  CHECK(defaults.set_attr_pair({0}).get_attr_pair() == Dims{0});
  CHECK(defaults.set_attr_code(0).get_attr_code() == 0);
  defaults.set_attr_type(1);
  CHECK_FAILS(TryRun(GraphOf({defaults}, {}), {}), "attribute 'type' is no Int, but is given 1");
}

CASE(DataMayBeDescribedByItsInputAlone) {
  auto x = op::Data("x");
  CHECK_OK(x.update_input_desc_x(Desc({-1, 2})));
  const Graph graph = GraphOf({x}, {op::Neg().set_input_x(x)});
  Tensor row = Vector({1, 2});
  CHECK_FAILS(TryRun(graph, {row}), "the graph declares float32 [-1, 2]");
  row.SetTensorDesc(Desc({1, 2}));
  CHECK(Run(graph, {row}) == Floats{-1, -2});
}

CASE(FirstFeedReplacesAStaticDesc) {
  auto x = op::Data("x");
  x.update_output_desc_y(Desc({7}, DT_INT8));
  Session session{Options()};
  Tensors outputs;
  session.AddGraph(0, GraphOf({x}, {op::Neg().set_input_x(x)}));
  CHECK_OK(session.RunGraph(0, {Vector({1, 2})}, outputs));
  CHECK_WARNED("input 0 ('x') is float32 [2], but the graph declares int8 [7]");
  CHECK(FloatsOf(outputs[0]) == Floats{-1, -2});
  CHECK_FAILS(session.RunGraph(0, {Vector({1})}, outputs), "the graph declares float32 [2]");
}

Floats Difference(int64_t first_index, int64_t second_index) {
  const Operator a = Input("a", first_index), b = Input("b", second_index);
  return Run(GraphOf({a, b}, {op::Sub().set_input_x1(a).set_input_x2(b)}), {Vector({5}), Vector({3})});
}

CASE(IndexesCountOnlyIfTheyAreZeroToN) {
  CHECK(Difference(1, 0) == Floats{-2});
  CHECK(Difference(0, 0) == Floats{2});
  CHECK(Difference(4, 1) == Floats{2});
}

CASE(ConstAmongTheInputsTakesNoFeed) {
  auto c = op::Const("c").set_attr_value(Vector({10}));
  auto x = op::Data("x");
  CHECK(Run(GraphOf({c, x}, {op::Sub().set_input_x1(c).set_input_x2(x)}), {Vector({3})}) == Floats{7});
  auto alone = op::Const("alone");
  alone.SetAttr("value", Vector({1, 2}));
  CHECK(Run(GraphOf({alone}, {op::Neg().set_input_x(alone)}), {}) == Floats{-1, -2});
}

CASE(NamesMayBeEmptyOrStrayBytesButNotEqual) {
  const Operator a = Input(""), b = Input("\xff\x01");
  const Graph graph = GraphOf({a, b}, {op::Add().set_input_x1(a).set_input_x2(b)});
  CHECK(Run(graph, {Vector({1}), Vector({2})}) == Floats{3});
  CHECK_OK(graph.SaveToFile("stray.air"));
  const Operator x = Input("x");
  CHECK_FAILS(TryRun(GraphOf({x}, {op::Neg("x").set_input_x(x)}), {Vector({1})}), "2 nodes named 'x'");
}

CASE(OutputDescKeepsOnlyItsFormat) {
  const Operator x = Input("x");
  auto neg = op::Neg().set_input_x(x);
  neg.update_output_desc_y(TensorDesc(Shape({9}), FORMAT_NHWC, DT_INT8));
  Tensor image = Vector({1, 2});
  image.SetTensorDesc(Desc({1, 1, 1, 2}));
  Tensors outputs;
  CHECK_OK(TryRun(GraphOf({x}, {neg}), {image}, &outputs));
  CHECK(outputs[0].GetTensorDesc().GetShape().GetDims() == Dims{1, 1, 1, 2});
  CHECK(outputs[0].GetFormat() == FORMAT_NHWC && FloatsOf(outputs[0]) == Floats{-1, -2});
}

CASE(BuffersAreCopied) {
  float values[] = {1, 2};
  const Tensor made(Desc({2}), reinterpret_cast<uint8_t*>(values), sizeof values);
  Tensor set(Desc({2}));
  CHECK_OK(set.SetData(reinterpret_cast<uint8_t*>(values), sizeof values));
  auto constant = op::Const().set_attr_value(set);
  values[0] = 99;
  CHECK(FloatsOf(made) == Floats{1, 2} && FloatsOf(set) == Floats{1, 2});
  set.GetData()[3] = 0;
  CHECK(FloatsOf(constant.get_attr_value()) == Floats{1, 2});
}

CASE(LongBufferIsTrimmedAndShortOneRefused) {
  Tensor tensor = Vector({1, 2, 3});
  tensor.SetTensorDesc(Desc({2}));
  CHECK(Run(Negation(), {tensor}) == Floats{-1, -2});
  CHECK_WARNED("input 0 has 12 bytes, but float32 [2] needs 8");
  auto constant = op::Const("c").set_attr_value(tensor);
  CHECK_FAILS(TryRun(GraphOf({constant}, {constant}), {}), "node 'c' (Const): the data has 12 bytes");
  tensor.SetTensorDesc(Desc({4}));
  CHECK_FAILS(TryRun(Negation(), {tensor}), "input 0: the data has 12 bytes, but float32 [4] needs 16");
}

CASE(VariableIsDescribedByAValueWithNoBytes) {
  auto variable = op::Variable("v").set_attr_value(Tensor(Desc({2})));
  auto x = op::Data("x");
  op::Assign().set_input_ref(variable).set_input_value(x);  // it has no handle, and no output is named
  Session session{Options()};
  Tensors outputs;
  CHECK_OK(session.AddGraph(0, Graph("write").SetInputs({variable, x})));
  CHECK_OK(session.RunGraph(0, {Vector({4, 5})}, outputs));
  auto again = op::Variable("v").set_attr_value(Tensor(Desc({2})));
  again.set_input_x(op::Const().set_attr_value(Vector({0, 0})));
  CHECK_OK(session.AddGraph(1, GraphOf({again}, {op::Neg().set_input_x(again)})));
  CHECK_WARNED("its input is a dummy");
  CHECK_OK(session.RunGraph(1, {}, outputs));
  CHECK(FloatsOf(outputs[0]) == Floats{-4, -5});
}

// The nodes of this type, and how many of them came from folding.
std::pair<int, int> Count(const Graph& graph, const char* wanted) {
  std::pair<int, int> counts(0, 0);
  for (const GNode& node : graph.GetAllNodes()) {
    AscendString type;
    bool is_folded = false;
    node.GetType(type);
    node.GetAttr("_is_from_constant_folding", is_folded);
    counts.first += type == wanted;
    counts.second += type == wanted && is_folded;
  }
  return counts;
}

CASE(GraphShowsItsFoldingAfterARun) {
  auto c = op::Const("c").set_attr_value(Vector({1}));
  const Graph graph = GraphOf({c}, {op::Neg().set_input_x(c)});
  Session session{Options{{OO_CONSTANT_FOLDING, "true"}}};
  Tensors outputs;
  session.AddGraphWithCopy(0, graph);
  CHECK_OK(session.RunGraph(0, {}, outputs));
  session.AddGraph(1, graph);
  CHECK(Count(graph, "Neg").first == 1 && Count(graph, "Const").second == 0);
  CHECK_OK(session.RunGraph(1, {}, outputs));
  CHECK(Count(graph, "Neg").first == 0 && Count(graph, "Const") == std::make_pair(1, 1));
}

CASE(IgnoredErrorOfAddGraphFailsTheRun) {
  Session session{Options()};
  Tensors outputs;
  CHECK_FAILS(session.AddGraph(3, Negation(), Options{{"ge.run.threads", "many"}}), "ge.run.threads");
  CHECK_FAILS(session.RunGraph(3, {Vector({1})}, outputs),
              "graph 3 could not be added: option ge.run.threads");
  CHECK_OK(session.AddGraph(3, Negation()));
  CHECK_FAILS(session.AddGraph(3, Negation()), "has a graph 3 already");
  CHECK_OK(session.RunGraph(3, {Vector({1})}, outputs));
}

CASE(SessionMayOutliveFinalize) {
  Session session{Options()};
  Tensors outputs;
  CHECK_OK(session.AddGraph(0, Negation()));
  CHECK(GEFinalize() == SUCCESS && GEFinalize() == SUCCESS);
  CHECK_FAILS(session.RunGraph(0, {Vector({1})}, outputs), "closed by GEFinalize");
}

// The Python side of this test looks for the message on stderr.
CASE(ErrorsAreSeenWhenTheStreamsHaveFailed) {
  std::cout.setstate(std::ios::badbit);
  std::cerr.setstate(std::ios::badbit);
  CHECK_FAILS(Session(Options()).RemoveGraph(1717), "no graph 1717");
}

CASE(SetInputsBuildsTheGraphInBothDirections) {
  const Operator x = Input("x"), stray = Input("stray");
  auto sum = op::Add().set_input_x1(x).set_input_x2(op::Const().set_attr_value(Vector({10})));
  const Graph graph = GraphOf({x}, {stray, sum});
  CHECK_WARNED("node 'stray' (Data) was not connected to the inputs of graph 'test'");
  CHECK(Run(graph, {Vector({1})}) == Floats{11});
  sum.set_input_x2(stray);
  CHECK_FAILS(TryRun(graph, {Vector({1})}), "connect it before SetInputs");
}

CASE(LinkToADynamicInputThatWasNotCreatedIsIgnored) {
  const Operator x = Input("x");
  auto sum = op::AddN("sum").create_dynamic_input_x(2).set_attr_N(2);
  for (uint32_t i = 0; i < 3; ++i) sum.set_dynamic_input_x(i, x);
  CHECK_WARNED("input 'x2' was never created");
  CHECK(Run(GraphOf({x}, {sum}), {Vector({4})}) == Floats{8});
}
