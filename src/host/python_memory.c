#include "host/python_memory.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/hash.h"
#include "base/path.h"

static const char *subject_of(wf_scope *s, const char *const *argv)
{
    wf_strings fields = {0};
    wf_strings_extend(s, &fields, argv);
    return wf_key(s, &fields);
}

/* Of a folder on sys.path, only what decides sys.path itself and where torch and pip are. */
static void add_site(wf_scope *s, wf_strings *fields, const char *site)
{
    static const char *patterns[] = {"*.pth", "*customize*", "__editable__*",
                                     "torch", "torch.*",     "pip"};
    wf_strings names = wf_folder_list(s, site);
    WF_ADD(s, fields, site, wf_exists(site) ? "there" : "absent");
    WF_EACH (name, names) {
        if (!wf_strings_match(&(wf_strings){.items = patterns, .count = WF_COUNT(patterns)}, *name))
            continue;
        const char *path = wf_path_join(s, site, *name);
        WF_ADD(s, fields, wf_file_stamp(s, path), *name);
        WF_PUSH(s, fields, wf_path_real(s, path));
        wf_strings lines =
            wf_split(s, wf_ends_with(path, ".pth") ? wf_file_peek(s, path) : NULL, "\r\n");
        WF_EACH (line, lines)
            WF_PUSH(s, fields, wf_path_real(s, wf_path_join(s, site, *line)));
    }
}

/* A .pth file can run code that reads any variable, so all count but those a shell keeps moving. */
static const char *circumstances_of(wf_scope *s, const char *python, const cJSON *answer)
{
    WF_SCOPE(scratch, s);
    wf_strings fields = {0};
    struct utsname system = {0};
    uname(&system);
    const char *folder = wf_path_parent(scratch, python);
    WF_ADD(scratch, &fields, system.release, system.version, wf_path_absolute(scratch, "."),
           wf_file_stamp(scratch, python),
           wf_file_stamp(scratch, wf_path_join(scratch, folder, "pyvenv.cfg")),
           wf_file_stamp(scratch, wf_path_join(scratch, folder, "../pyvenv.cfg")));
    WF_PUSH(scratch, &fields, wf_path_real(scratch, python));
    for (char **variable = environ; *variable; variable++)
        if (!wf_starts_with(*variable, "_=") && !wf_starts_with(*variable, "OLDPWD="))
            WF_PUSH(scratch, &fields, *variable);
    WF_JSON_EACH (site, wf_json_get(answer, "path"))
        if (cJSON_IsString(site))
            add_site(scratch, &fields, site->valuestring);
    return wf_key(s, &fields);
}

const cJSON *wf_python_recall(wf_scope *s, const wf_store *store, const char *const *argv)
{
    const cJSON *note = wf_store_recall(s, store, "pythons", subject_of(s, argv)),
                *answer = wf_json_get(note, "answer");
    return answer && wf_equal(wf_json_text(note, "circumstances"),
                              circumstances_of(s, argv[0], answer))
               ? answer
               : NULL;
}

void wf_python_remember(wf_scope *s, const wf_store *store, const char *const *argv,
                        const cJSON *answer)
{
    /* A wrapper, such as pyenv's, may run another interpreter next time. */
    if (!wf_json_text(answer, "torch") || !wf_equal(wf_json_text(answer, "executable"), argv[0]))
        return;
    wf_json note = wf_json_new_document(s);
    wf_json_add_text(note, "circumstances", circumstances_of(s, argv[0], answer));
    wf_json_add_printed(note, "answer", wf_json_print_line((wf_json){s, (cJSON *)answer}));
    wf_store_remember(note, store, "pythons", subject_of(s, argv));
}
