#include "compile/build.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/units.h"
#include "compile/diagnosis.h"
#include "compile/overlay.h"
#include "compile/tools.h"
#include "compile/workshop.h"
#include "fit/judge.h"
#include "wheel/build_record.h"
#include "wheel/rewrite.h"

enum { ERROR_LINES = 12 };

static const uint64_t USUAL_DISK = 256 * WF_MIB;

typedef struct {
    const wf_build_request *request;
    const wf_host *host;
    wf_strings settings, defines; /* from the recipe */
    wf_build_tools tools;
    const char *folder, *claim, *project, *log_path;
    int log;
} builder;

/* The package's own name for the newest of its targets that is not newer than the GPU. */
static const char *spelling_of(wf_scope *s, const wf_variant *variant, const wf_target *gpu)
{
    const wf_arch_value *best = NULL;
    WF_EACH (value, variant->arch_values)
        if (gpu->kind == WF_GFX ? wf_equal(value->target.name, gpu->name)
                                : value->target.sm <= wf_target_level(gpu) &&
                                      (!best || value->target.sm > best->target.sm))
            best = value;
    return best ? best->spelling : wf_target_dotted(s, gpu);
}

static void apply_recipe(wf_scope *s, builder *b)
{
    const wf_variant *variant = b->request->variant;
    if (!variant)
        return;
    wf_strings_extend(s, &b->settings, variant->environment.items);
    wf_strings spellings = {0};
    WF_EACH (gpu, b->request->gpus)
        wf_strings_add_once(s, &spellings, spelling_of(s, variant, gpu));
    if (variant->arch_variable)
        WF_PUSH(s, &b->settings,
                wf_format(s, "%s=%s", variant->arch_variable, wf_join(s, &spellings, ";")));
    WF_EACH (feature, variant->features) {
        bool is_left_out = wf_strings_have(&b->request->without, feature->name);
        if (is_left_out)
            wf_strings_extend(s, &b->defines, feature->defines.items);
        /* An inherited variable must not trim a build off the record. */
        WF_EACH (setting, feature->environment)
            WF_PUSH(s, &b->settings, is_left_out ? *setting : wf_copy_until(s, *setting, "="));
    }
}

static const char *record_text(wf_scope *s, const builder *b)
{
    const wf_torch *torch = &b->host->torch;
    const wf_build_request *request = b->request;
    wf_build_record record = {
        .needs = {.torch = torch->version ? wf_torch_series(s, torch->version) : NULL,
                  .stack = torch->stack,
                  .cxx11_abi = torch->cxx11_abi},
        .gpus = wf_targets_names(s, &request->gpus),
        .without = request->without,
        .variant = request->variant ? request->variant->name : NULL,
    };
    wf_json document = wf_json_new_document(s);
    wf_build_record_write(document, &record);
    return wf_json_print(document);
}

static const char *wheel_key(wf_scope *s, const builder *b)
{
    static const char *const variables[] = {"CFLAGS",           "CXXFLAGS", "CPPFLAGS",
                                            "LDFLAGS",          "CPATH",    "NVCC_PREPEND_FLAGS",
                                            "NVCC_APPEND_FLAGS"};
    const wf_torch *torch = &b->host->torch;
    const wf_source *source = b->request->source;
    wf_strings fields = {0};
    /* pip unpacks an sdist into a new folder each time, and its build must still resume. */
    const char *release = wf_file_peek(s, wf_path_join(s, source->path, "PKG-INFO"));
    WF_ADD(s, &fields,
           source->identity ? source->identity
           : release        ? release
                            : source->path,
           record_text(s, b), b->request->toolchain->identity, b->host->python.abi, b->host->arch,
           wf_join(s, &b->settings, "\n"), wf_join(s, &b->defines, "\n"));
    /* version.py names torch's commit. */
    if (torch->folder)
        WF_PUSH(s, &fields, wf_file_peek(s, wf_path_join(s, torch->folder, "version.py")));
    for (size_t i = 0; i < WF_COUNT(variables); i++)
        WF_PUSH(s, &fields, getenv(variables[i]));
    return wf_key(s, &fields);
}

