#include "host/python.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/module.h"
#include "base/process.h"
#include "binary/elf.h"

/* c10::detail::torchCheckFail, which every torch exports; its last parameter is a std::string. */
#define CHECK_FAIL "_ZN3c106detail14torchCheckFailEPKcS2_j"

/* Returns the string in `name = '...'` or `name: Optional[str] = '...'`, or NULL for None. */
static const char *assigned_text(wf_scope *s, const wf_strings *lines, const char *name)
{
    WF_EACH (line, *lines) {
        const char *rest = *line, *value = wf_after(rest, "=");
        if (!value || !wf_skip(&rest, name) || !wf_is_one_of(*rest, " :="))
            continue;
        value += strspn(value, " ");
        return wf_is_one_of(*value, "'\"") ? wf_copy_until(s, value + 1, "'\"") : NULL;
    }
    return NULL;
}

static wf_maybe read_cxx11_abi(wf_scope *s, const char *folder)
{
    WF_SCOPE(scratch, s);
    wf_elf c10;
    if (wf_elf_open(scratch, &c10, wf_path_join(scratch, folder, "lib/libc10.so")) != WHEELFIT_OK)
        return WF_UNKNOWN;
    if (wf_elf_defines(&c10, CHECK_FAIL "RKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE",
                       NULL))
        return WF_YES;
    return wf_elf_defines(&c10, CHECK_FAIL "RKSs", NULL) ? WF_NO : WF_UNKNOWN;
}

const wf_version *wf_torch_ngc(wf_scope *s, const wf_version *torch)
{
    return wf_version_parse_start(s, torch ? wf_after(torch->local, "nv") : NULL);
}

wf_torch wf_torch_read(wf_scope *s, const char *folder)
{
    if (!folder)
        return (wf_torch){.installed = WF_NO};
    wf_strings lines = wf_split(s, wf_file_peek_in(s, folder, "version.py"), "\r\n");
    wf_torch torch = {
        .installed = WF_YES,
        .version = wf_version_parse(s, assigned_text(s, &lines, "__version__")),
        .cxx11_abi = read_cxx11_abi(s, folder),
        .folder = folder,
    };
    torch.ngc = wf_torch_ngc(s, torch.version);
    /* Older NGC containers name their release only in a variable. */
    if (!torch.ngc && torch.version &&
        wf_equal(torch.version->text,
                 wf_version_text(wf_version_parse(s, wf_getenv("PYTORCH_VERSION")))))
        torch.ngc = wf_version_parse(s, wf_getenv("NVIDIA_PYTORCH_VERSION"));

    const wf_version *cuda = wf_version_parse_start(s, assigned_text(s, &lines, "cuda"));
    const wf_version *hip = wf_version_parse_start(s, assigned_text(s, &lines, "hip"));
    if (cuda)
        torch.stack = (wf_stack){WF_STACK_CUDA, cuda};
    else if (hip)
        torch.stack = (wf_stack){WF_STACK_ROCM, hip};
    else if (torch.version)
        torch.stack.kind = WF_STACK_CPU;
    return torch;
}

/* Adds only those entries of a site that decide sys.path, or where torch and pip are. */
static void add_site(wf_scope *s, wf_strings *fields, const char *site)
{
    static const char *const patterns[] = {
        "*.pth", "*customize*", "__editable__*", "torch", "torch.*", "pip", NULL};
    WF_ADD(s, fields, site, wf_exists(site) ? "there" : "absent");
    WF_EACH (name, wf_folder_list(s, site)) {
        if (!wf_matches_any(*name, patterns))
            continue;
        const char *path = wf_path_join(s, site, *name);
        WF_ADD(s, fields, wf_file_stamp(s, path), *name);
        WF_PUSH(s, fields, wf_path_real(s, path));
        if (wf_ends_with(path, ".pth"))
            WF_EACH (line, wf_split(s, wf_file_peek(s, path), "\r\n"))
                WF_PUSH(s, fields, wf_path_real(s, wf_path_join(s, site, *line)));
    }
}

