/* The shim's side of a ninja run. */
#include "base/file.h"
#include "throttle/shim.h"

static const char copy_name[] = "build.wheelfit.ninja";

typedef struct {
    const char *text; /* with the indented lines after it */
    uint64_t milliseconds;
    size_t place;
} statement;

static int longest_first(const void *left, const void *right)
{
    const statement *a = left, *b = right;
    return a->milliseconds != b->milliseconds ? WF_ORDER(b->milliseconds, a->milliseconds)
                                              : WF_ORDER(a->place, b->place);
}

/* Returns the source in a line such as "build OBJECT: cuda_compile SOURCE", or NULL. */
static const char *source_of(wf_scope *s, const char *line)
{
    const char *rule = wf_starts_with(line, "build ") ? wf_after(line, ": ") : NULL;
    const char *source = rule ? wf_after(rule, " ") : NULL;
    if (!source || !strstr(wf_copy_until(s, rule, " "), "compile"))
        return NULL;
    return wf_replace(s, source, "$ ", " ");
}

/* A package may bring an nvcc of its own, which the overlay does not cover. */
static const char *with_shim(wf_scope *s, const char *line, const wf_shim_config *config,
                             const char *config_path)
{
    const char *program = line;
    if ((!wf_skip(&program, "nvcc = ") && !wf_skip(&program, "nvcc_from_env = ")) ||
        !wf_ends_with(program, "/nvcc") || strchr(program, ' ') ||
        wf_path_is_inside(program, wf_path_parent(s, config_path)))
        return line;
    const char *prefix = wf_shim_prefix(s, config->helper, config_path, "nvcc");
    return wf_format(s, "%.*s%s %s", (int)(program - line), line, wf_replace(s, prefix, "$", "$$"),
                     program);
}

static bool is_plain_build(const char *const *arguments)
{
    for (; *arguments; arguments++)
        if (!wf_equal(*arguments, "-v") && !wf_starts_with(*arguments, "-j") &&
            !wf_made_of(*arguments, WF_DIGITS))
            return false;
    return true;
}

int wf_ninja_adapt(wf_scope *s, wf_strings *adapted, const char *const *arguments,
                   const wf_shim_config *config, const char *config_path, int channel)
{
    wf_strings_extend(s, adapted, arguments);
    const char *text = is_plain_build(arguments) ? wf_file_peek(s, "build.ninja") : NULL;
    if (!text || !wf_starts_with(text, "ninja_required_version") ||
        !strstr(text, "\npost_cflags ="))
        return WHEELFIT_OK;

    wf_strings before = {0}, after = {0};
    WF_LIST(statement) units = {0};
    bool in_unit = false;
    WF_EACH (line, wf_split(s, text, "\n")) {
        const char *source = source_of(s, *line);
        in_unit = source || (in_unit && **line == ' ');
        if (source)
            WF_PUSH(s, &units,
                    (statement){*line, wf_unit_announce(s, channel, source), units.count});
        else if (in_unit)
            units.items[units.count - 1].text =
                wf_format(s, "%s\n%s", units.items[units.count - 1].text, *line);
        else
            WF_PUSH(s, units.count ? &after : &before, with_shim(s, *line, config, config_path));
    }
    WF_SORT(units, longest_first);
    WF_EACH (unit, units)
        WF_PUSH(s, &before, unit->text);
    wf_strings_extend(s, &before, after.items);
    WF_ADD(s, adapted, "-f", copy_name);
    return wf_file_write_text(s, copy_name, wf_format(s, "%s\n", wf_join(s, &before, "\n")));
}
