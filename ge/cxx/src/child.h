// The Python process that does the work. ge/cxx/server.py is its program.
#pragma once

#include "wire.h"

namespace ge_run {

class Child {
 public:
  using Write = std::function<void(Writer&)>;
  using Read = std::function<void(Reader&)>;

  Child();  // starts it, or throws
  ~Child() { Stop("it has been stopped"); }

  // Sends one request and waits for the reply. Passes on the child's warnings, and throws its error.
  void Call(const char* request, const Write& write, const Read& read = nullptr);

  // Ends the process. Each later call fails with `reason`.
  void Stop(const std::string& reason);
  bool IsRunning();

 private:
  void Spawn();
  bool Exchange(uint64_t& size);
  std::string Reap();

  const pid_t parent_;
  pid_t pid_ = -1;
  bool can_borrow_ = false;
  std::string python_;
  std::string why_stopped_;
  Descriptor socket_;
  SharedMemory memory_;
  std::mutex mutex_;  // one request at a time
};

// The child that GEInitialize started, or null.
std::shared_ptr<Child> InitializedChild();

}  // namespace ge_run
