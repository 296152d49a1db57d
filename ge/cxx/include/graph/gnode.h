// A node of a graph that has been built or loaded.
#pragma once

#include "operator.h"

namespace ge {

class GNode;
using GNodePtr = std::shared_ptr<GNode>;

class GNode {
 public:
  graphStatus GetName(AscendString& name) const { return op_.GetName(name); }
  graphStatus GetType(AscendString& type) const { return op_.GetOpType(type); }

  size_t GetInputsSize() const { return op_.GetInputsSize(); }
  size_t GetOutputsSize() const { return op_.GetOutputsSize(); }
  graphStatus GetInputDesc(int32_t index, TensorDesc& desc) const;
  graphStatus GetOutputDesc(int32_t index, TensorDesc& desc) const;
  graphStatus UpdateInputDesc(int32_t index, const TensorDesc& desc);
  graphStatus UpdateOutputDesc(int32_t index, const TensorDesc& desc);

  // What an input reads: a node and one of its outputs. The node is null if the input is not connected.
  std::pair<GNodePtr, int32_t> GetInDataNodesAndPortIndexs(int32_t index) const;
  // What reads an output: nodes, each with one of its inputs.
  std::vector<std::pair<GNodePtr, int32_t>> GetOutDataNodesAndPortIndexs(int32_t index) const;
  std::vector<GNodePtr> GetInControlNodes() const;
  std::vector<GNodePtr> GetOutControlNodes() const;

  bool HasAttr(const AscendString& name) const;
  graphStatus SetAttr(const AscendString& name, const AttrValue& value) const;

  template <class T>
  graphStatus GetAttr(const AscendString& name, T& value) const {
    return op_.GetAttr(name, value);
  }

 private:
  friend struct ge_run::Access;
  Operator op_;
};

}  // namespace ge