/* A .pth file can run code that reads any variable, so all count but those a shell updates. */
static const char *state_key(wf_scope *s, const char *python, const cJSON *answer)
{
    WF_SCOPE(scratch, s);
    wf_strings fields = {0};
    wf_machine machine = wf_os_machine();
    const char *folder = wf_path_parent(scratch, python);
    WF_ADD(scratch, &fields, machine.kernel, wf_path_absolute(scratch, "."),
           wf_file_stamp(scratch, python),
           wf_file_stamp(scratch, wf_path_join(scratch, folder, "pyvenv.cfg")),
           wf_file_stamp(scratch, wf_path_join(scratch, folder, "../pyvenv.cfg")));
    WF_PUSH(scratch, &fields, wf_path_real(scratch, python));
    if (wf_json_flag(answer, "embedded"))
        WF_EACH (path, wf_glob(scratch, wf_path_join(scratch, folder, "*._pth")))
            WF_PUSH(scratch, &fields, wf_file_stamp(scratch, *path));
    WF_EACH (variable, wf_variables())
        if (!wf_starts_with(*variable, "_=") && !wf_starts_with(*variable, "OLDPWD="))
            WF_PUSH(scratch, &fields, *variable);
    WF_JSON_EACH (site, wf_json_get(answer, "path"))
        if (cJSON_IsString(site))
            add_site(scratch, &fields, site->valuestring);
    return wf_key(s, &fields);
}

/* Returns the cached answer to the command, or NULL if anything that decides it has changed. */
static const cJSON *recall_answer(wf_scope *s, const wf_store *store, const wf_strings *argv)
{
    const cJSON *note = wf_store_recall(s, store, "pythons", wf_key(s, argv)),
                *answer = wf_json_get(note, "answer");
    const char *state = wf_json_text(note, "circumstances");
    return answer && wf_equal(state, state_key(s, *argv->items, answer)) ? answer : NULL;
}

static void remember_answer(wf_scope *s, const wf_store *store, const wf_strings *argv,
                            const cJSON *answer)
{
    const char *python = *argv->items;
    /* A wrapper, such as pyenv's, may run another interpreter next time. */
    if (!wf_json_text(answer, "torch") || !wf_equal(wf_json_text(answer, "executable"), python))
        return;
    wf_json note = wf_json_new_document(s);
    wf_json_add_text(note, "circumstances", state_key(s, python, answer));
    wf_json_add_printed(note, "answer", wf_json_print_line((wf_json){s, (cJSON *)answer}));
    wf_store_remember(note, store, "pythons", wf_key(s, argv));
}

enum { QUERY_SECONDS = 120, OLDEST_MINOR = 8 };

static const char *system_python(wf_scope *s)
{
    WF_EACH (folder, wf_split(s, getenv("PATH"), WF_SEARCH_SEPARATOR)) {
        const char *python = wf_path_find_program(s, wf_path_join(s, *folder, WF_PYTHON_NAME));
        if (python && !wf_is_file(wf_path_join(s, *folder, "../pyvenv.cfg")))
            return python;
    }
    return WF_ON_WINDOWS ? WF_PYTHON_NAME : "/usr/bin/python3";
}

/*
 * The environment that has wheelfit's wheel, on Windows, where that one is seldom on PATH. pipx and
 * `uv tool` make an environment for wheelfit alone, which is not the one to serve.
 */
static const char *own_environment(wf_scope *s)
{
    const char *program = WF_ON_WINDOWS ? wf_path_real(s, wf_os_own_program()) : NULL;
    const char *prefix = program ? wf_path_parent(s, wf_path_parent(s, program)) : NULL;
    if (!prefix || !wf_is_folder(wf_path_join(s, prefix, "Lib/site-packages/wheelfit")))
        return NULL;
    wf_strings tool_marks = WF_STRINGS(s, "pipx_metadata.json", "uv-receipt.toml");
    return WF_ANY(mark, tool_marks, wf_exists(wf_path_join(s, prefix, *mark))) ? NULL : prefix;
}

