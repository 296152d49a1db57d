// Shapes, tensor descriptions and tensors.
#pragma once

#include "ascend_string.h"

namespace ge {

class Shape {
 public:
  Shape() = default;
  explicit Shape(const std::vector<int64_t>& dims);

  std::vector<int64_t> GetDims() const;
  size_t GetDimNum() const;            // 0 for an unknown rank
  int64_t GetDim(size_t index) const;  // 0 past the last one
  graphStatus SetDim(size_t index, int64_t value);

  // The number of elements. As in GE it is 0 for a scalar, and -1 for an unknown shape.
  int64_t GetShapeSize() const;

 private:
  std::vector<int64_t> dims_;
};

// A value: copies are independent. The origin shape and format equal the stored ones until they are set.
class TensorDesc {
 public:
  using ShapeRange = std::vector<std::pair<int64_t, int64_t>>;

  TensorDesc();
  explicit TensorDesc(Shape shape, Format format = FORMAT_ND, DataType type = DT_FLOAT);
  // Defined in the library, which saves each program from compiling them.
  TensorDesc(const TensorDesc& other);
  TensorDesc& operator=(const TensorDesc& other);
  ~TensorDesc();

  void Update(const Shape& shape, Format format = FORMAT_ND, DataType type = DT_FLOAT);
  Shape GetShape() const { return shape_; }
  void SetShape(const Shape& shape);
  graphStatus SetUnknownDimNumShape();
  Format GetFormat() const { return format_; }
  void SetFormat(Format format) { format_ = format; }
  DataType GetDataType() const { return type_; }
  void SetDataType(DataType type) { type_ = type; }
  Shape GetOriginShape() const { return has_origin_shape_ ? origin_shape_ : shape_; }
  void SetOriginShape(const Shape& shape);
  Format GetOriginFormat() const { return origin_format_ == FORMAT_RESERVED ? format_ : origin_format_; }
  void SetOriginFormat(Format format) { origin_format_ = format; }

  // These are kept for the program to read back. No result depends on them.
  Placement GetPlacement() const { return placement_; }
  void SetPlacement(Placement placement) { placement_ = placement; }
  int64_t GetRealDimCnt() const { return real_dim_count_; }
  void SetRealDimCnt(int64_t count) { real_dim_count_ = count; }
  int64_t GetSize() const { return size_; }
  void SetSize(int64_t size) { size_ = size; }
  std::string GetName() const { return ge_run::ToString(name_); }
  graphStatus GetName(AscendString& name) const;
  void SetName(ge_run::Text name);
  graphStatus GetShapeRange(ShapeRange& range) const;
  graphStatus SetShapeRange(const ShapeRange& range);

 private:
  friend struct ge_run::Access;

  Shape shape_, origin_shape_;
  bool has_origin_shape_ = false;
  Format format_ = FORMAT_ND, origin_format_ = FORMAT_RESERVED;
  DataType type_ = DT_FLOAT;
  Placement placement_ = kPlacementHost;
  int64_t real_dim_count_ = 0, size_ = 0;
  AscendString name_;
  ShapeRange range_;
};

// A handle: copies share one desc and one buffer. Data is copied in, unless a deleter comes with it.
class Tensor {
 public:
  using DeleteFunc = std::function<void(uint8_t*)>;

  Tensor();
  explicit Tensor(const TensorDesc& desc);
  Tensor(const TensorDesc& desc, const uint8_t* data, size_t size);
  Tensor(const TensorDesc& desc, const std::vector<uint8_t>& data);
  // There is no move, so a tensor always has a body.
  Tensor(const Tensor& other);
  Tensor& operator=(const Tensor& other);
  ~Tensor();

  Tensor Clone() const;

  TensorDesc GetTensorDesc() const;
  graphStatus SetTensorDesc(const TensorDesc& desc);
  DataType GetDataType() const;
  graphStatus SetDataType(DataType type);
  Format GetFormat() const;
  graphStatus SetFormat(Format format);
  Placement GetPlacement() const;
  graphStatus SetPlacement(Placement placement);
  size_t GetShapeDimNum() const;
  int64_t GetShapeDim(size_t index) const;

  const uint8_t* GetData() const;  // never null
  uint8_t* GetData();
  size_t GetSize() const;  // in bytes
  graphStatus SetData(const uint8_t* data, size_t size);
  graphStatus SetData(const std::vector<uint8_t>& data);
  graphStatus SetData(uint8_t* data, size_t size, const DeleteFunc& deleter);

  // The elements of a DT_STRING tensor.
  graphStatus SetData(ge_run::Text text);
  graphStatus SetData(const std::vector<AscendString>& texts);
  template <class String, class = ge_run::IfString<String>>
  graphStatus SetData(const std::vector<String>& texts) {
    return SetData(ge_run::ToAscendList(texts));
  }

 private:
  struct Body;
  std::shared_ptr<Body> body_;
};

}  // namespace ge
