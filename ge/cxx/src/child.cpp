#include "child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>

namespace ge_run {
namespace {

const int64_t kProtocol = 1;  // as in server.py
const int kChildSocket = 3, kChildMemory = 4;

// The child keeps none of the program's other files open, and imports nothing from the working directory.
const char kBootstrap[] =
    "import os, sys; os.closerange(5, 65536); sys.path[:] = filter(None, sys.path); "
    "from ge.cxx.server import main; main(3, 4)";

// Takes over a new descriptor, under a number above the standard streams and those that the child is given.
void Adopt(Descriptor& owner, int number) {
  Descriptor original;
  original.Reset(number);
  if (number >= 0) owner.Reset(fcntl(number, F_DUPFD_CLOEXEC, kChildMemory + 1));
  if (owner.number() < 0) throw SystemError("cannot open a channel to Python");
}

template <class SystemCall>
ssize_t Uninterrupted(SystemCall call) {
  ssize_t result;
  do {
    result = call();
  } while (result < 0 && errno == EINTR);
  return result;
}

}  // namespace

Child::Child() : parent_(getpid()) {
  const char* chosen = std::getenv("GE_RUN_PYTHON");
  python_ = chosen != nullptr && *chosen != '\0' ? chosen : GE_RUN_PYTHON;
  Spawn();
  try {
    uint8_t probe;
    Call(
        "start", [](Writer& request) { request.Int(kProtocol); },
        [&](Reader& reply) { can_borrow_ = reply.Borrow(&probe, 1); });
  } catch (const Error& error) {
    if (IsRunning()) {
      Stop(error.what());
      throw;
    }
    throw Error(error.what() + std::string(" as it started: is ge-run installed for it?"));
  }
}

void Child::Spawn() {
  // A socket, since writing to a pipe whose reader has died would kill the program with SIGPIPE.
  int ends[2] = {-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
  Descriptor far_end;
  Adopt(socket_, ends[0]);
  Adopt(far_end, ends[1]);
  Adopt(memory_.file, memfd_create("ge-run", MFD_CLOEXEC));

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, far_end.number(), kChildSocket);
  posix_spawn_file_actions_adddup2(&actions, memory_.file.number(), kChildMemory);
  const char* arguments[] = {python_.c_str(), "-c", kBootstrap, nullptr};
  const int failure =
      posix_spawnp(&pid_, arguments[0], &actions, nullptr, const_cast<char**>(arguments), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    throw Error("cannot start " + python_ + ": " + std::strerror(failure) +
                ". Build the program again, or set GE_RUN_PYTHON to a Python that has ge-run");
  }
}

void Child::Call(const char* name, const Write& write, const Read& read) {
  if (getpid() != parent_)
    throw Error("this process is a fork: call GEInitialize in it, and make a new Session");
  std::lock_guard<std::mutex> lock(mutex_);
  if (pid_ < 0) throw Error(why_stopped_);

  char folder[PATH_MAX];
  Writer request(memory_);
  request.String(name);
  request.String(getcwd(folder, sizeof folder));
  request.Int(can_borrow_);
  write(request);
  uint64_t size = request.size();
  if (!Exchange(size)) throw Error(why_stopped_ = "the Python process (" + python_ + ") " + Reap());

  Reader reply(memory_.Reserve(size), size, pid_);
  reply.List([&] { Warn(reply.String()); });
  const std::string error = reply.String();
  if (!error.empty()) throw Error(error);
  if (read) read(reply);
}

// Sends the size of the request, and replaces it with that of the reply.
bool Child::Exchange(uint64_t& size) {
  const int socket = socket_.number();
  return Uninterrupted([&] { return send(socket, &size, sizeof size, MSG_NOSIGNAL); }) == sizeof size &&
         Uninterrupted([&] { return recv(socket, &size, sizeof size, MSG_WAITALL); }) == sizeof size;
}

// Hangs up, which makes the child exit, and tells how it ended.
std::string Child::Reap() {
  shutdown(socket_.number(), SHUT_RDWR);
  socket_.Reset();
  memory_.Unmap();
  memory_.file.Reset();
  int status = 0;
  const bool is_known = Uninterrupted([&] { return waitpid(pid_, &status, 0); }) == pid_;
  pid_ = -1;
  if (!is_known) return "ended";  // the program collects its children itself
  if (WIFSIGNALED(status)) return "was killed by signal " + std::to_string(WTERMSIG(status));
  return "exited with status " + std::to_string(WEXITSTATUS(status));
}

void Child::Stop(const std::string& reason) {
  if (getpid() != parent_) return;
  std::lock_guard<std::mutex> lock(mutex_);
  if (pid_ < 0) return;
  Reap();
  why_stopped_ = reason;
}

bool Child::IsRunning() {
  if (getpid() != parent_) return false;
  std::lock_guard<std::mutex> lock(mutex_);
  return pid_ >= 0;
}

}  // namespace ge_run
