// Runs a workload's known answers on a stream, to check a device and to time it.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <span>

#include "core/engine/cost.h"
#include "core/engine/device.h"
#include "core/engine/stopwatch.h"
#include "core/engine/workload.h"

namespace convoy::engine {

// Gives `run` the workload's known requests, at most `capacity` at a time, and throws unless it answers them rightly.
void check_known_answers(const Workload& workload, const std::function<void(std::span<Item>)>& run,
                         std::size_t capacity = std::numeric_limits<std::size_t>::max());

// Prepares the workload, and throws unless the stream gets every known answer right. It times nothing, since a
// driver may compile a kernel at its first launch.
void self_test(Stream& stream, const Workload& workload, std::size_t capacity);

// Times the known answers once, which is enough under a fixed crossover. Throws on a wrong answer.
BatchCost measure_roughly(Stream& stream, const Workload& workload, std::size_t capacity);

// Times a batch of one and a larger batch, in a few milliseconds on a quick device. Throws on a wrong answer.
// `lanes` is as the device gives it.
BatchCost measure(Stream& stream, const Workload& workload, std::size_t capacity, std::size_t lanes);

// How to time such a device's batches.
inline Timing timing_for(std::size_t lanes) { return lanes > 0 ? Timing::kCpuTime : Timing::kWallClock; }

}  // namespace convoy::engine
