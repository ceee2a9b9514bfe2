// Holding signals back while oneDNN's sgemm runs.
//
// Before 3.12 it points the stack pointer into a buffer on the heap, so the frame of a signal's
// handler (Ctrl-C, SIGALRM, SIGCHLD) overwrites whatever lies below that buffer.
#pragma once

#include <omp.h>
#include <pthread.h>
#include <signal.h>

#include <initializer_list>

namespace addback {

// The calling thread gets its signals when this ends. OpenMP's threads need none, ever.
class HeldSignals {
 public:
  HeldSignals() {
    block(&before_);  // a thread that starts from now on inherits this
    if (omp_get_max_threads() == 1) return;
#pragma omp parallel
    {
      thread_local bool is_blocked = false;
      if (omp_get_thread_num() > 0 && !is_blocked) {
        block(nullptr);
        is_blocked = true;
      }
    }
  }
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  HeldSignals(const HeldSignals&) = delete;

 private:
  static void block(sigset_t* before) {
    sigset_t signals;
    sigfillset(&signals);
    for (int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&signals, fault);  // these cannot wait
    pthread_sigmask(SIG_BLOCK, &signals, before);
  }

  sigset_t before_;
};

}  // namespace addback
