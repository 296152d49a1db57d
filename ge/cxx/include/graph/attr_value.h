// The value of an attribute, of any kind.
#pragma once

#include "tensor.h"

namespace ge_run {
struct Attribute;
}

namespace ge {

// Each kind converts to it, so one SetAttr stands for all of GE's overloads.
class AttrValue {
 public:
  AttrValue() = default;
  AttrValue(int64_t value);
  AttrValue(int32_t value);
  AttrValue(uint32_t value);
  AttrValue(float value);
  AttrValue(double value) : AttrValue(static_cast<float>(value)) {}
  AttrValue(bool value);
  AttrValue(DataType value);
  AttrValue(const AscendString& value);
  AttrValue(const char* value) : AttrValue(AscendString(value)) {}
  AttrValue(const std::string& value) : AttrValue(ge_run::ToAscend(value)) {}
  AttrValue(const Tensor& value);  // copies the data
  AttrValue(std::initializer_list<int64_t> values);
  AttrValue(const std::vector<int64_t>& values);
  AttrValue(const std::vector<int32_t>& values);
  AttrValue(const std::vector<uint32_t>& values);
  AttrValue(const std::vector<float>& values);
  AttrValue(const std::vector<bool>& values);
  AttrValue(const std::vector<DataType>& values);
  AttrValue(const std::vector<AscendString>& values);
  AttrValue(const std::vector<Tensor>& values);
  AttrValue(const std::vector<std::vector<int64_t>>& values);
  AttrValue(const std::vector<uint8_t>& bytes);
  template <class String, class = ge_run::IfString<String>>
  AttrValue(const std::vector<String>& values) : AttrValue(ge_run::ToAscendList(values)) {}

  graphStatus SetAttrValue(const AttrValue& value);

  // Each fails, and leaves its argument as it was, if the value is of another kind or does not fit.
  graphStatus GetAttrValue(AttrValue& value) const;
  graphStatus GetAttrValue(int64_t& value) const;
  graphStatus GetAttrValue(int32_t& value) const;
  graphStatus GetAttrValue(uint32_t& value) const;
  graphStatus GetAttrValue(float& value) const;
  graphStatus GetAttrValue(bool& value) const;
  graphStatus GetAttrValue(DataType& value) const;
  graphStatus GetAttrValue(AscendString& value) const;
  graphStatus GetAttrValue(Tensor& value) const;
  graphStatus GetAttrValue(std::vector<int64_t>& values) const;
  graphStatus GetAttrValue(std::vector<int32_t>& values) const;
  graphStatus GetAttrValue(std::vector<uint32_t>& values) const;
  graphStatus GetAttrValue(std::vector<float>& values) const;
  graphStatus GetAttrValue(std::vector<bool>& values) const;
  graphStatus GetAttrValue(std::vector<DataType>& values) const;
  graphStatus GetAttrValue(std::vector<AscendString>& values) const;
  graphStatus GetAttrValue(std::vector<Tensor>& values) const;
  graphStatus GetAttrValue(std::vector<std::vector<int64_t>>& values) const;
  graphStatus GetAttrValue(std::vector<uint8_t>& bytes) const;

  template <class String, class = ge_run::IfString<String>>
  graphStatus GetAttrValue(String& value) const {
    AscendString text;
    const graphStatus status = GetAttrValue(text);
    if (status == GRAPH_SUCCESS) value = ge_run::ToString(text);
    return status;
  }

  template <class String, class = ge_run::IfString<String>>
  graphStatus GetAttrValue(std::vector<String>& values) const {
    std::vector<AscendString> texts;
    const graphStatus status = GetAttrValue(texts);
    if (status == GRAPH_SUCCESS) ge_run::Assign(values, texts);
    return status;
  }

 private:
  friend struct ge_run::Access;
  std::shared_ptr<const ge_run::Attribute> attribute_;
};

}  // namespace ge