static int hook_command(wf_scope *s, wf_command *command, const builder *b,
                        const char *const *arguments)
{
    const wf_build_request *request = b->request;
    wf_strings argv = {0}, python_path = {0};
    WF_ADD(s, &argv, b->host->python.executable, "-c",
           wf_embedded_text("src/compile/build_hooks.py"), arguments[0],
           wf_path_join(s, b->folder, "answer.json"));
    wf_strings_extend(s, &argv, arguments + 1);
    *command = (wf_command){
        .argv = argv.items, .folder = b->project, .output = WF_OUTPUT_LOG, .log = b->log};

    wf_overlay_settings overlay = {request->helper, request->toolchain, request->gpus, b->defines,
                                   wf_build_tools_path(s, &b->tools)};
    WF_TRY(wf_overlay_make(s, &command->environment, request->store, &overlay));
    wf_strings_extend(s, &python_path, b->tools.folders.items);
    wf_strings inherited = wf_split(s, getenv("PYTHONPATH"), ":");
    WF_EACH (folder, inherited)
        WF_PUSH(s, &python_path, wf_path_absolute(s, *folder));
    /* Some builds run pip, which must not reach the user's environment. */
    WF_ADD(s, &command->environment, wf_format(s, "PYTHONPATH=%s", wf_join(s, &python_path, ":")),
           "PYTHONDONTWRITEBYTECODE=1", "PYTHONUNBUFFERED=1",
           wf_format(s, "PIP_TARGET=%s/pip", b->folder), wf_format(s, "TMPDIR=%s/tmp", b->folder),
           "LANGUAGE=C");
    WF_EACH (setting, b->settings)
        WF_PUSH(s, &command->environment, wf_replace(s, *setting, "{build_dir}", b->folder));
    return WHEELFIT_OK;
}

static int read_answer(wf_scope *s, const cJSON **answer, const builder *b, int status)
{
    if (status == 0)
        return wf_json_load(s, answer, wf_path_join(s, b->folder, "answer.json"));
    wf_bytes log = {"", 0};
    wf_file_read(s, &log, b->log_path, WF_GIB);
    const char *cause = wf_first_error(s, log.data, ERROR_LINES);
    return wf_fail(s, strstr(cause, "No space left") ? WHEELFIT_RESOURCES : WHEELFIT_COMPILE,
                   "%s did not compile:\n%s\nThe full log is %s", b->request->name, cause,
                   b->log_path);
}

static int supply_from_hook(wf_scope *s, builder *b, const char *hook)
{
    const cJSON *answer;
    for (int asked = 0; asked < 2; asked++) {
        wf_command command;
        wf_process *process;
        wf_strings requirements = {0};
        WF_TRY(hook_command(s, &command, b, (const char *[]){hook, NULL}));
        WF_TRY(wf_process_run(s, &process, &command));
        WF_TRY(read_answer(s, &answer, b, process->status));
        WF_TRY(wf_json_read_texts(s, &requirements, answer, "requires"));
        WF_TRY(wf_build_tools_supply(s, &b->tools, &requirements));
        if (!wf_json_get(answer, "ask_again"))
            break;
    }
    return WHEELFIT_OK;
}

static int supply_tools(wf_scope *s, builder *b)
{
    const wf_variant *variant = b->request->variant;
    const char *ninja = "ninja";
    if (b->request->toolchain->toolkit &&
        wf_build_tools_supply(s, &b->tools, &(wf_strings){.items = &ninja, .count = 1}) !=
            WHEELFIT_OK)
        wf_warn(s, "without ninja, torch compiles one unit at a time: %s", wf_error(s));
    WF_TRY(supply_from_hook(s, b, "declared"));
    /* Asking the package means running its setup.py once more, and that imports torch. */
    if (variant && variant->requires.count)
        return wf_build_tools_supply(s, &b->tools, &variant->requires);
    return supply_from_hook(s, b, "dynamic");
}

