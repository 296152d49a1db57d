// A graph: built from operators, or loaded from a file.
#pragma once

#include <iosfwd>

#include "gnode.h"

namespace ge_run {
struct GraphBody;
}

namespace ge {

using GraphPtr = std::shared_ptr<Graph>;

// A handle: copies share the graph.
class Graph {
 public:
  enum class DumpFormat : uint32_t { kOnnx, kTxt, kReadable };

  Graph();
  explicit Graph(ge_run::Text name);
  // There is no move, so a graph always has a body.
  Graph(const Graph& other);
  Graph& operator=(const Graph& other);
  ~Graph();

  bool IsValid() const;  // whether it has been built or loaded
  graphStatus GetName(AscendString& name) const;
  std::string GetName() const {
    AscendString name;
    GetName(name);
    return ge_run::ToString(name);
  }

  // Building from operators

  // Builds the graph, of all the operators that edges now lead to from `inputs`, in either direction.
  Graph& SetInputs(const std::vector<Operator>& inputs);
  // With no outputs and no targets, the graph returns every output that no operator reads.
  Graph& SetOutputs(const std::vector<Operator>& outputs);
  Graph& SetOutputs(const std::vector<std::pair<Operator, std::vector<size_t>>>& outputs);
  Graph& SetOutputs(const std::vector<std::pair<Operator, AscendString>>& outputs);
  template <class String, class = ge_run::IfString<String>>
  Graph& SetOutputs(const std::vector<std::pair<Operator, String>>& outputs) {
    std::vector<std::pair<Operator, AscendString>> named;
    for (const auto& output : outputs) named.emplace_back(output.first, ge_run::ToAscend(output.second));
    return SetOutputs(named);
  }
  // Operators that must run although no output needs them.
  Graph& SetTargets(const std::vector<Operator>& targets);
  // Lets the three functions below find an operator before it is connected.
  graphStatus AddOp(const Operator& op);

  graphStatus FindOpByName(ge_run::Text name, Operator& op) const;
  graphStatus FindOpByType(ge_run::Text type, std::vector<Operator>& ops) const;
  graphStatus GetAllOpName(std::vector<AscendString>& names) const;
  template <class String, class = ge_run::IfString<String>>
  graphStatus GetAllOpName(std::vector<String>& names) const {
    std::vector<AscendString> found;
    const graphStatus status = GetAllOpName(found);
    ge_run::Assign(names, found);
    return status;
  }

  // Nodes. Once a session has run the graph, and while it holds it, these two list it as it was compiled.

  std::vector<GNode> GetDirectNode() const;
  std::vector<GNode> GetAllNodes() const;  // with those of the subgraphs

  // Editing. An index of -1 on both sides means a control edge.

  GNodePtr FindNodeByName(const AscendString& name) const;
  GNode AddNodeByOp(const Operator& op);
  graphStatus RemoveNode(GNode& node);
  graphStatus AddDataEdge(GNode& source, int32_t output, GNode& user, int32_t input);
  graphStatus AddControlEdge(GNode& source, GNode& user);
  graphStatus RemoveEdge(GNode& source, int32_t output, GNode& user, int32_t input);

  // Files

  graphStatus SaveToFile(ge_run::Text path) const;  // as text if it ends in .txt or .pbtxt
  graphStatus LoadFromFile(ge_run::Text path);      // any graph file that ge-run reads, or an ONNX model
  graphStatus Dump(DumpFormat format, std::ostream& stream) const;
  graphStatus DumpToFile(DumpFormat format, const AscendString& suffix) const;

 private:
  friend struct ge_run::Access;
  std::shared_ptr<ge_run::GraphBody> body_;
};

}  // namespace ge
