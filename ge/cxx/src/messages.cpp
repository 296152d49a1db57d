#include "messages.h"

#include <atomic>
#include <mutex>

namespace ge_run {
namespace {

// The messages of one level that no thread has asked for yet.
class Unread {
 public:
  void Add(const char* level, const std::string& message) {
    // Not std::cerr: programs put their streams into a failed state by printing a null argv[1].
    std::fprintf(stderr, "%s: %s\n", level, message.c_str());
    std::lock_guard<std::mutex> lock(mutex_);
    if (messages_.size() == kMost) messages_.erase(messages_.begin());
    messages_.push_back({ThisThread(), message});
  }

  ge::AscendString Take() {
    std::lock_guard<std::mutex> lock(mutex_);
    std::string text;
    std::vector<Message> others;
    for (const Message& message : messages_) {
      if (message.thread != ThisThread()) {
        others.push_back(message);
      } else {
        text += (text.empty() ? "" : "\n") + message.text;
      }
    }
    messages_.swap(others);
    return ToAscend(text);
  }

 private:
  struct Message {
    uint64_t thread;
    std::string text;
  };
  static const size_t kMost = 256;

  // The system uses its own thread ids again, which would hand a new thread an old one's messages.
  uint64_t ThisThread() {
    static std::atomic<uint64_t> count(0);
    static thread_local const uint64_t number = ++count;
    return number;
  }

  std::mutex mutex_;
  std::vector<Message> messages_;
};

struct Inbox {
  Unread errors, warnings;
};

}  // namespace

void ReportError(const std::string& message) { Singleton<Inbox>().errors.Add("error", message); }

void Warn(const std::string& message) { Singleton<Inbox>().warnings.Add("warning", message); }

std::string Quoted(const std::string& name) {
  std::string text = "'";
  for (const unsigned char byte : name) {
    char escape[5];
    std::snprintf(escape, sizeof escape, byte < ' ' || byte == 0x7F ? "\\x%02x" : "%c", byte);
    text += escape;
  }
  return text + "'";
}

ge::Status Guard(const std::function<void()>& action, std::string* first_error) {
  std::string message;
  try {
    action();
    return ge::SUCCESS;
  } catch (const std::bad_alloc&) {
    message = "the program is out of memory";
  } catch (const std::exception& error) {
    message = error.what();
  }
  ReportError(message);
  if (first_error != nullptr && first_error->empty()) *first_error = message;
  return ge::FAILED;
}

}  // namespace ge_run

ge::AscendString ge::GEGetErrorMsgV2() { return ge_run::Singleton<ge_run::Inbox>().errors.Take(); }

ge::AscendString ge::GEGetWarningMsgV2() { return ge_run::Singleton<ge_run::Inbox>().warnings.Take(); }