/*
 * The .venv of the working folder, or of the nearest folder above it; or NULL. Anyone can write to
 * a folder above such as /tmp, and we would run that Python, so there it must be ours or root's.
 */
static const char *project_environment(wf_scope *s)
{
    const char *working = wf_path_absolute(s, ".");
    for (const char *folder = working; folder; folder = wf_path_above(s, folder)) {
        const char *venv = wf_path_join(s, folder, ".venv");
        unsigned owner = wf_lstat(venv).owner;
        if (wf_is_file(wf_path_join(s, venv, "pyvenv.cfg")) &&
            (folder == working || owner == wf_os_user() || owner == 0))
            return venv;
    }
    return NULL;
}

/* The order is uv's. conda activates its base in every shell, so that says little of intent. */
static const char *default_python(wf_scope *s, const char **guessed)
{
    const char *environment = wf_getenv("VIRTUAL_ENV"), *conda = wf_getenv("CONDA_PREFIX");
    if (!environment && !wf_equal(wf_getenv("CONDA_DEFAULT_ENV"), "base"))
        environment = conda;
    if (environment)
        return environment;
    environment = wf_either(project_environment(s), wf_either(conda, own_environment(s)));
    *guessed = wf_either(environment, wf_path_find_program(s, WF_PYTHON_NAME));
    return wf_either(*guessed, WF_PYTHON_NAME);
}

/* On Windows, conda's Python and an embedded one are at the top of their folder. */
static const char *python_inside(wf_scope *s, const char *folder)
{
    const char *python =
        wf_path_find_program(s, wf_path_join(s, folder, WF_PYTHON_SCRIPTS "/python"));
    if (!python && WF_ON_WINDOWS)
        python = wf_path_find_program(s, wf_path_join(s, folder, "python"));
    return python;
}

int wf_python_start(wf_scope *s, wf_python_probe *inquiry, const wf_python_query *query)
{
    const char *chosen = query->chosen, *guessed = NULL;
    if (!chosen)
        chosen = query->system ? system_python(s) : default_python(s, &guessed);
    if (query->user && query->target)
        return wf_fail(s, WHEELFIT_USAGE, "--user and --target exclude each other");
    /* Links are not resolved: a venv's python is one, and its target is another environment. */
    const char *inner = python_inside(s, chosen);
    /* A folder that the user names, such as `env`, comes before a program of that name. */
    const char *python = query->chosen && inner ? inner : wf_path_find_program(s, chosen);
    /* As in uv, 3.12 stands for python3.12. */
    if (!python && wf_made_of(chosen, WF_DIGITS ".") && strchr(chosen, '3'))
        python = wf_path_find_program(s, wf_format(s, "python%s", chosen));
    python = python ? python : inner;
    if (!python)
        return wf_fail(s, WHEELFIT_USAGE,
                       "found no Python interpreter at `%s`; name one with --python", chosen);
    *inquiry = (wf_python_probe){.argv = wf_module_command(s, python, "-B", "describe_python"),
                                 .guessed = guessed};
    WF_ADD(s, &inquiry->argv, query->user ? "user" : NULL, query->target ? "target" : NULL,
           query->target);
    if (query->memory && (inquiry->recalled = recall_answer(s, query->memory, &inquiry->argv)))
        return WHEELFIT_OK;
    wf_command command = {
        .argv = inquiry->argv.items, .output = WF_OUTPUT_SEPARATE, .timeout = QUERY_SECONDS};
    return wf_process_start(s, &inquiry->child, &command);
}

