// Each output is a weighted mean of three neighbouring inputs.
#include <poplar/Vertex.hpp>

using namespace poplar;

template <typename T> class Blur : public Vertex {
public:
  Input<Vector<T>> x;
  Output<Vector<T>> y;

  void compute() {
    for (unsigned i = 0; i < y.size(); ++i)
      y[i] = T(0.25) * (x[i] + x[i + 2]) + T(0.5) * x[i + 1];
  }
};

template class Blur<float>;
template class Blur<half>;
