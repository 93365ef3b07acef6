// The data of a call: its requests, room for their results, and the keys that they use.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/base/bytes.h"
#include "core/engine/request_allocator.h"

namespace convoy::engine {

// Constants that many requests share. A device may cache them for as long as a weak pointer to the key is alive.
class Key : public std::enable_shared_from_this<Key> {
 public:
  Key() = default;
  Key(const Key&) = delete;
  virtual ~Key() = default;

  // Unlike its address, never shared with a later key. Never 0.
  std::uint64_t serial() const { return serial_; }

 private:
  static inline std::atomic<std::uint64_t> made_{0};
  const std::uint64_t serial_ = made_.fetch_add(1, std::memory_order_relaxed) + 1;
};

// A view of one request and its result. Both are plain data, aligned to 16 bytes, whose layout the workload defines.
struct Item {
  MutableBytes request;
  MutableBytes result;
  const Key* key = nullptr;
  bool declined = false;  // Set by a healthy back end that leaves this one to the default provider.

  template <class Request>
  Request& request_as() const {
    return *reinterpret_cast<Request*>(request.data());
  }
  template <class Result>
  Result& result_as() const {
    return *reinterpret_cast<Result*>(result.data());
  }
};

// Owns all that a device reads or writes, so that the caller may leave while a device is still at work.
class RequestBuffer {
 public:
  // Appends an item, whose request the caller must fill completely. Earlier views become invalid.
  Item add(std::size_t request_size, std::size_t result_size);
  Item add(std::size_t request_size, std::size_t result_size, const std::shared_ptr<const Key>& key);

  // Takes back the last item, which must have no key.
  void remove_last() {
    used_ = entries_.back().offset;
    entries_.pop_back();
  }

  // Makes room for this many items like those that it holds, so that it need not grow in steps.
  void reserve_like_these(std::size_t count);

  Item operator[](std::size_t index);
  std::size_t size() const { return entries_.size(); }

  // Starts to fetch the first item into this core's cache.
  void prefetch() const {
    __builtin_prefetch(entries_.data());
    for (std::size_t offset = 0; offset < std::min<std::size_t>(used_, 256); offset += 64) {
      __builtin_prefetch(storage_.data() + offset);
    }
  }

  // Empties the buffer and keeps its memory.
  void clear();
  void wipe() { convoy::wipe({storage_.data(), used_}); }

 private:
  struct Entry {
    std::uint32_t offset;
    std::uint32_t request_size;
    std::uint32_t result_size;
    const Key* key;
  };

  static constexpr std::size_t aligned(std::size_t size) { return (size + 15) & ~std::size_t{15}; }

  std::vector<std::uint8_t, RequestAllocator<std::uint8_t>> storage_;
  std::size_t used_ = 0;
  std::vector<Entry> entries_;
  std::vector<std::shared_ptr<const Key>> keys_;
};

inline Item RequestBuffer::add(std::size_t request_size, std::size_t result_size) {
  const std::size_t end = used_ + aligned(request_size) + aligned(result_size);
  if (end > storage_.size()) storage_.resize(2 * end);
  entries_.push_back({static_cast<std::uint32_t>(used_), static_cast<std::uint32_t>(request_size),
                      static_cast<std::uint32_t>(result_size), nullptr});
  used_ = end;
  return (*this)[entries_.size() - 1];
}

inline Item RequestBuffer::add(std::size_t request_size, std::size_t result_size,
                               const std::shared_ptr<const Key>& key) {
  if (keys_.empty() || keys_.back() != key) keys_.push_back(key);
  Item item = add(request_size, result_size);
  item.key = entries_.back().key = key.get();
  return item;
}

inline void RequestBuffer::reserve_like_these(std::size_t count) {
  if (const std::size_t size = used_ / entries_.size() * count; size > storage_.size()) storage_.resize(size);
  entries_.reserve(count);
}

inline Item RequestBuffer::operator[](std::size_t index) {
  const Entry& entry = entries_[index];
  std::uint8_t* request = storage_.data() + entry.offset;
  return {{request, entry.request_size}, {request + aligned(entry.request_size), entry.result_size}, entry.key};
}

inline void RequestBuffer::clear() {
  used_ = 0;
  entries_.clear();
  keys_.clear();
}

}  // namespace convoy::engine
