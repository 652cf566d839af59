#include "repair/python.h"

#include "base/file.h"
#include "base/module.h"

/* Returns the rules' replacements as JSON: those for the names in `only`, or with NULL all. */
static const char *names_text(wf_scope *s, const wf_rules *rules, const wf_strings *only)
{
    wf_json names = wf_json_new(s);
    WF_EACH (rule, *rules)
        WF_JSON_EACH (name, rule->names)
            if (!only || wf_strings_have(only, name->string))
                wf_json_add_text(names, name->string, name->valuestring);
    return wf_json_print_line(names);
}

static wf_new_files hook_for(wf_scope *s, const char *name, const char *project, const char *names,
                             bool is_build)
{
    /* JSON's strings are Python's too. */
    wf_json arguments = wf_json_new(s);
    wf_json_add_path(arguments, "folder", project);
    wf_json_add_text(arguments, "names", names);
    const char *call = wf_format(s, "**%s, is_build=%s", wf_json_print_line(arguments),
                                 is_build ? "True" : "False");
    wf_new_files files = {0};
    WF_EACH (file, wf_module_package(s, name, "repair_imports", call))
        WF_PUSH(s, &files, (wf_new_file){file->path, file->content});
    return files;
}

wf_new_files wf_import_hook(wf_scope *s, const char *name, const char *project,
                            const wf_rules *rules)
{
    return hook_for(s, name, project, names_text(s, rules, NULL), true);
}

static wf_new_files hook_for_editable(wf_scope *s, const char *wheel, const char *project,
                                      const char *names)
{
    char *name = wf_format(s, "_wheelfit_repairs_%s",
                           wf_replace(s, wf_copy_until(s, wf_path_name(wheel), "-"), ".", "_"));
    wf_new_files files = hook_for(s, name, project, names, false);
    WF_PUSH(s, &files,
            (wf_new_file){wf_format(s, "%s.pth", name),
                          wf_bytes_of(wf_format(s, "import %s\n", name))});
    return files;
}

int wf_repair_python(wf_scope *s, wf_new_files *files, wf_rules *used, const char *wheel,
                     const char *project, const wf_host *host)
{
    const char *folder;
    wf_process *process;
    wf_strings names = {0}, left = {0}, changed = {0};
    *files = (wf_new_files){0};
    *used = wf_rules_load(s);
    WF_KEEP_IF(rule, *used, rule->names && wf_rule_is_due(s, rule, host));
    WF_TRY(wf_folder_temporary(s, &folder, wf_path_parent(s, wheel)));
    wf_strings argv = wf_module_command(s, host->python.executable, "-ISB", "old_names");
    WF_ADD(s, &argv, project ? "folder" : "wheel", project ? project : wheel,
           names_text(s, used, NULL), folder);
    WF_TRY(wf_process_run(s, &process, &(wf_command){argv.items, .output = WF_OUTPUT_MERGED}));
    const cJSON *answer = wf_module_answer(s, process);
    if (!answer) {
        wf_set_error(s, "cannot look for what its Python needs repaired: %s",
                     wf_last_lines(s, wf_buffer_text(&process->output), 1));
        return wf_hint(s, WHEELFIT_FAILED, "--no-repair goes on without that");
    }
    WF_TRY(wf_json_read_texts(s, &names, answer, "used"));
    WF_TRY(wf_json_read_texts(s, &left, answer, "left"));
    WF_TRY(wf_json_read_texts(s, &changed, answer, "files"));
    if (project && names.count)
        *files = hook_for_editable(s, wheel, project, names_text(s, used, &left));
    WF_KEEP_IF(rule, *used, WF_ANY(name, names, wf_strings_have(&rule->missing, *name)));
    for (size_t i = 0; i < changed.count; i++) {
        wf_new_file file = {.name = changed.items[i]};
        WF_TRY(wf_file_read(s, &file.content, wf_format(s, "%s/%zu", folder, i), WF_PEEK_LIMIT));
        WF_PUSH(s, files, file);
    }
    return WHEELFIT_OK;
}
