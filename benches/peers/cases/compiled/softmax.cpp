// The softmax of each row of a matrix. Rows go to the workers in turn.
#include <cmath>
#include <poplar/Vertex.hpp>

using namespace poplar;

class Softmax : public MultiVertex {
public:
  Input<Vector<float>> x;
  Output<Vector<float>> y;
  unsigned columns;

  void compute(unsigned worker) {
    for (unsigned row = worker * columns; row < x.size(); row += numWorkers() * columns) {
      float top = x[row], sum = 0;
      for (unsigned i = 1; i < columns; ++i)
        top = std::fmax(top, x[row + i]);
      for (unsigned i = 0; i < columns; ++i)
        sum += y[row + i] = std::exp(x[row + i] - top);
      const float scale = 1 / sum;
      for (unsigned i = 0; i < columns; ++i)
        y[row + i] *= scale;
    }
  }
};
