// Sharing out independent pieces of work among threads whose speeds differ, as on a shared host.
#pragma once

#include <atomic>

#include "crew.h"

namespace addback::ISA {

// Each member of a crew starts on an even share of the pieces, in order, and then helps its neighbours.
class Dealer {
 public:
  explicit Dealer(int threads) : stocks_(threads > 1 ? threads : 0) {}

  // Calls body(some pieces) until [0, count) is gone. The crew must sync before it deals again.
  template <class Body>
  void deal(const Crew& crew, Index count, Body body) {
    if (crew.size == 1) return body(Range{0, count});
    const Index lots = std::min(count, kLots * crew.size);
    stocks_[crew.member].fill(crew.share(lots));
    for (int i = 0; i < std::min(crew.size, 1 + kNeighbours); ++i) {
      Stock& stock = stocks_[(crew.member + i) % crew.size];
      for (Index lot; (lot = stock.take(i == 0)) >= 0;) body(Range{0, count}.piece(lot, lots));
    }
  }

 private:
  static constexpr Index kLots = 32;     // for each thread: small pieces are cheaper to take together
  static constexpr int kNeighbours = 7;  // a look at each costs a cache miss

  // What is left of one thread's share. It takes from the front, and others from the back.
  class alignas(64) Stock {
   public:
    void fill(Range lots) { ends_.store(std::uint64_t(lots.begin) << 32 | lots.end, std::memory_order_relaxed); }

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
    std::atomic<std::uint64_t> ends_{0};
  };

  std::vector<Stock> stocks_;
};

// Calls work(thread, each) in at most `threads` threads, where each(body) calls body(some pieces)
// for those of [0, count) that the thread is dealt.
template <class Work>
void share_pieces(int threads, Index count, Work work) {
  threads = std::min<Index>(threads, count);
  Dealer dealer(threads);
  // The whole team meets, since OpenMP ends the threads that a smaller one leaves out.
  in_crews(threads > 1 ? std::max(threads, omp_get_max_threads()) : 1, true, [&](Crew team) {
    team.size = std::min(team.size, threads);
    if (team.member < team.size) work(team.member, [&](auto body) { dealer.deal(team, count, body); });
  });
}

// The body for `each` that calls body(piece).
template <class Body>
auto one_by_one(Body body) {
  return [=](Range pieces) {
    for (Index piece = pieces.begin; piece < pieces.end; ++piece) body(piece);
  };
}

}  // namespace addback::ISA
