// OpenMP's thread count belongs to the calling thread, and other libraries share it.
#pragma once

#include <omp.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "storage.h"

namespace addback {

inline std::atomic<int> default_threads{1};

// OpenMP never grants more than OMP_THREAD_LIMIT.
inline void set_default_threads(int threads) { default_threads = std::min(threads, omp_get_thread_limit()); }

// OpenMP ends the process if it cannot start a thread. So where address space is limited, the
// calling thread's team is started here, after a trial of the room for its stacks.
inline void start_team(int threads) {
  thread_local int started = 1;
  if (threads <= started) return;
  rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    pthread_attr_t defaults;
    std::size_t stack = 0;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(&defaults, &stack);
    pthread_attr_destroy(&defaults);
    const std::size_t nbytes = (threads - started) * (stack + (64 << 10));
    void* trial = mmap(nullptr, nbytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (trial == MAP_FAILED) throw OutOfMemory(nbytes, " for the stacks of " + std::to_string(threads) + " threads");
    munmap(trial, nbytes);
#pragma omp parallel num_threads(threads)
    {
#pragma omp barrier
    }
  }
  started = threads;
}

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

// Runs `body` where its parallel regions get all of `threads`. OpenMP would grant fewer under
// OMP_DYNAMIC or OMP_MAX_ACTIVE_LEVELS=0, and inside another library's region.
template <class Body>
void with_full_team(int threads, const Body& body) {
  auto run = [&] {
    struct Settings {
      const int dynamic = omp_get_dynamic(), levels = omp_get_max_active_levels();
      Settings() {
        if (dynamic) omp_set_dynamic(0);
        if (!levels) omp_set_max_active_levels(1);
      }
      ~Settings() {
        if (dynamic) omp_set_dynamic(dynamic);
        if (!levels) omp_set_max_active_levels(0);
      }
    } const settings;
    const ThreadCount thread_count(threads);
    body();
  };
  if (threads > 1 && omp_in_parallel()) return std::async(std::launch::async, run).get();  // a new thread is in no region
  run();
}

}  // namespace addback
