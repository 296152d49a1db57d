// REG_OP, which declares an operator as a class with an accessor for each port and attribute.
#pragma once

#include "graph.h"

namespace ge_run {

// Gives a new operator its ports, attributes and subgraphs, in the order of their declaration.
class Signature {
 public:
  explicit Signature(ge::Operator& op) : op_(op) {}

  Signature& Input(const char* name);
  Signature& DynamicInput(const char* name);
  Signature& Output(const char* name);
  Signature& DynamicOutput(const char* name);
  Signature& Attr(const char* name, const ge::AttrValue& default_value);
  Signature& RequiredAttr(const char* name);
  Signature& Subgraph(const char* name);
  Signature& DynamicSubgraph(const char* name);
  void End() {}

 private:
  ge::Operator& op_;
};

// What a setter takes besides its attribute's own C++ type: GE's other strings, and a literal 0. GE reads the
// latter as an empty std::function and sets nothing.
ge::Operator& SetOtherType(ge::Operator& op, const char* name, int64_t zero);
ge::Operator& SetOtherType(ge::Operator& op, const char* name, const ge::AscendString& value);
ge::Operator& SetOtherType(ge::Operator& op, const char* name, const std::vector<ge::AscendString>& values);

template <class Given, class Declared>
using IfOtherType = typename std::enable_if<!std::is_convertible<const Given&, Declared>::value>::type;

template <class T>
T ReadAttr(const ge::Operator& op, const char* name) {
  T value = T();
  op.GetAttr(name, value);
  return value;
}

}  // namespace ge_run

// The accessors of each part of a signature. `Self` is the operator's class.

