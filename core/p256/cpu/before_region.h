// All that the templates over a field use and other files share. It must be included before a region of
// core/base/target_region.h begins.
#pragma once

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "core/base/scratch.h"
#include "core/base/target_region.h"
#include "core/p256/cpu/curve.h"
#include "core/p256/cpu/euclid.h"
#include "core/p256/cpu/odd_digits.h"
