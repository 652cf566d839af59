// Each was an alias of the macro that it stands for here.
#define AT_CHECK(...) TORCH_CHECK(__VA_ARGS__)
#define AT_WARN(...) TORCH_WARN(__VA_ARGS__)
#define AT_INDEX_ERROR(...) TORCH_CHECK_INDEX(false, __VA_ARGS__)
