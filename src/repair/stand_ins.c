#include "repair/stand_ins.h"

#include "base/embedded.h"
#include "base/file.h"

static int write_if_new(wf_scope *s, const char *folder, const char *name, const char *text)
{
    const char *path = wf_path_join(s, folder, name);
    return wf_equal(wf_file_peek(s, path), text) ? WHEELFIT_OK : wf_file_write_text(s, path, text);
}

int wf_stand_ins_write(wf_scope *s, const char *folder)
{
    WF_SCOPE(scratch, s);
    for (const wf_embedded_file *file = wf_embedded_files; file->path; file++) {
        const char *name = file->path;
        if (wf_skip(&name, "index/repairs/"))
            WF_TRY(write_if_new(scratch, folder, name, file->content.data));
    }
    WF_EACH (rule, wf_rules_load(scratch))
        if (rule->implied)
            WF_TRY(write_if_new(scratch, folder, wf_format(scratch, "%s.h", rule->name),
                                wf_format(scratch, "#include <%s>\n", rule->implied)));
    return WHEELFIT_OK;
}

void wf_stand_in_add_flags(wf_scope *s, wf_strings *arguments, const wf_rule *rule,
                           const char *folder)
{
    const char *own = wf_path_join(s, folder, rule->name), *header = wf_format(s, "%s.h", own);
    wf_strings_extend(s, arguments, rule->flags.items);
    if (wf_is_file(header))
        WF_ADD(s, arguments, "-include", header);
    /* -isystem comes after every folder that the build names, and before the compiler's own. */
    if (rule->mends == WF_MENDS_UNIT && wf_is_folder(own))
        WF_ADD(s, arguments, "-isystem", own);
}

wf_rules wf_stand_ins_among(wf_scope *s, const wf_strings *inputs, const char *folder)
{
    wf_strings names = {0};
    WF_EACH (input, *inputs)
        if (folder && wf_path_is_inside(*input, folder))
            WF_PUSH(s, &names, wf_copy_until(s, *input + strlen(folder) + 1, "/."));
    return wf_rules_named(s, &names);
}

const char *wf_stand_in_script(wf_scope *s, const wf_rule *rule)
{
    const char *text = wf_embedded_text(wf_format(s, "index/repairs/%s.py", rule->name));
    return *text ? text : NULL;
}
