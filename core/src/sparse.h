// The entries of a sparse tensor. Their number changes from run to run, so they lie beside the
// tensor's storage and not in it. core/entries.py describes keys and values.
#pragma once

#include <memory>

#include "routine.h"

namespace addback {

struct Region;

class Sparse {
 public:
  Sparse();
  ~Sparse();

  // The keys and values are unset afterwards.
  void resize(Index count, std::size_t entry_bytes);
  void swap(Sparse& other);

  const Region& key_block() const;
  const Region& value_block() const;

  Index count = 0;
  Index* keys = nullptr;    // rising
  float* values = nullptr;  // in the tensor's dtype, which for a native kernel is float32

 private:
  struct Blocks;
  std::unique_ptr<Blocks> blocks_;
};

}  // namespace addback
