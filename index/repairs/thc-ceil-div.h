#if defined(__CUDACC__) || defined(__HIPCC__)
#define WHEELFIT_ANYWHERE __host__ __device__
#else
#define WHEELFIT_ANYWHERE
#endif

template <typename T> WHEELFIT_ANYWHERE inline T THCCeilDiv(T dividend, T divisor)
{
    return (dividend + divisor - 1) / divisor;
}

template <typename T> WHEELFIT_ANYWHERE inline T THCRoundUp(T value, T step)
{
    return THCCeilDiv(value, step) * step;
}

#undef WHEELFIT_ANYWHERE
