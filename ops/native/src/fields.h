// How a kernel declares its parameters and operands, each once:
//
//   struct Parameters : Fields { Index NAMED(rows), NAMED(channels); bool NAMED(adds); };
//   struct Operands : Fields { Input NAMED(data); OptionalInput NAMED(bias); Output NAMED(out); };
//
// `Parameters{given}` fills every field from the value of that name in Python. A field is a bool,
// Index, float, double, string, DType, Scalar, RoutinePtr, another such struct, or a vector of these.
// Operands join the step in the order of their declaration, inputs first, and `frame[operand]` is
// the pointer: const for an input, null if absent.
#pragma once

#include <stdexcept>
#include <type_traits>

#include "given.h"

#define NAMED(name) name = this->template field<decltype(name)>(#name)

namespace addback::ISA {

using Input = Operand<const float>;
using Output = Operand<float>;
using OptionalInput = Operand<const float, Presence::kOptional>;
using OptionalOutput = Operand<float, Presence::kOptional>;

class Fields {
 public:
  Fields(Given& given) : given_(&given) {}

 protected:
  template <class T>
  T field(const char* name) const { return find(name, Type<T>()); }

 private:
  template <class T>
  struct Type {};

  template <class Element, Presence kPresence>
  Operand<Element, kPresence> find(const char* name, Type<Operand<Element, kPresence>>) const {
    return {given_->take_operand(name, !std::is_const_v<Element>, kPresence)};
  }
  template <class T>
  T find(const char* name, Type<T> type) const {
    given_->enter_field(name);
    T value = read(type);
    given_->leave();
    return value;
  }

  float read(Type<float>) const { return read(Type<double>()); }
  Scalar read(Type<Scalar>) const { return {read(Type<Index>())}; }
  template <class T>
  std::vector<T> read(Type<std::vector<T>>) const {
    const std::size_t length = given_->length();
    std::vector<T> items;
    items.reserve(length);
    for (std::size_t i = 0; i < length; ++i) given_->enter_item(i), items.push_back(read(Type<T>())), given_->leave();
    return items;
  }
  template <class T>
  T read(Type<T>) const {
    if constexpr (std::is_base_of_v<Fields, T>) {
      return T{*given_};
    } else {
      T value;
      given_->read(value);
      return value;
    }
  }

  Given* given_;  // valid only during construction
};

// Refuses values that have the right types. Python gets a ValueError that names the kernel.
inline void require(bool condition, const char* otherwise) {
  if (!condition) throw std::invalid_argument(otherwise);
}

}  // namespace addback::ISA
