#include "model.h"

#include <algorithm>

namespace ge_run {
namespace {

void MergeOwners(Node& first, Node& second) {
  std::shared_ptr<Component> large = first.owner->shared_from_this();
  std::shared_ptr<Component> small = second.owner->shared_from_this();
  if (large == small) return;
  if (large->nodes.size() < small->nodes.size()) large.swap(small);
  for (std::unique_ptr<Node>& node : small->nodes) {
    node->owner = large.get();
    large->nodes.push_back(std::move(node));
  }
  small->nodes.clear();
  small->merged_into = large;
}

void AddUser(Node& producer, Node& user) {
  MergeOwners(producer, user);
  producer.users.push_back(&user);
}

void EraseOne(std::vector<Node*>& nodes, Node& node) {
  nodes.erase(std::find(nodes.begin(), nodes.end(), &node));
}

}  // namespace

NodePtr Node::Make(const std::string& name, const std::string& type) {
  const auto owner = std::make_shared<Component>();
  owner->nodes.emplace_back(new Node);
  Node& node = *owner->nodes.back();
  node.name = name;
  node.type = type;
  node.owner = owner.get();
  return node.Handle();
}

size_t Node::Find(const Side& side, const SlotRef& wanted) const {
  const std::string missing = std::string(" has no ") + side.noun + " ";
  if (!wanted.is_named) {
    if (static_cast<size_t>(wanted.index) < side.slots.size()) return wanted.index;
    const std::string count = std::to_string(side.slots.size());
    throw Error(Describe() + missing + std::to_string(wanted.index) + ": it has " + count);
  }
  const std::string wanted_name = ToString(wanted.name);
  for (size_t index = 0; index < side.slots.size(); ++index) {
    if (side.slots[index].name == wanted_name) return index;
  }
  std::string names;
  for (const Slot& slot : side.slots) names += (names.empty() ? "" : ", ") + Quoted(slot.name);
  throw Error(Describe() + missing + Quoted(wanted_name) + ": it has [" + names + "]");
}

std::vector<Node*> Node::Producers() const {
  std::vector<Node*> producers;
  for (const Slot& input : inputs.slots) {
    if (input.source.node != nullptr) producers.push_back(input.source.node);
  }
  producers.insert(producers.end(), control_inputs.begin(), control_inputs.end());
  return producers;
}

void Node::Connect(size_t input, Source source) {
  Source& current = inputs.slots.at(input).source;
  if (current.node != nullptr) EraseOne(current.node->users, *this);
  if (source.node != nullptr) AddUser(*source.node, *this);
  current = source;
}

void Node::AddControlInput(Node& source) {
  if (std::count(control_inputs.begin(), control_inputs.end(), &source) != 0) return;
  AddUser(source, *this);
  control_inputs.push_back(&source);
}

void Node::RemoveControlInput(Node& source) {
  if (std::count(control_inputs.begin(), control_inputs.end(), &source) == 0) {
    throw Error(Describe() + " does not wait for " + source.Describe());
  }
  EraseOne(source.users, *this);
  EraseOne(control_inputs, source);
}

}  // namespace ge_run
