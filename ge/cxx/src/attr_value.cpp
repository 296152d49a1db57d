// Attributes to and from the C++ types that programs use for them.
#include "model.h"

namespace ge {
namespace {

using ge_run::Attribute;
using AttributePtr = std::shared_ptr<const Attribute>;

template <class Stored>
using Field = std::vector<Stored> Attribute::*;

template <class Stored, class Values>
AttributePtr MakeList(const char* kind, Field<Stored> field, const Values& values) {
  const auto attribute = std::make_shared<Attribute>();
  attribute->kind = kind;
  for (const auto& value : values) ((*attribute).*field).push_back(value);
  return attribute;
}

template <class Stored, class T>
AttributePtr MakeOne(const char* kind, Field<Stored> field, const T& value) {
  return MakeList(kind, field, std::initializer_list<T>{value});
}

std::vector<Tensor> Clones(std::vector<Tensor> tensors) {
  for (Tensor& tensor : tensors) tensor = tensor.Clone();
  return tensors;
}

template <class T, class Stored>
bool Fits(const Stored&) {
  return true;
}

template <class T>
bool Fits(int64_t value) {
  return static_cast<T>(value) == value;
}

template <class Stored, class T>
graphStatus GetList(const AttributePtr& attribute, const char* kind, Field<Stored> field,
                    std::vector<T>& values) {
  if (attribute == nullptr || attribute->kind != kind) return GRAPH_FAILED;
  std::vector<T> converted;
  for (const Stored& value : (*attribute).*field) {
    if (!Fits<T>(value)) return GRAPH_FAILED;
    converted.push_back(static_cast<T>(value));
  }
  values.swap(converted);
  return GRAPH_SUCCESS;
}

template <class Stored, class T>
graphStatus GetOne(const AttributePtr& attribute, const char* kind, Field<Stored> field, T& value) {
  std::vector<T> values;
  const graphStatus status = GetList(attribute, kind, field, values);
  if (status == GRAPH_SUCCESS) value = values.front();
  return status;
}

}  // namespace

#define GE_RUN_LIST_KIND(T, kind, field) \
  AttrValue::AttrValue(const std::vector<T>& values) \
      : attribute_(MakeList(kind, &Attribute::field, values)) {} \
  graphStatus AttrValue::GetAttrValue(std::vector<T>& values) const { \
    return GetList(attribute_, kind, &Attribute::field, values); \
  }

// A kind and its list.
#define GE_RUN_KINDS(T, Parameter, kind, field) \
  AttrValue::AttrValue(Parameter value) : attribute_(MakeOne(kind, &Attribute::field, value)) {} \
  graphStatus AttrValue::GetAttrValue(T& value) const { \
    return GetOne(attribute_, kind, &Attribute::field, value); \
  } \
  GE_RUN_LIST_KIND(T, "List" kind, field)

GE_RUN_KINDS(int64_t, int64_t, "Int", ints)
GE_RUN_KINDS(int32_t, int32_t, "Int", ints)
GE_RUN_KINDS(uint32_t, uint32_t, "Int", ints)
GE_RUN_KINDS(bool, bool, "Bool", ints)
GE_RUN_KINDS(DataType, DataType, "Type", ints)
GE_RUN_KINDS(float, float, "Float", floats)
GE_RUN_KINDS(AscendString, const AscendString&, "String", strings)
GE_RUN_LIST_KIND(std::vector<int64_t>, "ListListInt", rows)

AttrValue::AttrValue(std::initializer_list<int64_t> values) : AttrValue(std::vector<int64_t>(values)) {}

// Tensors are cloned both ways, since a later SetData on the program's handle must not reach the graph.

AttrValue::AttrValue(const Tensor& value)
    : attribute_(MakeOne("Tensor", &Attribute::tensors, value.Clone())) {}

AttrValue::AttrValue(const std::vector<Tensor>& values)
    : attribute_(MakeList("ListTensor", &Attribute::tensors, Clones(values))) {}

graphStatus AttrValue::GetAttrValue(Tensor& value) const {
  const graphStatus status = GetOne(attribute_, "Tensor", &Attribute::tensors, value);
  if (status == GRAPH_SUCCESS) value = value.Clone();
  return status;
}

graphStatus AttrValue::GetAttrValue(std::vector<Tensor>& values) const {
  const graphStatus status = GetList(attribute_, "ListTensor", &Attribute::tensors, values);
  if (status == GRAPH_SUCCESS) values = Clones(values);
  return status;
}

AttrValue::AttrValue(const std::vector<uint8_t>& bytes)
    : attribute_(MakeOne("Bytes", &Attribute::strings,
                         AscendString(reinterpret_cast<const char*>(bytes.data()), bytes.size()))) {}

graphStatus AttrValue::GetAttrValue(std::vector<uint8_t>& bytes) const {
  AscendString text;
  const graphStatus status = GetOne(attribute_, "Bytes", &Attribute::strings, text);
  if (status == GRAPH_SUCCESS) bytes.assign(text.GetString(), text.GetString() + text.GetLength());
  return status;
}

graphStatus AttrValue::SetAttrValue(const AttrValue& value) {
  attribute_ = value.attribute_;
  return GRAPH_SUCCESS;
}

graphStatus AttrValue::GetAttrValue(AttrValue& value) const {
  return attribute_ ? value.SetAttrValue(*this) : GRAPH_FAILED;
}

}  // namespace ge
