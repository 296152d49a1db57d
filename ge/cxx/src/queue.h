// The thread that makes asynchronous runs. It exists only while there is work.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

namespace ge_run {

class Queue {
 public:
  void Post(const std::function<void()>& task) {
    std::lock_guard<std::mutex> lock(mutex_);
    if (worker_ == std::thread::id()) {
      std::thread thread(&Queue::Work, this);
      worker_ = thread.get_id();
      thread.detach();
    }
    tasks_.push_back(task);
    ++posted_;
  }

  // Waits for the tasks that have been posted so far. A task that calls this would wait for itself, so does
  // not.
  void Drain() {
    std::unique_lock<std::mutex> lock(mutex_);
    const uint64_t due = posted_;
    if (worker_ != std::this_thread::get_id()) progress_.wait(lock, [&] { return finished_ >= due; });
  }

 private:
  void Work() {
    std::unique_lock<std::mutex> lock(mutex_);
    while (!tasks_.empty()) {
      std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      task = nullptr;  // unlocked too: it may own a Session, whose destructor calls Drain
      lock.lock();
      ++finished_;
      progress_.notify_all();
    }
    worker_ = std::thread::id();
  }

  std::mutex mutex_;
  std::condition_variable progress_;
  std::list<std::function<void()>> tasks_;
  uint64_t posted_ = 0, finished_ = 0;
  std::thread::id worker_;
};

}  // namespace ge_run
