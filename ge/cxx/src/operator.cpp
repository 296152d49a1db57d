// Operator, and the Signature that gives it its ports.
#include <atomic>

#include "graph/operator_reg.h"
#include "model.h"

namespace ge_run {
namespace {

// For a setter that has no status: its error stays with the node, and fails the graph.
ge::Operator& Edit(ge::Operator& op, const std::function<void(Node&)>& change) {
  Guard([&] { change(Access::Of(op)); }, op.IsEmpty() ? nullptr : &Access::Of(op).error);
  return op;
}

std::string SlotName(Text port, size_t index) { return ToString(port) + std::to_string(index); }

size_t DynamicCount(const Side& side, Text port) {
  size_t count = 0;
  for (const Slot& slot : side.slots) count += slot.name == SlotName(port, count);
  return count;
}

void AddPort(Side& side, const char* name) {
  side.slots.emplace_back();
  side.slots.back().name = name;
  side.slots.back().port = side.port_count++;
}

// Gives a dynamic port at least `count` slots. Returns where the new ones start, and how many there are.
std::pair<size_t, size_t> Grow(const Node& node, Side& side, Text port, size_t count) {
  const auto found = side.dynamic_ports.find(ToString(port));
  if (found == side.dynamic_ports.end()) {
    throw Error(node.Describe() + " has no dynamic " + side.noun + " " + Quoted(ToString(port)));
  }
  size_t end = 0, existing = 0;
  for (const Slot& slot : side.slots) {
    end += slot.port <= found->second;
    existing += slot.port == found->second;
  }
  std::vector<Slot> added(count > existing ? count - existing : 0);
  for (Slot& slot : added) {
    slot.name = SlotName(port, existing++);
    slot.port = found->second;
  }
  side.slots.insert(side.slots.begin() + end, added.begin(), added.end());
  return {end, added.size()};
}

ge::TensorDesc DescOf(const ge::Operator& op, Side Node::* side, const SlotRef& slot) {
  ge::TensorDesc desc;
  Guard([&] {
    const Node& node = Access::Of(op);
    desc = (node.*side).slots[node.Find(node.*side, slot)].desc;
  });
  return desc;
}

ge::graphStatus UpdateDesc(ge::Operator& op, Side Node::* side, const SlotRef& wanted,
                           const ge::TensorDesc& desc) {
  return Guard([&] {
    Node& node = Access::Of(op);
    Slot& slot = (node.*side).slots[node.Find(node.*side, wanted)];
    slot.desc = desc;
    slot.has_desc = true;
  });
}

Role& RoleOf(Node& node, Text name) {
  for (Role& role : node.roles) {
    if (role.name == ToString(name)) return role;
  }
  throw Error(node.Describe() + " has no subgraph " + Quoted(ToString(name)));
}

Subgraph& SubgraphOf(Node& node, Text role, size_t index) {
  std::vector<Subgraph>& subgraphs = RoleOf(node, role).subgraphs;
  if (index < subgraphs.size()) return subgraphs[index];
  throw Error(node.Describe() + " has " + std::to_string(subgraphs.size()) + " subgraphs " +
              Quoted(ToString(role)) + ", so there is no number " + std::to_string(index) +
              ": create them first");
}

std::string NumberedName(Text type) {
  static std::atomic<uint64_t> count(0);
  return ToString(type) + "_" + std::to_string(count++);
}

}  // namespace

Signature& Signature::Input(const char* name) {
  AddPort(Access::Of(op_).inputs, name);
  return *this;
}

Signature& Signature::Output(const char* name) {
  AddPort(Access::Of(op_).outputs, name);
  return *this;
}

Signature& Signature::DynamicInput(const char* name) {
  Side& side = Access::Of(op_).inputs;
  side.dynamic_ports[name] = side.port_count++;
  return *this;
}

Signature& Signature::DynamicOutput(const char* name) {
  Side& side = Access::Of(op_).outputs;
  side.dynamic_ports[name] = side.port_count++;
  return *this;
}

Signature& Signature::Attr(const char* name, const ge::AttrValue& default_value) {
  Access::Of(op_).declared[name] = default_value;
  return *this;
}

Signature& Signature::RequiredAttr(const char* name) { return Attr(name, ge::AttrValue()); }

Signature& Signature::Subgraph(const char* name) {
  DynamicSubgraph(name);
  op_.SubgraphCountRegister(name, 1);
  return *this;
}

Signature& Signature::DynamicSubgraph(const char* name) {
  Access::Of(op_).roles.push_back({name, {}});
  return *this;
}

ge::Operator& SetOtherType(ge::Operator& op, const char* name, int64_t zero) {
  return Edit(op, [&](Node& node) {
    const std::string found = node.Describe() + ": attribute " + Quoted(name) + " is no Int, but is given ";
    if (zero != 0) throw Error(found + std::to_string(zero));
    Warn(found + "0. As in GE, that sets nothing");
  });
}

ge::Operator& SetOtherType(ge::Operator& op, const char* name, const ge::AscendString& value) {
  return op.SetAttr(name, value);
}

ge::Operator& SetOtherType(ge::Operator& op, const char* name, const std::vector<ge::AscendString>& values) {
  return op.SetAttr(name, values);
}

}  // namespace ge_run

