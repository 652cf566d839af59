#include "base/module.h"

#include "base/file.h"

static const char *source_of(wf_scope *s, const char *module)
{
    return wf_embedded_text(wf_format(s, "src/python/_wheelfit/%s.py", module));
}

/* The module comes first. Any word of a relative import that names a module counts. */
static wf_strings with_imports(wf_scope *s, const char *module)
{
    wf_strings modules = {0};
    WF_PUSH(s, &modules, module);
    for (size_t i = 0; i < modules.count; i++)
        for (const char *at = source_of(s, modules.items[i]); (at = wf_after(at, "from ."));)
            WF_EACH (word, wf_split(s, wf_copy_until(s, at, "\n"), " ,"))
                if (*source_of(s, *word))
                    wf_strings_add_once(s, &modules, *word);
    return modules;
}

wf_strings wf_module_command(wf_scope *s, const char *python, const char *flags, const char *module)
{
    wf_strings argv = {0};
    WF_ADD(s, &argv, python, flags, "-c", source_of(s, "launcher"));
    WF_EACH (name, with_imports(s, module))
        WF_ADD(s, &argv, *name, source_of(s, *name));
    WF_PUSH(s, &argv, "--");
    return argv;
}

const cJSON *wf_module_answer(wf_scope *s, const wf_process *child)
{
    const char *answer = wf_after(wf_buffer_text(&child->output), "\nwheelfit:");
    if (!answer || child->status != 0)
        return NULL;
    return wf_json_peek_text(s, wf_copy_until(s, answer, "\n"));
}

wf_module_files wf_module_package(wf_scope *s, const char *package, const char *module,
                                  const char *arguments)
{
    wf_module_files files = {0};
    WF_EACH (name, with_imports(s, module))
        WF_PUSH(s, &files,
                (wf_embedded_file){wf_format(s, "%s/%s.py", package, *name),
                                   wf_bytes_of(source_of(s, *name))});
    const char *init =
        wf_format(s, "from . import %s as hook\n\nhook.start(%s)\n", module, arguments);
    WF_PUSH(s, &files,
            (wf_embedded_file){wf_format(s, "%s/__init__.py", package), wf_bytes_of(init)});
    return files;
}

int wf_module_write_hook(wf_scope *s, const char *folder, const char *package, const char *module)
{
    WF_EACH (file, wf_module_package(s, package, module, ""))
        WF_TRY(wf_file_write(s, wf_path_join(s, folder, file->path), file->content, 0666));
    return wf_file_write_text(
        s, wf_path_join(s, folder, "sitecustomize.py"),
        wf_format(s, "%s\n\nstart(\"%s\")\n", source_of(s, "startup"), package));
}
