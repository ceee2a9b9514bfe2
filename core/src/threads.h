// OpenMP's thread count belongs to the calling thread, and other libraries share it.
#pragma once

#include <omp.h>

#include <atomic>

namespace addback {

inline std::atomic<int> default_threads{1};

// Sets the count for as long as it lives.
class ThreadCount {
 public:
  explicit ThreadCount(int threads) : before_(omp_get_max_threads()), changed_(threads != before_) {
    if (changed_) omp_set_num_threads(threads);
  }
  ~ThreadCount() {
    if (changed_) omp_set_num_threads(before_);
  }

 private:
  int before_;
  bool changed_;
};

}  // namespace addback
