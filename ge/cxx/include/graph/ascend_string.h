// Text that crosses into the library. No std::string does, so one library serves both of libstdc++'s ABIs.
#pragma once

#include "types.h"

namespace ge {

class AscendString {
 public:
  AscendString() = default;
  AscendString(const char* text);
  AscendString(const char* text, size_t length);

  const char* GetString() const;  // never null
  size_t GetLength() const;
  size_t Hash() const;

  bool operator==(const AscendString& other) const;
  bool operator<(const AscendString& other) const;
  bool operator!=(const AscendString& other) const { return !(*this == other); }
  bool operator>(const AscendString& other) const { return other < *this; }
  bool operator<=(const AscendString& other) const { return !(other < *this); }
  bool operator>=(const AscendString& other) const { return !(*this < other); }

 private:
  std::shared_ptr<const char> text_;
  size_t length_ = 0;
};

}  // namespace ge

namespace std {

template <>
struct hash<ge::AscendString> {
  size_t operator()(const ge::AscendString& text) const { return text.Hash(); }
};

}  // namespace std

namespace ge_run {

// A parameter that takes any kind of string, where GE has an overload for each. It does not own the text.
struct Text {
  Text(const char* text) : data(text ? text : ""), size(std::strlen(data)) {}
  Text(const std::string& text) : data(text.data()), size(text.size()) {}
  Text(const ge::AscendString& text) : data(text.GetString()), size(text.GetLength()) {}

  const char* data;
  size_t size;
};

inline std::string ToString(Text text) { return std::string(text.data, text.size); }

inline ge::AscendString ToAscend(Text text) { return ge::AscendString(text.data, text.size); }

// These are templates so that only the programs that use them spend time compiling them.
template <class String>
std::vector<ge::AscendString> ToAscendList(const std::vector<String>& texts) {
  std::vector<ge::AscendString> result;
  for (const String& text : texts) result.push_back(ToAscend(text));
  return result;
}

template <class String>
void Assign(std::vector<String>& result, const std::vector<ge::AscendString>& texts) {
  result.clear();
  for (const ge::AscendString& text : texts) result.push_back(ToString(text));
}

// Restricts a template to std::string.
template <class String>
using IfString = typename std::enable_if<std::is_same<String, std::string>::value>::type;

// The library's own access to what the public classes hold.
struct Access;

}  // namespace ge_run
