template <typename T> __global__ void store(T *place, T value)
{
    *place = value;
}

template __global__ void store<int>(int *, int);