namespace ge {

using namespace ge_run;

Operator::Operator() = default;
Operator::Operator(Text type) : Operator(NumberedName(type), type) {}
Operator::Operator(Text name, Text type) : node_(Node::Make(ToString(name), ToString(type))) {}
Operator::Operator(const Operator&) = default;
Operator& Operator::operator=(const Operator&) = default;
Operator::~Operator() = default;

graphStatus Operator::GetName(AscendString& name) const {
  return Guard([&] { name = ToAscend(Access::Of(*this).name); });
}

graphStatus Operator::GetOpType(AscendString& type) const {
  return Guard([&] { type = ToAscend(Access::Of(*this).type); });
}

// Edges

Operator& Operator::SetInput(SlotRef input, const Operator& source, SlotRef output) {
  return Edit(*this, [&](Node& node) {
    Node& producer = Access::Of(source);
    node.Connect(node.Find(node.inputs, input), {&producer, producer.Find(producer.outputs, output)});
  });
}

Operator& Operator::SetInput(Text dynamic_input, uint32_t index, const Operator& source, SlotRef output) {
  const std::string name = SlotName(dynamic_input, index);
  const bool is_declared = node_ && node_->inputs.dynamic_ports.count(ToString(dynamic_input)) != 0;
  if (!is_declared || index < DynamicCount(node_->inputs, dynamic_input))
    return SetInput(name, source, output);
  Warn(node_->Describe() + ": input " + Quoted(name) + " was never created, so as in GE its link is ignored");
  return *this;
}

Operator& Operator::AddControlInput(const Operator& source) {
  return Edit(*this, [&](Node& node) { node.AddControlInput(Access::Of(source)); });
}

// Ports

size_t Operator::GetInputsSize() const { return node_ ? node_->inputs.slots.size() : 0; }
size_t Operator::GetOutputsSize() const { return node_ ? node_->outputs.slots.size() : 0; }
int32_t Operator::GetDynamicInputNum(Text port) const {
  return node_ ? DynamicCount(node_->inputs, port) : 0;
}
int32_t Operator::GetDynamicOutputNum(Text port) const {
  return node_ ? DynamicCount(node_->outputs, port) : 0;
}

void Operator::DynamicInputRegister(Text port, uint32_t count, bool) {
  Edit(*this, [&](Node& node) { Grow(node, node.inputs, port, count); });
}

void Operator::DynamicOutputRegister(Text port, uint32_t count, bool) {
  Edit(*this, [&](Node& node) {
    const std::pair<size_t, size_t> added = Grow(node, node.outputs, port, count);
    // The outputs of later ports have moved.
    for (Node* user : std::set<Node*>(node.users.begin(), node.users.end())) {
      for (Slot& input : user->inputs.slots) {
        if (input.source.node == &node && input.source.slot >= added.first) input.source.slot += added.second;
      }
    }
  });
}

TensorDesc Operator::GetInputDesc(SlotRef input) const { return DescOf(*this, &Node::inputs, input); }
TensorDesc Operator::GetOutputDesc(SlotRef output) const { return DescOf(*this, &Node::outputs, output); }

TensorDesc Operator::GetDynamicInputDesc(Text port, uint32_t index) const {
  return GetInputDesc(SlotName(port, index));
}

TensorDesc Operator::GetDynamicOutputDesc(Text port, uint32_t index) const {
  return GetOutputDesc(SlotName(port, index));
}

graphStatus Operator::UpdateInputDesc(SlotRef input, const TensorDesc& desc) {
  return UpdateDesc(*this, &Node::inputs, input, desc);
}

graphStatus Operator::UpdateOutputDesc(SlotRef output, const TensorDesc& desc) {
  return UpdateDesc(*this, &Node::outputs, output, desc);
}

graphStatus Operator::UpdateDynamicInputDesc(Text port, uint32_t index, const TensorDesc& desc) {
  return UpdateInputDesc(SlotName(port, index), desc);
}

graphStatus Operator::UpdateDynamicOutputDesc(Text port, uint32_t index, const TensorDesc& desc) {
  return UpdateOutputDesc(SlotName(port, index), desc);
}

// Attributes

Operator& Operator::SetAttr(Text name, const AttrValue& value) {
  return Edit(*this, [&](Node& node) {
    if (!Access::Of(value))
      throw Error(node.Describe() + ": attribute " + Quoted(ToString(name)) + " is given no value");
    node.attrs[ToString(name)] = value;
  });
}

Operator& Operator::SetAttr(Text name, std::initializer_list<int64_t> values) {
  return SetAttr(name, AttrValue(values));
}

AttrValue Operator::FindAttr(Text name) const {
  if (IsEmpty()) return AttrValue();
  for (const Attributes* attrs : {&node_->attrs, &node_->declared}) {
    const auto found = attrs->find(ToString(name));
    if (found != attrs->end()) return found->second;
  }
  return AttrValue();
}

// Subgraphs

void Operator::SubgraphCountRegister(Text role, uint32_t count) {
  Edit(*this, [&](Node& node) { RoleOf(node, role).subgraphs.resize(count); });
}

void Operator::SetSubgraphBuilder(Text role, uint32_t index, const SubgraphBuilder& builder) {
  Edit(*this, [&](Node& node) { SubgraphOf(node, role, index) = {builder, Graph()}; });
}

SubgraphBuilder Operator::GetSubgraphBuilder(Text role) const { return GetDynamicSubgraphBuilder(role, 0); }

SubgraphBuilder Operator::GetDynamicSubgraphBuilder(Text role, uint32_t index) const {
  SubgraphBuilder builder;
  Guard([&] { builder = SubgraphOf(Access::Of(*this), role, index).builder; });
  return builder;
}

Graph Operator::GetSubgraph(Text role) const { return GetDynamicSubgraph(role, 0); }

Graph Operator::GetDynamicSubgraph(Text role, uint32_t index) const {
  Graph graph;
  Guard([&] { graph = SubgraphOf(Access::Of(*this), role, index).graph; });
  return graph;
}

}  // namespace ge
