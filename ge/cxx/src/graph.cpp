// Building, searching and editing a Graph. Its files are in files.cpp.
#include <algorithm>

#include "model.h"

namespace ge {

using namespace ge_run;

namespace {

using Output = std::pair<NodePtr, size_t>;

// Runs an edit, after which the graph is no longer the one that a session compiled.
graphStatus Change(GraphBody& graph, const std::function<void()>& edit, std::string* first_error = nullptr) {
  graph.compiled = nullptr;
  return Guard(edit, first_error);
}

std::set<Node*> Members(const GraphBody& graph) {
  std::set<Node*> members;
  for (const NodePtr& node : graph.nodes) members.insert(node.get());
  return members;
}

// `starts`, then all that edges lead to from them in either direction.
std::vector<NodePtr> Reachable(const std::vector<Operator>& starts) {
  std::vector<NodePtr> found;
  std::set<Node*> seen;
  const auto visit = [&](Node* node) {
    if (seen.insert(node).second) found.push_back(node->Handle());
  };
  for (const Operator& op : starts) visit(&Access::Of(op));
  for (size_t next = 0; next < found.size(); ++next) {
    const Node& node = *found[next];
    for (Node* producer : node.Producers()) visit(producer);
    for (Node* user : node.users) visit(user);
  }
  return found;
}

void BuildSubgraphs(Node& node) {
  for (Role& role : node.roles) {
    for (Subgraph& subgraph : role.subgraphs) {
      if (subgraph.builder && !subgraph.graph.IsValid()) subgraph.graph = subgraph.builder();
    }
  }
}

void SkipOutsiders(GraphBody& graph) {
  if (graph.nodes.empty()) return;
  const std::set<Node*> members = Members(graph);
  const auto is_outside = [&](const NodePtr& node) {
    if (members.count(node.get()) != 0) return false;
    Warn(node->Describe() + " was not connected to the inputs of " + graph.Describe() +
         " when SetInputs built it, so as in GE it is skipped");
    return true;
  };
  std::vector<Output> outputs;
  for (const Output& output : graph.outputs) {
    if (!is_outside(output.first)) outputs.push_back(output);
  }
  graph.outputs.swap(outputs);
  graph.targets.erase(std::remove_if(graph.targets.begin(), graph.targets.end(), is_outside),
                      graph.targets.end());
}

// The graph's nodes, and the operators that were only given to AddOp.
std::vector<NodePtr> Known(const GraphBody& graph) {
  std::vector<NodePtr> known = graph.nodes;
  std::set<Node*> seen = Members(graph);
  for (const NodePtr& node : graph.added) {
    if (seen.insert(node.get()).second) known.push_back(node);
  }
  return known;
}

Graph AsCompiled(const Graph& graph) {
  GraphBody& body = Access::Of(graph);
  std::lock_guard<std::mutex> lock(body.compiled_mutex);
  Graph compiled;
  if (body.compiled) Guard([&] { compiled = body.compiled(); });
  return compiled.IsValid() ? compiled : graph;
}

// The graph and those nested in it, each once.
std::vector<GraphBody*> Walk(const Graph& root) {
  std::vector<GraphBody*> found = {&Access::Of(root)};
  std::set<GraphBody*> seen = {found.front()};
  for (size_t next = 0; next < found.size(); ++next) {
    for (const NodePtr& node : found[next]->nodes) {
      for (const Role& role : node->roles) {
        for (const Subgraph& subgraph : role.subgraphs) {
          GraphBody* body = &Access::Of(subgraph.graph);
          if (seen.insert(body).second) found.push_back(body);
        }
      }
    }
  }
  return found;
}

}  // namespace

Graph::Graph() : Graph("graph") {}
Graph::Graph(Text name) : body_(std::make_shared<GraphBody>()) { body_->name = ToString(name); }
Graph::Graph(const Graph&) = default;
Graph& Graph::operator=(const Graph&) = default;
Graph::~Graph() = default;

bool Graph::IsValid() const { return !body_->nodes.empty(); }

graphStatus Graph::GetName(AscendString& name) const {
  return Guard([&] { name = ToAscend(body_->name); });
}

// Building from operators

Graph& Graph::SetInputs(const std::vector<Operator>& inputs) {
  const auto build = [&] {
    if (inputs.empty())
      throw Error(body_->Describe() + " is given no inputs: list its Data, Const or Variable nodes");
    body_->nodes = Reachable(inputs);
    for (const NodePtr& node : body_->nodes) BuildSubgraphs(*node);
    SkipOutsiders(*body_);
  };
  Change(*body_, build, &body_->error);
  return *this;
}

Graph& Graph::SetOutputs(const std::vector<Operator>& outputs) {
  std::vector<std::pair<Operator, std::vector<size_t>>> whole;
  for (const Operator& op : outputs) whole.emplace_back(op, std::vector<size_t>());
  return SetOutputs(whole);
}

Graph& Graph::SetOutputs(const std::vector<std::pair<Operator, std::vector<size_t>>>& outputs) {
  const auto choose = [&] {
    body_->outputs.clear();
    for (const auto& output : outputs) {
      const NodePtr node = Access::Of(output.first).Handle();
      for (const size_t index : output.second)
        body_->outputs.emplace_back(node, node->Find(node->outputs, index));
      if (!output.second.empty()) continue;
      for (size_t index = 0; index < node->outputs.slots.size(); ++index)
        body_->outputs.emplace_back(node, index);
      if (node->outputs.slots.empty()) body_->targets.push_back(node);
    }
    SkipOutsiders(*body_);
  };
  Change(*body_, choose, &body_->error);
  return *this;
}

Graph& Graph::SetOutputs(const std::vector<std::pair<Operator, AscendString>>& outputs) {
  std::vector<std::pair<Operator, std::vector<size_t>>> indexed;
  const auto look_up = [&] {
    for (const auto& output : outputs) {
      const Node& node = Access::Of(output.first);
      indexed.emplace_back(output.first, std::vector<size_t>(1, node.Find(node.outputs, output.second)));
    }
  };
  Guard(look_up, &body_->error);
  return SetOutputs(indexed);
}

Graph& Graph::SetTargets(const std::vector<Operator>& targets) {
  const auto choose = [&] {
    for (const Operator& op : targets) body_->targets.push_back(Access::Of(op).Handle());
    SkipOutsiders(*body_);
  };
  Change(*body_, choose, &body_->error);
  return *this;
}

graphStatus Graph::AddOp(const Operator& op) {
  return Guard([&] { body_->added.push_back(Access::Of(op).Handle()); });
}

// Searching. Finding nothing is an answer, so it is not reported as an error.

graphStatus Graph::FindOpByName(Text name, Operator& op) const {
  for (const NodePtr& node : Known(*body_)) {
    if (node->name != ToString(name)) continue;
    op = Access::ToOperator(*node);
    return GRAPH_SUCCESS;
  }
  return GRAPH_FAILED;
}

graphStatus Graph::FindOpByType(Text type, std::vector<Operator>& ops) const {
  for (const NodePtr& node : Known(*body_)) {
    if (node->type == ToString(type)) ops.push_back(Access::ToOperator(*node));
  }
  return GRAPH_SUCCESS;
}

graphStatus Graph::GetAllOpName(std::vector<AscendString>& names) const {
  for (const NodePtr& node : Known(*body_)) names.push_back(ToAscend(node->name));
  return GRAPH_SUCCESS;
}

std::vector<GNode> Graph::GetDirectNode() const {
  const Graph shown = AsCompiled(*this);
  std::vector<GNode> nodes;
  for (const NodePtr& node : shown.body_->nodes) nodes.push_back(Access::ToGNode(*node));
  return nodes;
}

std::vector<GNode> Graph::GetAllNodes() const {
  const Graph shown = AsCompiled(*this);
  std::vector<GNode> nodes;
  for (const GraphBody* graph : Walk(shown)) {
    for (const NodePtr& node : graph->nodes) nodes.push_back(Access::ToGNode(*node));
  }
  return nodes;
}

GNodePtr Graph::FindNodeByName(const AscendString& name) const {
  for (const GraphBody* graph : Walk(*this)) {
    for (const NodePtr& node : graph->nodes) {
      if (node->name == ToString(name)) return std::make_shared<GNode>(Access::ToGNode(*node));
    }
  }
  return nullptr;
}

// Editing

GNode Graph::AddNodeByOp(const Operator& op) {
  GNode added;
  const auto add = [&] {
    const NodePtr node = Access::Of(op).Handle();
    BuildSubgraphs(*node);
    if (std::count(body_->nodes.begin(), body_->nodes.end(), node) == 0) body_->nodes.push_back(node);
    added = Access::ToGNode(*node);
  };
  Change(*body_, add, &body_->error);
  return added;
}

graphStatus Graph::RemoveNode(GNode& handle) {
  return Change(*body_, [&] {
    Node& node = Access::Of(handle);
    const auto position = std::find(body_->nodes.begin(), body_->nodes.end(), node.Handle());
    if (position == body_->nodes.end()) throw Error(node.Describe() + " is not in " + body_->Describe());
    body_->nodes.erase(position);
    std::set<Node*> readers(node.users.begin(), node.users.end());
    readers.insert(&node);
    for (Node* reader : readers) {
      const auto is_cut = [&](const Node* source) { return reader == &node || source == &node; };
      for (size_t input = 0; input < reader->inputs.slots.size(); ++input) {
        if (is_cut(reader->inputs.slots[input].source.node)) reader->Connect(input, {nullptr, 0});
      }
      for (Node* source : std::vector<Node*>(reader->control_inputs)) {
        if (is_cut(source)) reader->RemoveControlInput(*source);
      }
    }
  });
}

graphStatus Graph::AddDataEdge(GNode& source, int32_t output, GNode& user, int32_t input) {
  return Change(*body_, [&] {
    Node &producer = Access::Of(source), &reader = Access::Of(user);
    const size_t slot = reader.Find(reader.inputs, input);
    if (reader.inputs.slots[slot].source.node != nullptr) {
      throw Error("input " + std::to_string(input) + " of " + reader.Describe() +
                  " is connected already: remove that edge first");
    }
    reader.Connect(slot, {&producer, producer.Find(producer.outputs, output)});
  });
}

graphStatus Graph::AddControlEdge(GNode& source, GNode& user) {
  return Change(*body_, [&] { Access::Of(user).AddControlInput(Access::Of(source)); });
}

graphStatus Graph::RemoveEdge(GNode& source, int32_t output, GNode& user, int32_t input) {
  return Change(*body_, [&] {
    Node &producer = Access::Of(source), &reader = Access::Of(user);
    if (output == -1 && input == -1) return reader.RemoveControlInput(producer);
    const size_t slot = reader.Find(reader.inputs, input);
    const Source& read = reader.inputs.slots[slot].source;
    if (read.node != &producer || read.slot != producer.Find(producer.outputs, output)) {
      throw Error("input " + std::to_string(input) + " of " + reader.Describe() + " does not read output " +
                  std::to_string(output) + " of " + producer.Describe());
    }
    reader.Connect(slot, {nullptr, 0});
  });
}

}  // namespace ge
