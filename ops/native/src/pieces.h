// Sharing out independent pieces of work among threads whose speeds differ, as on a shared host.
#pragma once

#include <atomic>

#include "crew.h"

namespace addback::ISA {

// What is left of one thread's run of pieces. It takes them from the front, and others from the back.
class alignas(64) Stock {
 public:
  void fill(Range pieces) { ends_.store(std::uint64_t(pieces.begin) << 32 | pieces.end, std::memory_order_relaxed); }

  // Returns -1 if none is left.
  Index take(bool from_front) {
    for (std::uint64_t ends = ends_.load(std::memory_order_relaxed);;) {
      const Index begin = ends >> 32, end = ends & 0xffffffff;
      if (begin == end) return -1;
      if (ends_.compare_exchange_weak(ends, from_front ? ends + (1ull << 32) : ends - 1, std::memory_order_relaxed))
        return from_front ? begin : end - 1;
    }
  }

 private:
  std::atomic<std::uint64_t> ends_;
};

// Calls work(thread, each) in each of at most `threads` threads, where each(body) calls body(piece)
// for that thread's pieces of [0, count). It starts on an even share, in order, and then helps others.
template <class Work>
void share_pieces(int threads, Index count, Work work) {
  threads = std::min<Index>(threads, count);
  // Many small pieces go in lots, which are cheaper to take.
  const Index lots = threads > 1 ? std::min<Index>(count, 64 * threads) : 1;
  std::vector<Stock> stocks(threads > 1 ? threads : 0);
  for (std::size_t i = 0; i < stocks.size(); ++i) stocks[i].fill(Range{0, lots}.piece(i, threads));
  auto run = [&](int thread) {
    work(thread, [&](auto body) {
      Index lot = threads > 1 ? stocks[thread].take(true) : 0;
      for (int owner = 0; owner < threads; lot = threads > 1 ? stocks[(thread + owner) % threads].take(owner == 0) : -1) {
        const Range pieces = lot < 0 ? Range{0, 0} : Range{0, count}.piece(lot, lots);
        owner += lot < 0;
        for (Index piece = pieces.begin; piece < pieces.end; ++piece) body(piece);
      }
    });
  };
  // The whole team meets, since OpenMP ends the threads that a smaller one leaves out.
  in_crews(threads > 1 ? std::max(threads, omp_get_max_threads()) : 1, false, [&](Crew crew) {
    if (crew.number < threads) run(crew.number);
  });
}

}  // namespace addback::ISA
