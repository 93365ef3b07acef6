// The sizes of the key tables, and the uses that earn each. Every number that follows from the speed of the arithmetic
// is here.
#pragma once

#include <cstddef>

#include "core/p256/cpu/curve.h"

namespace convoy::p256 {

// 50 KiB, so that a thousand keys fit the default room, and 512 KiB for a key that stays busy.
inline constexpr Layout kFirstKeyLayout = {52};
inline constexpr Layout kWideKeyLayout = {28};

// 112 KiB, in place of a first table, for a key that is known to have many uses ahead.
inline constexpr Layout kMiddleKeyLayout = {40};

// 256 KiB, which every verification needs and is not counted, and 4.5 MiB for a process that stays busy.
inline constexpr Layout kFirstGeneratorLayout = {32};
inline constexpr Layout kWideGeneratorLayout = {20};

// A key may vanish at any time. It earns a first table once that costs about an eighth of what its uses have, so one
// that vanishes at once keeps most of its gain. At most 255.
inline constexpr unsigned kUsesThatEarnATable = 32;
inline constexpr unsigned kUsesThatEarnATableOnAGpu = 16;

// The uses that lie ahead in an array are certain, so they need only save what their table costs.
inline constexpr std::size_t kUsesAheadThatEarnATable = 16;
inline constexpr std::size_t kUsesThatEarnAMiddleTable = 128;

// A wide table is built in steps of so many entries, each of which takes about as long as four of the default
// provider's verifications. So many uses of a first table pay for one step.
inline constexpr std::size_t kEntriesInAStep = 4096;
inline constexpr std::size_t kUsesForAStep = 256;

// For each lane, since a processor with more builds faster. It keeps a batch in which every key earns from stalling.
inline constexpr std::size_t kMostFirstTablesAtOnce = 2;

// A table is idle once this many misses for each table that there is room for have passed it by.
inline constexpr std::size_t kMissesThatMakeIdle = 8;

}  // namespace convoy::p256
