#include "sparse.h"

#include <utility>

#include "storage.h"

namespace addback {
namespace {

constexpr std::size_t kKeptBytes = 1 << 20;  // a block this small is not worth shrinking

// A block that a NumPy view still shows is left to that view.
Region fitting(const Region& block, std::size_t nbytes) {
  const bool is_own = block.storage && block.storage.use_count() == 1;
  if (is_own && nbytes <= block.nbytes && block.nbytes <= 4 * nbytes + kKeptBytes) return block;
  return allocate(block.nbytes ? nbytes + nbytes / 8 : nbytes);  // what has grown may grow again
}

}  // namespace

struct Sparse::Blocks {
  Region keys, values;
};

Sparse::Sparse() : blocks_(new Blocks) { resize(0, 0); }
Sparse::~Sparse() = default;

void Sparse::resize(Index new_count, std::size_t entry_bytes) {
  // Both before either is replaced, so that running out of memory changes nothing.
  *blocks_ = Blocks{fitting(blocks_->keys, new_count * sizeof(Index)), fitting(blocks_->values, new_count * entry_bytes)};
  count = new_count;
  keys = reinterpret_cast<Index*>(blocks_->keys.data), values = reinterpret_cast<float*>(blocks_->values.data);
}

void Sparse::swap(Sparse& other) {
  std::swap(count, other.count), std::swap(keys, other.keys), std::swap(values, other.values);
  blocks_.swap(other.blocks_);
}

const Region& Sparse::key_block() const { return blocks_->keys; }
const Region& Sparse::value_block() const { return blocks_->values; }

const std::shared_ptr<Sparse>& Storage::sparse(std::size_t offset) {
  while (sparse_tensors.size() <= offset) sparse_tensors.push_back(std::make_shared<Sparse>());
  return sparse_tensors[offset];
}

}  // namespace addback