static int read_paths(wf_scope *s, wf_python *python, const cJSON *answer)
{
    const cJSON *paths = wf_json_get(answer, "paths");
    const char *stdlib;
    WF_TRY(wf_json_need_text(s, &python->executable, answer, "executable"));
    WF_TRY(wf_json_need_text(s, &python->prefix, answer, "prefix"));
    WF_TRY(wf_json_need_text(s, &python->base_prefix, answer, "base_prefix"));
    WF_TRY(wf_json_need_text(s, &python->scheme.purelib, paths, "purelib"));
    WF_TRY(wf_json_need_text(s, &python->scheme.platlib, paths, "platlib"));
    WF_TRY(wf_json_need_text(s, &python->scheme.scripts, paths, "scripts"));
    WF_TRY(wf_json_need_text(s, &python->scheme.headers, paths, "headers"));
    WF_TRY(wf_json_need_text(s, &python->scheme.data, paths, "data"));
    WF_TRY(wf_json_need_text(s, &python->include, paths, "include"));
    WF_TRY(wf_json_need_text(s, &stdlib, paths, "stdlib"));
    const char *marker = wf_path_join(s, stdlib, "EXTERNALLY-MANAGED");
    if (!python->is_virtual && python->destination != WF_TARGET_FOLDER && wf_is_file(marker))
        python->externally_managed = marker;
    return wf_json_read_texts(s, &python->path, answer, "path");
}

static const wf_version *musl_version(wf_scope *s)
{
    wf_strings loaders = wf_glob(s, "/lib/ld-musl-*.so.1");
    wf_process *loader;
    /* Run by itself, the loader prints its version and fails. */
    if (!loaders.count ||
        wf_process_run(s, &loader,
                       &(wf_command){.argv = (const char *[]){*loaders.items, NULL},
                                     .timeout = 10}) != WHEELFIT_OK)
        return NULL;
    return wf_version_parse_start(s, wf_after(wf_buffer_text(&loader->output), "Version "));
}

int wf_python_finish(wf_scope *s, wf_host *host, const wf_python_probe *inquiry,
                     const wf_python_query *query)
{
    wf_process *child = inquiry->child;
    if (child)
        WF_TRY(wf_process_wait(child));
    const cJSON *answer = child ? wf_module_answer(s, child) : inquiry->recalled;
    if (child && query->memory)
        remember_answer(s, query->memory, &inquiry->argv, answer);
    wf_python *python = &host->python;
    *python = (wf_python){
        .abi = wf_json_text(answer, "abi"),
        .is_virtual = wf_json_flag(answer, "virtual"),
        .is_embedded = wf_json_flag(answer, "embedded"),
        .has_pip = wf_json_text(answer, "pip"),
        .destination = query->target ? WF_TARGET_FOLDER : WF_OWN_SITE,
    };
    if (query->user)
        python->destination = WF_USER_SITE;
    for (size_t i = 0; i < WF_MARKER_VARIABLES; i++)
        python->markers.values[i] =
            wf_json_text(wf_json_get(answer, "markers"), wf_marker_names[i]);
    python->version = wf_version_parse_start(s, python->markers.values[WF_PYTHON_FULL_VERSION]);
    if (!python->version || !python->abi || wf_version_part(python->version, 1) < OLDEST_MINOR) {
        const char *said = child ? wf_last_lines(s, wf_buffer_text(&child->errors), 1) : "";
        return wf_fail(s, WHEELFIT_USAGE,
                       "the target interpreter is not a working Python 3.%d or later%s%s",
                       OLDEST_MINOR, *said ? ": " : "", said);
    }
    WF_TRY(read_paths(s, python, answer));
    python->is_conda = wf_is_folder(wf_path_join(s, python->prefix, "conda-meta"));
    if (query->user && !wf_json_flag(answer, "user_site")) {
        wf_set_error(s, "%s does not look in the user's site", python->executable);
        return wf_hint(s, WHEELFIT_USAGE, "use --target DIR, and put DIR on PYTHONPATH");
    }
    if (wf_json_flag(answer, "musl")) {
        host->libc = "musl";
        host->libc_version = musl_version(s);
    }
    host->torch = wf_torch_read(s, wf_json_text(answer, "torch"));
    return WHEELFIT_OK;
}
