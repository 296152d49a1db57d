// Sessions, which run graphs in a Python child process.
//
// A call that fails prints its reason on stderr, keeps it for GEGetErrorMsgV2, and returns FAILED.
#pragma once

#include "../graph/graph.h"
#include "ge_api_types.h"

namespace ge_run {

struct SessionBody;

using Options = std::map<ge::AscendString, ge::AscendString>;

template <class String>
Options ToOptions(const std::map<String, String>& options) {
  Options result;
  for (const auto& option : options) result[ToAscend(option.first)] = ToAscend(option.second);
  return result;
}

}  // namespace ge_run

namespace ge {

// Starts the child. The options are the defaults of every session.
Status GEInitialize(const ge_run::Options& options);
template <class String, class = ge_run::IfString<String>>
Status GEInitialize(const std::map<String, String>& options) {
  return GEInitialize(ge_run::ToOptions(options));
}

// Waits for the runs that were started, closes all sessions, and ends the child.
Status GEFinalize();

// What this thread was told since it last asked, a line for each message.
AscendString GEGetErrorMsgV2();
AscendString GEGetWarningMsgV2();
inline std::string GEGetErrorMsg() { return ge_run::ToString(GEGetErrorMsgV2()); }
inline std::string GEGetWarningMsg() { return ge_run::ToString(GEGetWarningMsgV2()); }

// Holds graphs by number, and the variables that they share. Any number of threads may use one session.
class Session {
 public:
  explicit Session(const ge_run::Options& options);
  template <class String, class = ge_run::IfString<String>>
  explicit Session(const std::map<String, String>& options) : Session(ge_run::ToOptions(options)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();  // waits for the runs that were started

  uint64_t GetSessionId() const;

  // Adds the graph as it is now. If this fails, so does each run of `graph_id`, for the same reason.
  Status AddGraph(uint32_t graph_id, const Graph& graph);
  Status AddGraph(uint32_t graph_id, const Graph& graph, const ge_run::Options& options);
  template <class String, class = ge_run::IfString<String>>
  Status AddGraph(uint32_t graph_id, const Graph& graph, const std::map<String, String>& options) {
    return AddGraph(graph_id, graph, ge_run::ToOptions(options));
  }
  // The same, but the graph goes on listing its nodes as they were written.
  Status AddGraphWithCopy(uint32_t graph_id, const Graph& graph);
  Status AddGraphWithCopy(uint32_t graph_id, const Graph& graph, const ge_run::Options& options);
  Status RemoveGraph(uint32_t graph_id);

  // Compiles for the inputs as they are declared, to find a graph's errors without running it.
  Status CompileGraph(uint32_t graph_id);

  Status RunGraph(uint32_t graph_id, const std::vector<Tensor>& inputs, std::vector<Tensor>& outputs);
  // Runs are made in the order asked for, and `callback` is called on another thread. Leave the inputs
  // unchanged until then.
  Status RunGraphAsync(uint32_t graph_id, const std::vector<Tensor>& inputs, RunAsyncCallback callback);

 private:
  std::shared_ptr<ge_run::SessionBody> body_;
};

}  // namespace ge
