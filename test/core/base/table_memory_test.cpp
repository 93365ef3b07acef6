// The budget and the pool behind `table_memory`.
#include "core/base/table_memory.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <set>
#include <thread>

namespace convoy::test {
namespace {

using enum TableMemory::Use;
using Blocks = std::vector<TableMemory::Block>;

class Budget : public testing::Test {
 protected:
  Budget() { memory_.set_limit(64 * page_); }

  Blocks take_all(TableMemory::Use use, std::size_t pages = 1) {
    Blocks blocks;
    while (TableMemory::Block block = memory_.take(pages * page_, use)) blocks.push_back(std::move(block));
    return blocks;
  }

  bool is_mapped(void* page) const { return msync(page, page_, MS_ASYNC) == 0; }

  const std::size_t page_ = getpagesize();
  TableMemory memory_;
};

TEST_F(Budget, WhicheverUseComesSecondStillFindsRoom) {
  {
    const Blocks tables = take_all(kCache), keys = take_all(kKey);
    EXPECT_EQ(std::pair(tables.size(), keys.size()), std::pair(60UL, 4UL));
    EXPECT_EQ(std::pair(memory_.blocks(), memory_.bytes()), std::pair(64UL, 64 * page_));
  }
  EXPECT_EQ(memory_.bytes() + memory_.blocks(), 0U);
  const Blocks keys = take_all(kKey);
  EXPECT_EQ(memory_.room_for(kCache), 32 * page_);
  EXPECT_EQ(std::pair(keys.size(), take_all(kCache).size()), std::pair(32UL, 32UL));
}

TEST_F(Budget, CountsWholePagesAndRefusesWhatCannotFit) {
  const TableMemory::Block block = memory_.take(page_ + 1, kKey);
  EXPECT_EQ(memory_.bytes(), 2 * page_);
  EXPECT_FALSE(memory_.take(61 * page_, kCache) || memory_.take(SIZE_MAX, kCache) || TableMemory().take(1, kKey));
  EXPECT_EQ(memory_.bytes(), 2 * page_);
}

TEST_F(Budget, BlockOfAKeyIsWipedBeforeItsNextUse) {
  TableMemory::Block block = memory_.take(3 * page_, kKey);
  auto* const bytes = static_cast<char*>(block.data());
  std::memset(bytes, 'k', 3 * page_);
  block = {};
  block = memory_.take(3 * page_, kCache);
  ASSERT_EQ(block.data(), bytes);
  EXPECT_EQ(std::count(bytes, bytes + 3 * page_, 0), 3 * page_);
}

TEST_F(Budget, SpareBlocksGiveWayToAnotherSize) {
  std::set<void*> pages;
  for (const TableMemory::Block& block : take_all(kCache)) pages.insert(block.data());
  const TableMemory::Block large = memory_.take(60 * page_, kCache);
  ASSERT_TRUE(large);
  for (std::size_t page = 0; page < 60; ++page) pages.insert(static_cast<char*>(large.data()) + page * page_);
  EXPECT_LE(std::ranges::count_if(pages, [&](void* page) { return is_mapped(page); }), 64);
}

TEST_F(Budget, ThreadsNeverShareABlockOrExceedTheLimit) {
  std::vector<std::jthread> threads;
  for (char mark = 1; mark <= 4; ++mark) {
    threads.emplace_back([&, mark] {
      std::minstd_rand random(mark);
      Blocks held(6);
      for (int round = 0; round < 3000 && !HasFailure(); ++round) {
        TableMemory::Block& block = held[random() % held.size()];
        EXPECT_TRUE(!block || *static_cast<char*>(block.data()) == mark);
        block = memory_.take((1 + random() % 5) * page_, random() % 2 ? kKey : kCache);
        if (block) *static_cast<char*>(block.data()) = mark;
      }
    });
  }
  threads.clear();
  EXPECT_EQ(memory_.bytes(), 0U);
  const Blocks tables = take_all(kCache), keys = take_all(kKey);
  EXPECT_EQ(tables.size() + keys.size(), 64U);
}

}  // namespace
}  // namespace convoy::test
