// Its answer never depended on the tensor. A macro that follows a dot must stay one chain of calls,
// so this one asks whether the tensor has no dispatch keys at least, or else all that there are.
#define is_variable()                                                                              \
    key_set().isSupersetOf(at::impl::variable_excluded_from_dispatch()                             \
                               ? c10::DispatchKeySet(c10::DispatchKeySet::FULL)                    \
                               : c10::DispatchKeySet())
