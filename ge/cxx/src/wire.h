// The messages between the library and its child. ge/cxx/wire.py is the other end, and describes the format.
#pragma once

#include <sys/types.h>

#include "model.h"

namespace ge_run {

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { Reset(); }

  void Reset(int number = -1);
  int number() const { return number_; }

 private:
  int number_ = -1;
};

// The memory that both processes map. It holds one message at a time, and whoever writes makes it grow.
class SharedMemory {
 public:
  ~SharedMemory() { Unmap(); }

  uint8_t* Reserve(size_t size);  // moves the memory, and keeps its content
  void Unmap();

  Descriptor file;

 private:
  uint8_t* data_ = nullptr;
  size_t size_ = 0;
};

class Writer {
 public:
  explicit Writer(SharedMemory& memory) : memory_(memory) {}
  size_t size() const { return size_; }

  void Int(int64_t value);
  void Bytes(const void* data, size_t size);
  void String(Text text) { Bytes(text.data, text.size); }
  template <class T>
  void Numbers(const std::vector<T>& values) {
    Bytes(values.data(), values.size() * sizeof(T));
  }
  template <class Items, class WriteOne>
  void List(const Items& items, WriteOne write_one) {
    Int(items.size());
    for (const auto& item : items) write_one(item);
  }

  void Options(const ge_run::Options& options);
  void Tensors(const std::vector<ge::Tensor>& tensors);
  void Graph(const ge::Graph& graph, int depth = 0);

 private:
  void Append(const void* data, size_t size);
  void Desc(const ge::TensorDesc& desc);
  void Attrs(const Attributes& attrs);
  void Slots(const Side& side);

  SharedMemory& memory_;
  size_t size_ = 0;
};

class Reader {
 public:
  Reader(const uint8_t* data, size_t size, pid_t child) : next_(data), left_(size), child_(child) {}

  int64_t Int();
  Text Bytes();  // valid until the next message
  std::string String() { return ToString(Bytes()); }
  template <class T>
  std::vector<T> Numbers() {
    const Text bytes = Bytes();
    const T* first = reinterpret_cast<const T*>(bytes.data);
    return std::vector<T>(first, first + bytes.size / sizeof(T));
  }
  template <class ReadOne>
  void List(ReadOne read_one) {
    for (int64_t count = Int(); count > 0; --count) read_one();
  }

  // Reads an address, and copies from there in the child's own memory. False if the system forbids that.
  bool Borrow(uint8_t* target, size_t size);

  std::vector<ge::Tensor> Tensors();
  void Graph(GraphBody& graph);

 private:
  const uint8_t* Take(size_t size);
  ge::TensorDesc Desc();
  Attributes Attrs();
  void Slots(Side& side);

  const uint8_t* next_;
  size_t left_;
  pid_t child_;
};

// An error that ends with what errno says.
Error SystemError(const std::string& what);

}  // namespace ge_run
