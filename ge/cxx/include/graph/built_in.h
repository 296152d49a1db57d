// What the generated family headers, such as array_ops.h, make ge-run's own operators from.
//
// A REG_OP for each would add seconds to every compilation. So the accessors of a port or an attribute are
// written once for each name, as a mixin, and an operator is an alias that costs nothing until it is used.
#pragma once

#include "operator_reg.h"

#define GE_RUN_MIXIN(name, accessors) \
  template <class Self, class Base> \
  struct name : Base { \
    accessors \
  };

namespace ge_run {

// `type` derives from all the mixins, and through them from Operator.
template <class Self, template <class, class> class... Mixins>
struct Stacked {
  using type = ge::Operator;
};

template <class Self, template <class, class> class First, template <class, class> class... Rest>
struct Stacked<Self, First, Rest...> {
  using type = First<Self, typename Stacked<Self, Rest...>::type>;
};

template <class Declaration, template <class, class> class... Mixins>
class BuiltIn : public Stacked<BuiltIn<Declaration, Mixins...>, Mixins...>::type {
 public:
  BuiltIn() { Become(ge::Operator(Declaration::Type())); }
  explicit BuiltIn(Text name) { Become(ge::Operator(name, Declaration::Type())); }

 private:
  void Become(const ge::Operator& op) {
    ge::Operator::operator=(op);
    Declaration::Declare(Signature(*this));
  }
};

namespace op {}

}  // namespace ge_run

namespace ge {
namespace op {

// With a using-directive, a class that the program declares in ge::op hides ours, whichever comes first.
using namespace ::ge_run::op;

}  // namespace op
}  // namespace ge