#define GE_RUN_INPUT(x) \
  static std::string name_in_##x() { return #x; } \
  Self& set_input_##x(const ::ge::Operator& source, ::ge_run::SlotRef output = 0) { \
    return static_cast<Self&>(this->SetInput(#x, source, output)); \
  } \
  Self& set_input_##x##_by_name(const ::ge::Operator& source, const char* output) { \
    return static_cast<Self&>(this->SetInput(#x, source, output)); \
  } \
  ::ge::TensorDesc get_input_desc_##x() const { return this->GetInputDesc(#x); } \
  ::ge::graphStatus update_input_desc_##x(const ::ge::TensorDesc& desc) { \
    return this->UpdateInputDesc(#x, desc); \
  }

#define GE_RUN_OUTPUT(y) \
  static std::string name_out_##y() { return #y; } \
  ::ge::TensorDesc get_output_desc_##y() const { return this->GetOutputDesc(#y); } \
  ::ge::graphStatus update_output_desc_##y(const ::ge::TensorDesc& desc) { \
    return this->UpdateOutputDesc(#y, desc); \
  }

#define GE_RUN_DYNAMIC_INPUT(x) \
  Self& create_dynamic_input_##x(uint32_t count, bool is_push_back = true) { \
    this->DynamicInputRegister(#x, count, is_push_back); \
    return static_cast<Self&>(*this); \
  } \
  Self& create_dynamic_input_byindex_##x(uint32_t count, size_t) { return create_dynamic_input_##x(count); } \
  Self& set_dynamic_input_##x(uint32_t index, const ::ge::Operator& source, ::ge_run::SlotRef output = 0) { \
    return static_cast<Self&>(this->SetInput(#x, index, source, output)); \
  } \
  ::ge::TensorDesc get_dynamic_input_desc_##x(uint32_t index) const { \
    return this->GetDynamicInputDesc(#x, index); \
  } \
  ::ge::graphStatus update_dynamic_input_desc_##x(uint32_t index, const ::ge::TensorDesc& desc) { \
    return this->UpdateDynamicInputDesc(#x, index, desc); \
  }

#define GE_RUN_DYNAMIC_OUTPUT(y) \
  Self& create_dynamic_output_##y(uint32_t count, bool is_push_back = true) { \
    this->DynamicOutputRegister(#y, count, is_push_back); \
    return static_cast<Self&>(*this); \
  } \
  ::ge::TensorDesc get_dynamic_output_desc_##y(uint32_t index) const { \
    return this->GetDynamicOutputDesc(#y, index); \
  } \
  ::ge::graphStatus update_dynamic_output_desc_##y(uint32_t index, const ::ge::TensorDesc& desc) { \
    return this->UpdateDynamicOutputDesc(#y, index, desc); \
  }

#define GE_RUN_ATTR(a, Type) \
  static std::string name_attr_##a() { return #a; } \
  Self& set_attr_##a(const Type& value) { return static_cast<Self&>(this->SetAttr(#a, value)); } \
  template <class Given, class = ::ge_run::IfOtherType<Given, Type>> \
  Self& set_attr_##a(const Given& value) { \
    return static_cast<Self&>(::ge_run::SetOtherType(*this, #a, value)); \
  } \
  Type get_attr_##a() const { return ::ge_run::ReadAttr<Type>(*this, #a); } \
  template <class Wanted> \
  ::ge::graphStatus get_attr_##a(Wanted& value) const { \
    return this->GetAttr(#a, value); \
  }

#define GE_RUN_SUBGRAPH(g) \
  Self& set_subgraph_builder_##g(const ::ge::SubgraphBuilder& builder) { \
    this->SetSubgraphBuilder(#g, 0, builder); \
    return static_cast<Self&>(*this); \
  } \
  ::ge::SubgraphBuilder get_subgraph_builder_##g() const { return this->GetSubgraphBuilder(#g); } \
  ::ge::Graph get_subgraph_##g() const { return this->GetSubgraph(#g); }

#define GE_RUN_DYNAMIC_SUBGRAPH(g) \
  Self& create_dynamic_subgraph_##g(uint32_t count) { \
    this->SubgraphCountRegister(#g, count); \
    return static_cast<Self&>(*this); \
  } \
  Self& set_dynamic_subgraph_builder_##g(uint32_t index, const ::ge::SubgraphBuilder& builder) { \
    this->SetSubgraphBuilder(#g, index, builder); \
    return static_cast<Self&>(*this); \
  } \
  ::ge::SubgraphBuilder get_dynamic_subgraph_builder_##g(uint32_t index) const { \
    return this->GetDynamicSubgraphBuilder(#g, index); \
  } \
  ::ge::Graph get_dynamic_subgraph_##g(uint32_t index) const { return this->GetDynamicSubgraph(#g, index); }

// A declaration looks like one chain of calls, yet each clause must add members to the class. So a clause
// finishes the member function that is open, adds its accessors, and opens the next function with a Signature
// for the next dot. Each function calls the next one.
//
// Type lists are never evaluated: the operator's Python declaration checks the types.

// clang-format off
#define GE_RUN_CLAUSE(next, accessors) \
    next(); \
  } \
 public: \
  accessors \
 private: \
  void next() { \
    ::ge_run::Signature(*this)

#define REG_OP(Type) \
  namespace op { \
  class Type : public ::ge::Operator { \
    using Self = Type; \
   public: \
    Type() : ::ge::Operator(#Type) { Declare(); } \
    explicit Type(::ge_run::Text name) : ::ge::Operator(name, #Type) { Declare(); } \
   private: \
    void Declare() { \
      ::ge_run::Signature(*this)

#define INPUT(x, ...)          Input(#x);           GE_RUN_CLAUSE(AfterInput_##x, GE_RUN_INPUT(x))
#define OPTIONAL_INPUT(x, ...) Input(#x);           GE_RUN_CLAUSE(AfterInput_##x, GE_RUN_INPUT(x))
#define DYNAMIC_INPUT(x, ...)  DynamicInput(#x);    GE_RUN_CLAUSE(AfterInputs_##x, GE_RUN_DYNAMIC_INPUT(x))
#define OUTPUT(y, ...)         Output(#y);          GE_RUN_CLAUSE(AfterOutput_##y, GE_RUN_OUTPUT(y))
#define DYNAMIC_OUTPUT(y, ...) DynamicOutput(#y);   GE_RUN_CLAUSE(AfterOutputs_##y, GE_RUN_DYNAMIC_OUTPUT(y))
#define GRAPH(g)               Subgraph(#g);        GE_RUN_CLAUSE(AfterGraph_##g, GE_RUN_SUBGRAPH(g))
#define DYNAMIC_GRAPH(g)       DynamicSubgraph(#g); GE_RUN_CLAUSE(AfterGraphs_##g, GE_RUN_DYNAMIC_SUBGRAPH(g))
#define REQUIRED_ATTR(a, Kind) RequiredAttr(#a);    GE_RUN_CLAUSE(AfterAttr_##a, GE_RUN_ATTR(a, Op##Kind))
#define ATTR(a, Kind, ...) \
  Attr(#a, Op##Kind(__VA_ARGS__));                  GE_RUN_CLAUSE(AfterAttr_##a, GE_RUN_ATTR(a, Op##Kind))
#define DATATYPE(T, ...)       End();               ::ge_run::Signature(*this)

#define OP_END_FACTORY_REG(Type) End(); } }; }
// clang-format on
