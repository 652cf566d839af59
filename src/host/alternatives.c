#include "host/alternatives.h"

#include "base/embedded.h"

static bool differ_only_in_numbers(const char *a, const char *b)
{
    bool differ = !wf_equal(a, b);
    while (*a && (*a == *b || (wf_is_digit(*a) && wf_is_digit(*b)))) {
        a += WF_MAX(strspn(a, WF_DIGITS), (size_t)1);
        b += WF_MAX(strspn(b, WF_DIGITS), (size_t)1);
    }
    return differ && !*a && !*b;
}

static bool needs_other_version(const wf_library *library, const char *name)
{
    return !wf_strings_have(&library->needed, name) &&
           WF_ANY(needed, library->needed, differ_only_in_numbers(*needed, name));
}

/* Like names are not enough, since _attn_sm80 and _attn_sm90 are both imported. */
static bool are_alternatives(const wf_library *a, const wf_library *b)
{
    return !a->is_optional && !b->is_optional && differ_only_in_numbers(a->name, b->name) &&
           wf_equal(a->python_abi, b->python_abi) &&
           WF_ANY(name, a->needed, needs_other_version(b, *name));
}

void wf_alternatives_find(wf_scope *s, wf_libraries *libraries)
{
    WF_EACH (library, *libraries) {
        library->varying = (wf_strings){0};
        WF_EACH (other, WF_FILTER(s, each, *libraries, are_alternatives(library, each)))
            WF_EACH (name, library->needed)
                if (needs_other_version(other, *name))
                    wf_strings_add_once(s, &library->varying, *name);
    }
}

typedef enum { LOADS, MAY_NOT_LOAD, LACKS_ITS_VERSION } standing;

static standing standing_of(const wf_link_result *result)
{
    if (result->lacked.count)
        return LACKS_ITS_VERSION;
    return result->loads ? LOADS : MAY_NOT_LOAD;
}

void wf_alternatives_choose(wf_scope *s, wf_libraries *libraries, const wf_link_result *results)
{
    WF_LIST(wf_library *) beaten = {0};
    WF_EACH (library, *libraries)
        if (WF_ANY(other, *libraries,
                   are_alternatives(library, other) &&
                       standing_of(&results[other - libraries->items]) <
                           standing_of(&results[library - libraries->items])))
            WF_PUSH(s, &beaten, library);
    WF_EACH (library, beaten)
        (*library)->is_optional = true;
}

/* Returns "avutil" for libavutil.so.56 and for avutil-56.dll. */
static const char *stem_of(wf_scope *s, const char *name)
{
    wf_skip(&name, "lib");
    return wf_lower(s, wf_copy_until(s, name, ".-"));
}

static const char *project_text(wf_scope *s, const char *name)
{
    const char *project =
        wf_json_text(wf_embedded_json(s, "index/modules.json", "libraries"), stem_of(s, name));
    return project ? wf_format(s, "%s's shared libraries", project) : "one of them";
}

/* A bundled library is of no use alone, so only a module or a library of operators counts. */
static bool has_working_part(wf_scope *s, const wf_libraries *libraries,
                             const wf_link_result *results)
{
    return WF_ANY(library, *libraries,
                  !library->is_optional && !results[library - libraries->items].lacked.count &&
                      (library->links_torch || wf_library_is_module(s, library)));
}

void wf_alternatives_judge(wf_scope *s, wf_verdict *verdict, const wf_libraries *libraries,
                           const wf_link_result *results)
{
    const wf_library *first = NULL;
    wf_strings versions = {0};
    WF_EACH (library, *libraries)
        WF_EACH (name, results[library - libraries->items].lacked)
            if (!library->is_optional &&
                (!first || differ_only_in_numbers(*name, *versions.items))) {
                first = first ? first : library;
                wf_strings_add_once(s, &versions, *name);
            }
    if (!first)
        return;
    const char *message = wf_format(s, "%s and its alternatives need one of %s, and none is here",
                                    first->name, wf_join(s, &versions, ", "));
    const char *project = project_text(s, *versions.items);
    if (has_working_part(s, libraries, results))
        wf_doubt(s, verdict, WF_CODE_LIBRARY, "%s: that part will not work until you install %s",
                 message, project);
    else
        wf_refuse(s, verdict, WF_CODE_LIBRARY, "%s: install %s", message, project);
}
