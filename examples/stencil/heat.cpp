// One step of the heat equation on a block of a grid. The cells around the block come from other tiles.
#include <poplar/Vertex.hpp>

using namespace poplar;

class Heat : public MultiVertex {
public:
  Input<Vector<float>> block, north, south, west, east;
  Output<Vector<float>> next;
  float rate;

  void compute(unsigned worker) {
    const unsigned width = north.size(), height = west.size();
    for (unsigned row = worker; row < height; row += numWorkers()) {
      const float *here = &block[row * width];
      const float *above = row == 0 ? &north[0] : here - width;
      const float *below = row + 1 == height ? &south[0] : here + width;
      float left = west[row];
      for (unsigned i = 0; i < width; ++i) {
        const float right = i + 1 == width ? east[row] : here[i + 1];
        next[row * width + i] = here[i] + rate * (above[i] + below[i] + left + right - 4 * here[i]);
        left = here[i];
      }
    }
  }
};
