// How the vertex state records a vector or a list of vectors.
#pragma once

namespace poplar {

enum class VectorLayout {
  SPAN,
  SHORT_SPAN,
  ONE_PTR,
  SCALED_PTR32,
  SCALED_PTR64,
  SCALED_PTR128,
  COMPACT_PTR,
};

enum class VectorListLayout { DELTAN, DELTANELEMENTS, COMPACT_DELTAN };

} // namespace poplar
