// What the public handles hold: attributes, nodes and graphs.
#pragma once

#include <mutex>

#include "messages.h"

namespace ge_run {

using Buffer = std::unique_ptr<uint8_t, ge::Tensor::DeleteFunc>;
Buffer Allocate(size_t size);  // uninitialised

// `kind` is the name that REG_OP gives it, such as ListInt. It tells which one of the vectors is in use.
struct Attribute {
  std::string kind;
  std::vector<int64_t> ints;  // bools and types too
  std::vector<float> floats;
  std::vector<ge::AscendString> strings;  // bytes too
  std::vector<ge::Tensor> tensors;
  std::vector<std::vector<int64_t>> rows;
};

using Attributes = std::map<std::string, ge::AttrValue>;
using NodePtr = std::shared_ptr<Node>;

// One output of one node.
struct Source {
  Node* node;
  size_t slot;
};

struct Slot {
  std::string name;
  size_t port = 0;  // the position of the port that it belongs to
  ge::TensorDesc desc;
  bool has_desc = false;
  Source source = {nullptr, 0};  // of an input
};

// A node's inputs, or its outputs.
struct Side {
  explicit Side(const char* side_noun) : noun(side_noun) {}

  const char* noun;
  std::vector<Slot> slots;
  std::map<std::string, size_t> dynamic_ports;  // with their positions
  size_t port_count = 0;
};

struct Subgraph {
  ge::SubgraphBuilder builder;
  ge::Graph graph;  // what the builder returned
};

struct Role {
  std::string name;
  std::vector<Subgraph> subgraphs;
};

// Edges lead both ways, and a node must outlive its handles for as long as a neighbour has one. So connected
// nodes have one owner. A handle keeps its node's owner alive, and an owner the one that it was merged into.
struct Component : std::enable_shared_from_this<Component> {
  std::vector<std::unique_ptr<Node>> nodes;
  std::shared_ptr<Component> merged_into;
};

struct Node {
  static NodePtr Make(const std::string& name, const std::string& type);

  NodePtr Handle() { return NodePtr(owner->shared_from_this(), this); }
  std::string Describe() const { return "node " + Quoted(name) + " (" + type + ")"; }
  size_t Find(const Side& side, const SlotRef& wanted) const;  // throws if there is no such slot
  std::vector<Node*> Producers() const;

  void Connect(size_t input, Source source);  // a null node disconnects
  void AddControlInput(Node& source);
  void RemoveControlInput(Node& source);

  std::string name, type;
  Side inputs{"input"}, outputs{"output"};
  std::vector<Node*> control_inputs;
  std::vector<Node*> users;  // once for each edge
  Attributes attrs;
  Attributes declared;  // the defaults, with an empty value for each required attribute
  std::vector<Role> roles;
  std::string leftovers;  // what a file says of it that has no place here, in a form that only Python reads
  std::string error;      // the first from a setter that has no status
  Component* owner = nullptr;
};

struct GraphBody {
  std::string Describe() const { return "graph " + Quoted(name); }

  std::string name;
  std::vector<NodePtr> nodes;  // starting with those given to SetInputs
  std::vector<std::pair<NodePtr, size_t>> outputs;
  std::vector<NodePtr> targets;
  std::vector<NodePtr> added;    // by AddOp
  std::string leftovers, error;  // as in Node

  // Set by the session that holds the graph. It gives an invalid graph if there has been no run.
  std::function<ge::Graph()> compiled;
  std::mutex compiled_mutex;  // threads may add one graph to several sessions
};

struct Access {
  static const Attribute* Of(const ge::AttrValue& value) { return value.attribute_.get(); }
  static GraphBody& Of(const ge::Graph& graph) { return *graph.body_; }
  static Node& Of(const ge::GNode& node) { return Of(node.op_); }
  static Node& Of(const ge::Operator& op) {
    if (op.IsEmpty()) throw Error("the operator is empty: assign it one that has a type, such as op::Data()");
    return *op.node_;
  }

  static bool HasOriginShape(const ge::TensorDesc& desc) { return desc.has_origin_shape_; }
  static ge::Format GivenOriginFormat(const ge::TensorDesc& desc) { return desc.origin_format_; }

  static ge::AttrValue ToValue(Attribute attribute) {
    ge::AttrValue value;
    value.attribute_ = std::make_shared<Attribute>(std::move(attribute));
    return value;
  }
  static ge::Operator ToOperator(Node& node) {
    ge::Operator op;
    op.node_ = node.Handle();
    return op;
  }
  static ge::GNode ToGNode(Node& node) {
    ge::GNode result;
    result.op_ = ToOperator(node);
    return result;
  }
};

}  // namespace ge_run
