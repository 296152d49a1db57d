#include "wire.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace ge_run {
namespace {

const int kMaxNesting = 64;

size_t Padded(size_t size) { return (size + 7) / 8 * 8; }

}  // namespace

Error SystemError(const std::string& what) { return Error(what + ": " + std::strerror(errno)); }

void Descriptor::Reset(int number) {
  if (number_ >= 0) close(number_);
  number_ = number;
}

uint8_t* SharedMemory::Reserve(size_t size) {
  if (size <= size_) return data_;
  const size_t wanted = std::max<size_t>(2 * size, 1 << 20);  // a page costs nothing until it is written
  struct stat status;
  void* data = MAP_FAILED;
  if (fstat(file.number(), &status) == 0 &&
      (static_cast<size_t>(status.st_size) >= wanted || ftruncate(file.number(), wanted) == 0)) {
    data = mmap(nullptr, wanted, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
  }
  if (data == MAP_FAILED) throw SystemError("cannot share " + std::to_string(size) + " bytes with Python");
  Unmap();
  size_ = wanted;
  return data_ = static_cast<uint8_t*>(data);
}

void SharedMemory::Unmap() {
  if (data_ != nullptr) munmap(data_, size_);
  data_ = nullptr;
  size_ = 0;
}

// Writing

void Writer::Append(const void* data, size_t size) {
  if (size != 0) std::memcpy(memory_.Reserve(size_ + Padded(size)) + size_, data, size);
  size_ += Padded(size);
}

void Writer::Int(int64_t value) { Append(&value, sizeof value); }

void Writer::Bytes(const void* data, size_t size) {
  Int(size);
  Append(data, size);
}

void Writer::Options(const ge_run::Options& options) {
  List(options, [&](const ge_run::Options::value_type& option) {
    String(option.first);
    String(option.second);
  });
}

void Writer::Desc(const ge::TensorDesc& desc) {
  Numbers(std::vector<int64_t>{desc.GetDataType(), desc.GetFormat(), Access::GivenOriginFormat(desc),
                               Access::HasOriginShape(desc)});
  Numbers(desc.GetShape().GetDims());
  Numbers(desc.GetOriginShape().GetDims());
}

void Writer::Tensors(const std::vector<ge::Tensor>& tensors) {
  List(tensors, [&](const ge::Tensor& tensor) {
    Desc(tensor.GetTensorDesc());
    Bytes(tensor.GetData(), tensor.GetSize());
  });
}

void Writer::Attrs(const Attributes& attrs) {
  const Attribute none = {};
  List(attrs, [&](const Attributes::value_type& entry) {
    const Attribute& attribute = Access::Of(entry.second) ? *Access::Of(entry.second) : none;
    String(entry.first);
    String(attribute.kind);
    Numbers(attribute.ints);
    Numbers(attribute.floats);
    List(attribute.strings, [&](const ge::AscendString& text) { String(text); });
    Tensors(attribute.tensors);
    List(attribute.rows, [&](const std::vector<int64_t>& row) { Numbers(row); });
  });
}

void Writer::Slots(const Side& side) {
  List(side.slots, [&](const Slot& slot) {
    String(slot.name);
    Int(slot.has_desc);
    if (slot.has_desc) Desc(slot.desc);
  });
}

void Writer::Graph(const ge::Graph& handle, int depth) {
  const GraphBody& graph = Access::Of(handle);
  if (!graph.error.empty()) throw Error(graph.error);
  if (!handle.IsValid())
    throw Error(graph.Describe() + " has no nodes: call SetInputs or LoadFromFile first");
  if (depth > kMaxNesting)
    throw Error("subgraphs nest deeper than the limit of " + std::to_string(kMaxNesting));

  std::map<const Node*, int64_t> numbers = {{nullptr, -1}};
  String(graph.name);
  String(graph.leftovers);
  List(graph.nodes, [&](const NodePtr& node) {
    if (!node->error.empty()) throw Error(node->error);
    numbers.emplace(node.get(), numbers.size() - 1);
    String(node->name);
    String(node->type);
    String(node->leftovers);
    Slots(node->inputs);
    Slots(node->outputs);
    Attrs(node->attrs);
    Attrs(node->declared);
    List(node->roles, [&](const Role& role) {
      String(role.name);
      List(role.subgraphs, [&](const Subgraph& subgraph) {
        if (!subgraph.builder)
          throw Error(node->Describe() + " has no builder for subgraph " + Quoted(role.name));
        Graph(subgraph.graph, depth + 1);
      });
    });
  });

  const auto write_number = [&](const Node* node) {
    if (numbers.count(node) != 0) return Int(numbers[node]);
    throw Error(node->Describe() + " is used, but is not in " + graph.Describe() +
                ": connect it before SetInputs");
  };
  for (const NodePtr& node : graph.nodes) {
    for (const Slot& input : node->inputs.slots) {
      write_number(input.source.node);
      Int(input.source.slot);
    }
    List(node->control_inputs, write_number);
  }
  List(graph.outputs, [&](const std::pair<NodePtr, size_t>& output) {
    write_number(output.first.get());
    Int(output.second);
  });
  List(graph.targets, [&](const NodePtr& target) { write_number(target.get()); });
}

// Reading

const uint8_t* Reader::Take(size_t size) {
  if (size > left_ || Padded(size) > left_) throw Error("the reply from Python is cut short");
  left_ -= Padded(size);
  next_ += Padded(size);
  return next_ - Padded(size);
}

int64_t Reader::Int() { return *reinterpret_cast<const int64_t*>(Take(sizeof(int64_t))); }

Text Reader::Bytes() {
  Text bytes = "";
  bytes.size = Int();
  bytes.data = reinterpret_cast<const char*>(Take(bytes.size));
  return bytes;
}

bool Reader::Borrow(uint8_t* target, size_t size) {
  const int64_t address = Int();
  for (size_t done = 0; done < size;) {
    const iovec local = {target + done, size - done};
    const iovec remote = {reinterpret_cast<void*>(address + done), size - done};
    const ssize_t count = process_vm_readv(child_, &local, 1, &remote, 1, 0);
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

ge::TensorDesc Reader::Desc() {
  const std::vector<int64_t> fields = Numbers<int64_t>();
  const ge::Shape shape(Numbers<int64_t>()), origin_shape(Numbers<int64_t>());
  ge::TensorDesc desc(shape, static_cast<ge::Format>(fields.at(1)), static_cast<ge::DataType>(fields.at(0)));
  desc.SetOriginFormat(static_cast<ge::Format>(fields.at(2)));
  if (fields.at(3) != 0) desc.SetOriginShape(origin_shape);
  desc.SetRealDimCnt(shape.GetDimNum());
  return desc;
}

std::vector<ge::Tensor> Reader::Tensors() {
  std::vector<ge::Tensor> tensors;
  List([&] {
    ge::TensorDesc desc = Desc();
    const bool is_lent = Int() != 0;
    const size_t size = Int();
    Buffer data = Allocate(size);
    if (!is_lent) std::memcpy(data.get(), Take(size), size);
    if (is_lent && !Borrow(data.get(), size)) throw SystemError("cannot read a tensor from Python");
    desc.SetSize(size);
    tensors.emplace_back(desc);
    tensors.back().SetData(data.release(), size, data.get_deleter());
  });
  return tensors;
}

Attributes Reader::Attrs() {
  Attributes attrs;
  List([&] {
    const std::string name = String();
    Attribute attribute;
    attribute.kind = String();
    attribute.ints = Numbers<int64_t>();
    attribute.floats = Numbers<float>();
    List([&] { attribute.strings.push_back(ToAscend(Bytes())); });
    attribute.tensors = Tensors();
    List([&] { attribute.rows.push_back(Numbers<int64_t>()); });
    attrs[name] = Access::ToValue(std::move(attribute));
  });
  return attrs;
}

void Reader::Slots(Side& side) {
  List([&] {
    Slot slot;
    slot.name = String();
    slot.has_desc = Int() != 0;
    if (slot.has_desc) slot.desc = Desc();
    side.slots.push_back(slot);
  });
}

// Python sends the outputs and targets as a NetOutput node, and no declared attributes.
void Reader::Graph(GraphBody& graph) {
  graph.name = String();
  graph.leftovers = String();
  List([&] {
    const std::string name = String();
    const NodePtr node = Node::Make(name, String());
    graph.nodes.push_back(node);
    node->leftovers = String();
    Slots(node->inputs);
    Slots(node->outputs);
    node->attrs = Attrs();
    List([&] {
      Role role = {String(), {}};
      List([&] {
        const ge::Graph subgraph;
        Graph(Access::Of(subgraph));
        role.subgraphs.push_back({[subgraph] { return subgraph; }, subgraph});
      });
      node->roles.push_back(role);
    });
  });
  for (const NodePtr& node : graph.nodes) {
    for (size_t input = 0; input < node->inputs.slots.size(); ++input) {
      const int64_t number = Int();
      const size_t slot = Int();
      if (number >= 0) node->Connect(input, {graph.nodes.at(number).get(), slot});
    }
    List([&] { node->AddControlInput(*graph.nodes.at(Int())); });
  }
}

}  // namespace ge_run
