// An operator: a handle to one node, with its ports, attributes and subgraphs.
#pragma once

#include "attr_value.h"

namespace ge_run {

struct Node;

// A parameter that names an input or an output, by its index or by its name.
struct SlotRef {
  template <class Index, class = typename std::enable_if<std::is_convertible<Index, int64_t>::value>::type>
  SlotRef(Index position) : name(""), index(static_cast<int64_t>(position)), is_named(false) {}
  SlotRef(const char* text) : name(text) {}
  SlotRef(const std::string& text) : name(text) {}
  SlotRef(const ge::AscendString& text) : name(text) {}

  Text name;
  int64_t index = 0;
  bool is_named = true;
};

}  // namespace ge_run

namespace ge {

class Graph;
using SubgraphBuilder = std::function<Graph()>;

// Copies share the node, so an object of a subclass may be sliced into an Operator.
//
// The setters that return the operator have no status. Their error is reported at once, and again by the
// AddGraph of any graph that holds the operator.
class Operator {
 public:
  // The kinds of attribute, as REG_OP names them.
  using OpInt = int64_t;
  using OpFloat = float;
  using OpBool = bool;
  using OpType = DataType;
  using OpString = std::string;
  using OpAscendString = AscendString;
  using OpTensor = Tensor;
  using OpBytes = std::vector<uint8_t>;
  using OpListInt = std::vector<int64_t>;
  using OpListFloat = std::vector<float>;
  using OpListBool = std::vector<bool>;
  using OpListType = std::vector<DataType>;
  using OpListString = std::vector<std::string>;
  using OpListAscendString = std::vector<AscendString>;
  using OpListTensor = std::vector<Tensor>;
  using OpListListInt = std::vector<std::vector<int64_t>>;

  Operator();                            // an empty handle
  explicit Operator(ge_run::Text type);  // named for its type, with a number
  Operator(ge_run::Text name, ge_run::Text type);
  Operator(const Operator& other);
  Operator& operator=(const Operator& other);
  virtual ~Operator();

  bool IsEmpty() const { return node_ == nullptr; }
  graphStatus GetName(AscendString& name) const;
  graphStatus GetOpType(AscendString& type) const;
  std::string GetName() const { return Read(&Operator::GetName); }
  std::string GetOpType() const { return Read(&Operator::GetOpType); }

  // Edges

  Operator& SetInput(ge_run::SlotRef input, const Operator& source, ge_run::SlotRef output = 0);
  Operator& SetInput(ge_run::Text dynamic_input, uint32_t index, const Operator& source,
                     ge_run::SlotRef output = 0);
  Operator& AddControlInput(const Operator& source);

  // Ports. The slots of a dynamic port x are x0, x1 and so on, and always stand where the port is declared.

  size_t GetInputsSize() const;
  size_t GetOutputsSize() const;
  void DynamicInputRegister(ge_run::Text port, uint32_t count, bool is_push_back = true);
  void DynamicOutputRegister(ge_run::Text port, uint32_t count, bool is_push_back = true);
  int32_t GetDynamicInputNum(ge_run::Text port) const;
  int32_t GetDynamicOutputNum(ge_run::Text port) const;

  TensorDesc GetInputDesc(ge_run::SlotRef input) const;
  TensorDesc GetOutputDesc(ge_run::SlotRef output) const;
  TensorDesc GetInputDescByName(const char* name) const { return GetInputDesc(name); }
  TensorDesc GetOutputDescByName(const char* name) const { return GetOutputDesc(name); }
  TensorDesc GetDynamicInputDesc(ge_run::Text port, uint32_t index) const;
  TensorDesc GetDynamicOutputDesc(ge_run::Text port, uint32_t index) const;
  graphStatus UpdateInputDesc(ge_run::SlotRef input, const TensorDesc& desc);
  graphStatus UpdateOutputDesc(ge_run::SlotRef output, const TensorDesc& desc);
  graphStatus UpdateDynamicInputDesc(ge_run::Text port, uint32_t index, const TensorDesc& desc);
  graphStatus UpdateDynamicOutputDesc(ge_run::Text port, uint32_t index, const TensorDesc& desc);

  // Attributes

  Operator& SetAttr(ge_run::Text name, const AttrValue& value);
  Operator& SetAttr(ge_run::Text name, std::initializer_list<int64_t> values);

  template <class T>
  graphStatus GetAttr(ge_run::Text name, T& value) const {
    return FindAttr(name).GetAttrValue(value);
  }

  // Subgraphs. Graph::SetInputs calls the builders.

  void SubgraphCountRegister(ge_run::Text role, uint32_t count);
  void SetSubgraphBuilder(ge_run::Text role, uint32_t index, const SubgraphBuilder& builder);
  SubgraphBuilder GetSubgraphBuilder(ge_run::Text role) const;
  SubgraphBuilder GetDynamicSubgraphBuilder(ge_run::Text role, uint32_t index) const;
  Graph GetSubgraph(ge_run::Text role) const;
  Graph GetDynamicSubgraph(ge_run::Text role, uint32_t index) const;

 private:
  friend struct ge_run::Access;

  AttrValue FindAttr(ge_run::Text name) const;  // empty if there is none

  std::string Read(graphStatus (Operator::*getter)(AscendString&) const) const {
    AscendString text;
    (this->*getter)(text);
    return ge_run::ToString(text);
  }

  std::shared_ptr<ge_run::Node> node_;
};

}  // namespace ge
