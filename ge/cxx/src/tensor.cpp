// AscendString, Shape, TensorDesc and Tensor.
#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>

#include "model.h"

namespace ge_run {

Buffer Allocate(size_t size) {
  // With small pages, the faults on a large new buffer take longer than the copy into it.
  const size_t kCacheLine = 64, kHugePage = 2 << 20;
  const bool is_large = size >= 2 * kHugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, is_large ? kHugePage : kCacheLine, std::max<size_t>(size, 1)) != 0) {
    throw Error("there is no memory for a tensor of " + std::to_string(size) + " bytes");
  }
  if (is_large) madvise(memory, size, MADV_HUGEPAGE);
  return Buffer(static_cast<uint8_t*>(memory), [](uint8_t* data) { std::free(data); });
}

}  // namespace ge_run

namespace ge {

using namespace ge_run;

int64_t GetSizeInBytes(int64_t count, DataType type) {
  const int size = GetSizeByDataType(type);
  const int64_t bits = size > kDataTypeSizeBitOffset ? size - kDataTypeSizeBitOffset : 8 * size;
  if (count < 0 || size < 0 || count > (INT64_MAX - 7) / bits) return -1;
  return (count * bits + 7) / 8;
}

// AscendString

AscendString::AscendString(const char* text) : AscendString(text, text ? std::strlen(text) : 0) {}

AscendString::AscendString(const char* text, size_t length) {
  if (text == nullptr) return;
  const auto owner = std::make_shared<std::string>(text, length);
  text_ = std::shared_ptr<const char>(owner, owner->c_str());
  length_ = length;
}

const char* AscendString::GetString() const { return text_ ? text_.get() : ""; }

size_t AscendString::GetLength() const { return length_; }

size_t AscendString::Hash() const { return std::hash<std::string>()(ToString(*this)); }

bool AscendString::operator==(const AscendString& other) const { return ToString(*this) == ToString(other); }

bool AscendString::operator<(const AscendString& other) const { return ToString(*this) < ToString(other); }

// Shape

Shape::Shape(const std::vector<int64_t>& dims) : dims_(dims) {}

std::vector<int64_t> Shape::GetDims() const { return dims_; }

size_t Shape::GetDimNum() const {
  return std::count(dims_.begin(), dims_.end(), UNKNOWN_DIM_NUM) != 0 ? 0 : dims_.size();
}

int64_t Shape::GetDim(size_t index) const { return index < dims_.size() ? dims_[index] : 0; }

graphStatus Shape::SetDim(size_t index, int64_t value) {
  return Guard([&] {
    if (index >= dims_.size()) {
      throw Error("a shape of rank " + std::to_string(dims_.size()) + " has no dim " + std::to_string(index));
    }
    dims_[index] = value;
  });
}

int64_t Shape::GetShapeSize() const {
  int64_t size = dims_.empty() ? 0 : 1;
  for (const int64_t dim : dims_) {
    if (dim < 0 || __builtin_mul_overflow(size, dim, &size)) return UNKNOWN_DIM;
  }
  return size;
}

// TensorDesc

TensorDesc::TensorDesc() = default;
TensorDesc::TensorDesc(Shape shape, Format format, DataType type) { Update(shape, format, type); }
TensorDesc::TensorDesc(const TensorDesc&) = default;
TensorDesc& TensorDesc::operator=(const TensorDesc&) = default;
TensorDesc::~TensorDesc() = default;

void TensorDesc::Update(const Shape& shape, Format format, DataType type) {
  shape_ = shape;
  format_ = format;
  type_ = type;
}

void TensorDesc::SetShape(const Shape& shape) { shape_ = shape; }

graphStatus TensorDesc::SetUnknownDimNumShape() {
  shape_ = Shape({UNKNOWN_DIM_NUM});
  return GRAPH_SUCCESS;
}

void TensorDesc::SetOriginShape(const Shape& shape) {
  origin_shape_ = shape;
  has_origin_shape_ = true;
}

graphStatus TensorDesc::GetName(AscendString& name) const {
  name = name_;
  return GRAPH_SUCCESS;
}

void TensorDesc::SetName(Text name) { name_ = ToAscend(name); }

graphStatus TensorDesc::GetShapeRange(ShapeRange& range) const {
  range = range_;
  return GRAPH_SUCCESS;
}

graphStatus TensorDesc::SetShapeRange(const ShapeRange& range) {
  range_ = range;
  return GRAPH_SUCCESS;
}

// Tensor

namespace {

void RequireData(const uint8_t* data, size_t size) {
  if (data != nullptr || size == 0) return;
  throw Error("a tensor is given a null pointer to " + std::to_string(size) + " bytes");
}

}  // namespace

struct Tensor::Body {
  TensorDesc desc;
  Buffer data;
  size_t size = 0;
  std::max_align_t nothing = {};  // what an empty tensor points to
};

Tensor::Tensor() : body_(std::make_shared<Body>()) {}
Tensor::Tensor(const TensorDesc& desc) : Tensor() { body_->desc = desc; }
Tensor::Tensor(const TensorDesc& desc, const uint8_t* data, size_t size) : Tensor(desc) {
  SetData(data, size);
}
Tensor::Tensor(const TensorDesc& desc, const std::vector<uint8_t>& data) : Tensor(desc) { SetData(data); }
Tensor::Tensor(const Tensor&) = default;
Tensor& Tensor::operator=(const Tensor&) = default;
Tensor::~Tensor() = default;

Tensor Tensor::Clone() const { return Tensor(body_->desc, GetData(), GetSize()); }

TensorDesc Tensor::GetTensorDesc() const { return body_->desc; }
DataType Tensor::GetDataType() const { return body_->desc.GetDataType(); }
Format Tensor::GetFormat() const { return body_->desc.GetFormat(); }
Placement Tensor::GetPlacement() const { return body_->desc.GetPlacement(); }
size_t Tensor::GetShapeDimNum() const { return body_->desc.GetShape().GetDimNum(); }
int64_t Tensor::GetShapeDim(size_t index) const { return body_->desc.GetShape().GetDim(index); }

graphStatus Tensor::SetTensorDesc(const TensorDesc& desc) {
  return Guard([&] { body_->desc = desc; });
}

graphStatus Tensor::SetDataType(DataType type) {
  return Guard([&] { body_->desc.SetDataType(type); });
}

graphStatus Tensor::SetFormat(Format format) {
  return Guard([&] { body_->desc.SetFormat(format); });
}

graphStatus Tensor::SetPlacement(Placement placement) {
  return Guard([&] { body_->desc.SetPlacement(placement); });
}

const uint8_t* Tensor::GetData() const { return Tensor(*this).GetData(); }

uint8_t* Tensor::GetData() {
  return body_->data ? body_->data.get() : reinterpret_cast<uint8_t*>(&body_->nothing);
}

size_t Tensor::GetSize() const { return body_->size; }

graphStatus Tensor::SetData(const uint8_t* data, size_t size) {
  return Guard([&] {
    RequireData(data, size);
    Buffer copy = Allocate(size);  // before the old one goes: `data` may point into it
    std::copy_n(data, size, copy.get());
    body_->data = std::move(copy);
    body_->size = size;
  });
}

graphStatus Tensor::SetData(const std::vector<uint8_t>& data) { return SetData(data.data(), data.size()); }

graphStatus Tensor::SetData(uint8_t* data, size_t size, const DeleteFunc& deleter) {
  return Guard([&] {
    RequireData(data, size);
    if (!deleter) throw Error("a tensor is given an empty deleter: leave it out to have the data copied");
    body_->data = Buffer(data, deleter);
    body_->size = size;
  });
}

graphStatus Tensor::SetData(Text text) { return SetData(std::vector<AscendString>(1, ToAscend(text))); }

graphStatus Tensor::SetData(const std::vector<AscendString>& texts) {
  std::string stored(texts.size() * sizeof(StringHead), '\0');
  for (size_t index = 0; index < texts.size(); ++index) {
    const StringHead head = {static_cast<int64_t>(stored.size()),
                             static_cast<int64_t>(texts[index].GetLength())};
    std::memcpy(&stored[index * sizeof head], &head, sizeof head);
    stored.append(texts[index].GetString(), head.len + 1);
  }
  return SetData(reinterpret_cast<const uint8_t*>(stored.data()), stored.size());
}

}  // namespace ge
