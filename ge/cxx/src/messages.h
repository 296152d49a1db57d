// Errors and warnings. Inside the library an error is an exception; the public functions make it a status.
#pragma once

#include <stdexcept>

#include "ge/ge_api.h"

namespace ge_run {

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void ReportError(const std::string& message);
void Warn(const std::string& message);

// A name as a message shows it: in quotes, with control characters escaped.
std::string Quoted(const std::string& name);

// Runs `action`, and reports what it throws. `first_error` keeps the message, unless it has one.
ge::Status Guard(const std::function<void()>& action, std::string* first_error = nullptr);

// The one T of the process. It is never destroyed, since a program's static objects may need it at exit.
template <class T>
T& Singleton() {
  static T* const instance = new T;
  return *instance;
}

}  // namespace ge_run
