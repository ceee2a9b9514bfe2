// Autograd's way to tell whether an array has changed since it was recorded.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "storage.h"

namespace addback {

// The version tells of our own writes. Those of others, who hold the memory through NumPy or DLPack,
// show only in its contents. Every member is called with the GIL held.
class Watch {
 public:
  explicit Watch(Region region)
      : region_(std::move(region)), version_(region_.storage->version),
        entry_(watches().insert(watches().end(), this)) {
    if (region_.storage->loans) remember_contents();
  }
  Watch(const Watch&) = delete;
  ~Watch() { watches().erase(entry_); }

  // Called before `lent` is handed out.
  static void notice_loan(const Region& lent) {
    for (Watch* watch : lent.storage->watches)
      if (watch->region_.overlaps(lent)) watch->remember_contents();
  }

  bool has_changed() const { return region_.storage->version != version_ || was_written_outside(); }
  bool was_written_outside() const { return region_.storage->version == version_ && hash_ && *hash_ != hash(); }

 private:
  std::list<Watch*>& watches() const { return region_.storage->watches; }
  std::size_t hash() const { return std::hash<std::string_view>()({region_.data, region_.nbytes}); }
  void remember_contents() {
    if (!hash_) hash_ = hash();
  }

  Region region_;
  std::uint64_t version_;
  std::list<Watch*>::iterator entry_;
  std::optional<std::size_t> hash_;
};

}  // namespace addback