static int compile(wf_scope *s, wf_build_result *result, const builder *b)
{
    const wf_build_request *request = b->request;
    const char *output = wf_path_join(s, b->folder, "wheel");
    wf_command command;
    const cJSON *answer;
    WF_TRY(wf_folder_make(s, output));
    WF_TRY(hook_command(s, &command, b, (const char *[]){"build", output, NULL}));
    const char *alike = wf_format(s, "%s %s %s", request->name, wf_targets_text(s, &request->gpus),
                                  wf_join(s, &request->without, ","));
    wf_ledger ledger = wf_ledger_open(s, request->store, alike, request->variant);
    if (request->limits.cluster)
        WF_PUSH(s, &request->limits.cluster->folders, b->folder);
    WF_TRY(wf_supervise(s, &result->summary, &command, &request->limits, &ledger));
    WF_TRY(wf_workshop_check_claim(s, b->claim));
    WF_TRY(read_answer(s, &answer, b, result->summary.status));
    WF_TRY(wf_json_need_text(s, &result->wheel, answer, "wheel"));
    wf_wheel_changes record = {.added_name = WF_BUILD_RECORD, .added_text = record_text(s, b)};
    return wf_about(s, wf_path_name(result->wheel),
                    wf_wheel_rewrite(s, result->wheel, result->wheel, &record));
}

static int set_up(wf_scope *s, builder *b, const char *key)
{
    const wf_build_request *request = b->request;
    const wf_source *source = request->source;
    const char *name = wf_format(s, "%s-%.12s", request->name, key);
    b->folder = request->build_dir ? wf_path_join(s, wf_path_absolute(s, request->build_dir), name)
                                   : wf_store_path(s, request->store, "builds", name);
    b->log_path = wf_store_log_path(s, request->store, name);
    uint64_t disk = request->variant ? request->variant->disk : 0;
    WF_TRY(wf_workshop_open(s, &b->claim, b->folder, WF_MAX(disk, USUAL_DISK)));
    WF_TRY(wf_folder_make(s, wf_path_join(s, b->folder, "tmp")));
    return wf_source_unpack(s, &b->project, source, wf_path_join(s, b->folder, "source"));
}

static bool recall(wf_scope *s, wf_build_result *result, const builder *b, const char *entry)
{
    wf_strings wheels = wf_folder_list(s, entry);
    result->was_cached = b->request->source->identity && wheels.count == 1;
    if (result->was_cached) {
        result->wheel = wf_path_join(s, entry, wheels.items[0]);
        wf_store_touch(entry);
        wf_note(s, "Using the wheel of %s that was compiled earlier", b->request->name);
    }
    return result->was_cached;
}

int wf_build(wf_scope *s, wf_build_result *result, const wf_build_request *request)
{
    WF_SCOPE(work, s);
    builder b = {.request = request,
                 .host = request->installer->environment->host,
                 .tools = {.installer = request->installer, .store = request->store}};
    *result = (wf_build_result){0};
    apply_recipe(work, &b);
    const char *key = wheel_key(work, &b), *entry = wf_store_path(s, request->store, "built", key);
    if (recall(s, result, &b, entry))
        return WHEELFIT_OK;
    WF_TRY(set_up(work, &b, key));
    /* Another process may have built it while we waited for the folder. */
    if (recall(s, result, &b, entry))
        return WHEELFIT_OK;
    const char *metadata = wf_file_peek(s, wf_path_join(s, b.project, "PKG-INFO"));
    WF_TRY(request->approve(s, request->context, metadata));

    WF_TRY(wf_folder_make(work, wf_path_parent(work, b.log_path)));
    WF_TRY(wf_open(work, &b.log, b.log_path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0666));
    WF_TRY(supply_tools(work, &b));
    wf_note(s, "Compiling %s%s%s with %s; the log is %s", request->name,
            request->gpus.count ? " for " : "", wf_targets_text(s, &request->gpus),
            wf_toolchain_text(s, request->toolchain), b.log_path);
    WF_TRY(compile(work, result, &b));

    const char *prepared, *made = result->wheel;
    result->wheel = wf_path_join(s, entry, wf_path_name(made));
    WF_TRY(wf_store_workspace(work, &prepared, request->store));
    WF_TRY(wf_file_move(work, wf_path_join(work, prepared, wf_path_name(made)), made));
    /* Any other source gives the same wheel again, and another process may be reading that. */
    if (!request->source->identity)
        wf_remove(entry);
    return wf_store_publish(work, entry, prepared);
}
