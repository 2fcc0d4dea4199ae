// The bases of vertex classes, and the types of their fields.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <poplar/Alignment.hpp>
#include <poplar/QuarterFloat.hpp>
#include <poplar/TileConstants.hpp>
#include <poplar/VectorTypes.hpp>
#include <type_traits>
#include <utility>

namespace poplar {

// One worker runs `compute()`.
class Vertex {};

// Every worker runs `compute(workerId)`, on the same fields.
class MultiVertex {
public:
  __IPU_INLINE static constexpr unsigned numWorkers() { return CTXT_WORKERS; }
};

// The supervisor runs `compute()`.
class SupervisorVertex {};

template <bool IsSupervisor>
using SupervisorVertexIf = std::conditional_t<IsSupervisor, SupervisorVertex, Vertex>;

using std::is_integral_v;

} // namespace poplar
