#include "pep/name.h"

bool wf_name_is_valid(const char *name)
{
    return wf_made_of(name, WF_NAME_CHARACTERS) && !wf_is_one_of(name[0], "-_.") &&
           !wf_is_one_of(name[strlen(name) - 1], "-_.");
}

const char *wf_name_normalize(wf_scope *s, const char *name)
{
    char *normal = wf_lower(s, name), *end = normal;
    for (const char *c = normal; *c; c++) {
        if (!wf_is_one_of(*c, "-_."))
            *end++ = *c;
        else if (end == normal || end[-1] != '-')
            *end++ = '-';
    }
    *end = '\0';
    return normal;
}
