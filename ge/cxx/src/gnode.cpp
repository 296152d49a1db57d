#include <algorithm>

#include "model.h"

namespace ge {

using namespace ge_run;

namespace {

GNodePtr NewGNode(Node& node) { return std::make_shared<GNode>(Access::ToGNode(node)); }

std::vector<Node*> DistinctUsers(const Node& node) {
  std::set<Node*> seen;
  std::vector<Node*> users;
  for (Node* user : node.users) {
    if (seen.insert(user).second) users.push_back(user);
  }
  return users;
}

const Slot& SlotOf(const GNode& handle, Side Node::* side, int32_t index) {
  const Node& node = Access::Of(handle);
  return (node.*side).slots[node.Find(node.*side, index)];
}

}  // namespace

graphStatus GNode::GetInputDesc(int32_t index, TensorDesc& desc) const {
  return Guard([&] { desc = SlotOf(*this, &Node::inputs, index).desc; });
}

graphStatus GNode::GetOutputDesc(int32_t index, TensorDesc& desc) const {
  return Guard([&] { desc = SlotOf(*this, &Node::outputs, index).desc; });
}

graphStatus GNode::UpdateInputDesc(int32_t index, const TensorDesc& desc) {
  return op_.UpdateInputDesc(index, desc);
}

graphStatus GNode::UpdateOutputDesc(int32_t index, const TensorDesc& desc) {
  return op_.UpdateOutputDesc(index, desc);
}

std::pair<GNodePtr, int32_t> GNode::GetInDataNodesAndPortIndexs(int32_t index) const {
  std::pair<GNodePtr, int32_t> found(nullptr, -1);
  Guard([&] {
    const Source& source = SlotOf(*this, &Node::inputs, index).source;
    if (source.node != nullptr) found = {NewGNode(*source.node), source.slot};
  });
  return found;
}

std::vector<std::pair<GNodePtr, int32_t>> GNode::GetOutDataNodesAndPortIndexs(int32_t index) const {
  std::vector<std::pair<GNodePtr, int32_t>> found;
  Guard([&] {
    const Node& node = Access::Of(*this);
    const size_t output = node.Find(node.outputs, index);
    for (Node* user : DistinctUsers(node)) {
      for (size_t input = 0; input < user->inputs.slots.size(); ++input) {
        const Source& source = user->inputs.slots[input].source;
        if (source.node == &node && source.slot == output) found.emplace_back(NewGNode(*user), input);
      }
    }
  });
  return found;
}

std::vector<GNodePtr> GNode::GetInControlNodes() const {
  std::vector<GNodePtr> found;
  Guard([&] {
    for (Node* source : Access::Of(*this).control_inputs) found.push_back(NewGNode(*source));
  });
  return found;
}

std::vector<GNodePtr> GNode::GetOutControlNodes() const {
  std::vector<GNodePtr> found;
  Guard([&] {
    const Node& node = Access::Of(*this);
    for (Node* user : DistinctUsers(node)) {
      const std::vector<Node*>& awaited = user->control_inputs;
      if (std::count(awaited.begin(), awaited.end(), &node) != 0) found.push_back(NewGNode(*user));
    }
  });
  return found;
}

bool GNode::HasAttr(const AscendString& name) const {
  AttrValue value;
  return GetAttr(name, value) == GRAPH_SUCCESS;
}

graphStatus GNode::SetAttr(const AscendString& name, const AttrValue& value) const {
  Operator(op_).SetAttr(name, value);
  return !op_.IsEmpty() && Access::Of(value) ? GRAPH_SUCCESS : GRAPH_FAILED;
}

}  // namespace ge
