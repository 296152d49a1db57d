// GEInitialize, GEFinalize and Session.
#include <algorithm>
#include <atomic>

#include "child.h"
#include "queue.h"

namespace ge_run {
namespace {

struct Runtime {
  std::mutex mutex;
  std::shared_ptr<Child> child;
  std::atomic<uint64_t> session_count{0};
  Queue queue;
};

}  // namespace

std::shared_ptr<Child> InitializedChild() {
  Runtime& runtime = Singleton<Runtime>();
  std::lock_guard<std::mutex> lock(runtime.mutex);
  return runtime.child;
}

struct SessionBody {
  // Sends a request about one of the session's graphs.
  void Call(const char* name, uint32_t graph_id, const Child::Write& write = nullptr,
            const Child::Read& read = nullptr) {
    if (!error.empty()) throw Error(error);
    const auto write_all = [&](Writer& request) {
      request.Int(id);
      request.Int(graph_id);
      if (write) write(request);
    };
    child->Call(name, write_all, read);
  }

  // Returns a token that lives for as long as the session holds the graph.
  std::shared_ptr<void> Add(uint32_t graph_id, const ge::Graph& graph, const Options& options) {
    std::lock_guard<std::mutex> lock(mutex);
    try {
      Call("add", graph_id, [&](Writer& request) {
        request.Options(options);
        request.Graph(graph);
      });
    } catch (const Error& failure) {
      if (held.count(graph_id) == 0) refused[graph_id] = failure.what();
      throw;
    }
    refused.erase(graph_id);
    return held[graph_id] = std::make_shared<uint32_t>(graph_id);
  }

  void Remove(uint32_t graph_id) {
    std::lock_guard<std::mutex> lock(mutex);
    refused.erase(graph_id);
    held.erase(graph_id);
    Call("remove", graph_id);
  }

  // Most programs ignore the status of AddGraph, so its reason is given again.
  void CheckAdded(uint32_t graph_id) {
    std::lock_guard<std::mutex> lock(mutex);
    if (refused.count(graph_id) == 0) return;
    throw Error("graph " + std::to_string(graph_id) + " could not be added: " + refused[graph_id]);
  }

  std::vector<ge::Tensor> Run(uint32_t graph_id, std::vector<ge::Tensor> inputs) {
    CheckAdded(graph_id);
    std::vector<ge::Tensor> outputs;
    const auto read = [&](Reader& reply) {
      outputs = reply.Tensors();
      reply.List([&] {  // the inputs that the graph writes to
        ge::Tensor& input = inputs.at(reply.Int());
        const Text bytes = reply.Bytes();
        std::copy_n(bytes.data, std::min(bytes.size, input.GetSize()), input.GetData());
      });
    };
    Call("run", graph_id, [&](Writer& request) { request.Tensors(inputs); }, read);
    return outputs;
  }

  ge::Graph Compiled(uint32_t graph_id) {
    ge::Graph graph;
    if (!child->IsRunning()) return graph;
    Call("compiled", graph_id, nullptr, [&](Reader& reply) {
      if (reply.Int() != 0) reply.Graph(Access::Of(graph));
    });
    return graph;
  }

  const uint64_t id = Singleton<Runtime>().session_count++;
  const std::shared_ptr<Child> child = InitializedChild();
  std::string error;  // of the constructor, which has no status
  std::mutex mutex;
  std::map<uint32_t, std::shared_ptr<void>> held;
  std::map<uint32_t, std::string> refused;
  std::atomic<bool> has_queued{false};
};

}  // namespace ge_run

namespace ge {

using namespace ge_run;

Status GEInitialize(const Options& options) {
  return Guard([&] {
    Runtime& runtime = Singleton<Runtime>();
    std::lock_guard<std::mutex> lock(runtime.mutex);
    if (runtime.child && runtime.child->IsRunning()) {
      return Warn("GEInitialize has been called already, so as in GE this call and its options are ignored");
    }
    const auto child = std::make_shared<Child>();
    child->Call("initialize", [&](Writer& request) { request.Options(options); });
    runtime.child = child;
  });
}

Status GEFinalize() {
  return Guard([] {
    Runtime& runtime = Singleton<Runtime>();
    runtime.queue.Drain();
    std::lock_guard<std::mutex> lock(runtime.mutex);
    if (runtime.child) runtime.child->Stop("the session was closed by GEFinalize");
    runtime.child.reset();
  });
}

Session::Session(const Options& options) : body_(std::make_shared<SessionBody>()) {
  const auto open = [&] {
    if (!body_->child) throw Error("a Session needs a successful GEInitialize first");
    body_->child->Call("open", [&](Writer& request) {
      request.Int(body_->id);
      request.Options(options);
    });
  };
  Guard(open, &body_->error);
}

Session::~Session() {
  if (body_->has_queued) Singleton<Runtime>().queue.Drain();
  if (!body_->error.empty() || !body_->child->IsRunning()) return;
  Guard([&] { body_->child->Call("close", [&](Writer& request) { request.Int(body_->id); }); });
}

uint64_t Session::GetSessionId() const { return body_->id; }

Status Session::AddGraph(uint32_t graph_id, const Graph& graph) {
  return AddGraph(graph_id, graph, Options());
}

Status Session::AddGraph(uint32_t graph_id, const Graph& graph, const Options& options) {
  return Guard([&] {
    const std::weak_ptr<void> token = body_->Add(graph_id, graph, options);
    const std::weak_ptr<SessionBody> holder = body_;
    std::lock_guard<std::mutex> lock(Access::Of(graph).compiled_mutex);
    Access::Of(graph).compiled = [=] {
      const std::shared_ptr<SessionBody> session = holder.lock();
      return session && !token.expired() ? session->Compiled(graph_id) : Graph();
    };
  });
}

Status Session::AddGraphWithCopy(uint32_t graph_id, const Graph& graph) {
  return AddGraphWithCopy(graph_id, graph, Options());
}

Status Session::AddGraphWithCopy(uint32_t graph_id, const Graph& graph, const Options& options) {
  return Guard([&] { body_->Add(graph_id, graph, options); });
}

Status Session::RemoveGraph(uint32_t graph_id) {
  if (body_->has_queued) Singleton<Runtime>().queue.Drain();
  return Guard([&] { body_->Remove(graph_id); });
}

Status Session::CompileGraph(uint32_t graph_id) {
  return Guard([&] {
    body_->CheckAdded(graph_id);
    body_->Call("compile", graph_id);
  });
}

Status Session::RunGraph(uint32_t graph_id, const std::vector<Tensor>& inputs, std::vector<Tensor>& outputs) {
  return Guard([&] { outputs = body_->Run(graph_id, inputs); });
}

Status Session::RunGraphAsync(uint32_t graph_id, const std::vector<Tensor>& inputs,
                              RunAsyncCallback callback) {
  return Guard([&] {
    if (!callback) throw Error("RunGraphAsync is given an empty callback");
    const std::shared_ptr<SessionBody> session = body_;
    session->has_queued = true;
    Singleton<Runtime>().queue.Post([=] {
      std::vector<Tensor> outputs;
      const Status status = Guard([&] { outputs = session->Run(graph_id, inputs); });
      Guard([&] { callback(status, outputs); });
    });
  });
}

}  // namespace ge
