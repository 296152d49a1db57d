// Saving, loading and dumping a Graph, all of which the child does.
#include <ostream>

#include "child.h"
#include "ge/ge_ir_build.h"

namespace ge {

using namespace ge_run;

namespace {

// GE needs no GEInitialize for these, so without one each has a child of its own.
void CallAnyChild(const char* name, const Child::Write& write, const Child::Read& read = nullptr) {
  const std::shared_ptr<Child> child = InitializedChild();
  (child ? child : std::make_shared<Child>())->Call(name, write, read);
}

}  // namespace

graphStatus Graph::SaveToFile(Text path) const {
  return Guard([&] {
    CallAnyChild("save", [&](Writer& request) {
      request.Graph(*this);
      request.String(path);
    });
  });
}

graphStatus Graph::LoadFromFile(Text path) {
  return Guard([&] {
    GraphBody loaded;
    CallAnyChild(
        "load", [&](Writer& request) { request.String(path); }, [&](Reader& reply) { reply.Graph(loaded); });
    body_->name = loaded.name;
    body_->nodes = loaded.nodes;
    body_->leftovers = loaded.leftovers;
    body_->outputs.clear();
    body_->targets.clear();
    body_->added.clear();
    body_->error.clear();
    body_->compiled = nullptr;
  });
}

graphStatus Graph::Dump(DumpFormat format, std::ostream& stream) const {
  return Guard([&] {
    std::string text;
    const auto write = [&](Writer& request) {
      request.Graph(*this);
      request.Int(static_cast<int64_t>(format));
    };
    CallAnyChild("view", write, [&](Reader& reply) { text = reply.String(); });
    if (!stream.write(text.data(), text.size()))
      throw Error("cannot write " + body_->Describe() + " to the stream");
  });
}

graphStatus Graph::DumpToFile(DumpFormat format, const AscendString& suffix) const {
  return Guard([&] {
    CallAnyChild("dump_view", [&](Writer& request) {
      request.Graph(*this);
      request.Int(static_cast<int64_t>(format));
      request.String(suffix);
    });
  });
}

graphStatus aclgrphDumpGraph(const Graph& graph, const char* file, size_t length) {
  return Guard([&] {
    const std::string path = ToString(file);
    if (path.empty() || path.size() != length) {
      throw Error("aclgrphDumpGraph takes a path and its length, but is given " + Quoted(path) + " and " +
                  std::to_string(length));
    }
    CallAnyChild("dump", [&](Writer& request) {
      request.Graph(graph);
      request.String(path);
    });
  });
}

}  // namespace ge
