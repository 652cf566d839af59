#include "throttle/omit.h"

#include "base/file.h"
#include "base/json.h"
#include "base/process.h"
#include "binary/elf.h"
#include "fit/kernels.h"
#include "throttle/shim.h"
#include "toolchain/overlay.h"

#define VARIABLE "_WHEELFIT_OMITTED"

const char *wf_omissions_variable(wf_scope *s, const char *package, const wf_variant *variant,
                                  const wf_strings *kernels, const wf_strings *without)
{
    wf_json document = wf_json_new(s), omitted = wf_json_add_object(document, "omitted");
    wf_strings kept = {0}, others = {0};
    WF_EACH (kernel, *kernels)
        if (wf_strings_have(without, *kernel))
            wf_json_add_object(omitted, *kernel);
        else
            WF_PUSH(s, &kept, *kernel);
    WF_EACH (feature, (variant ? variant : &(wf_variant){0})->features) {
        bool is_left_out = wf_strings_have(without, feature->name);
        if (is_left_out && feature->units) {
            wf_json entry = wf_json_add_object(omitted, feature->name);
            wf_json_add_text(entry, "units", feature->units);
            wf_json_add_text(entry, "symbols", feature->symbols);
        } else if (is_left_out || feature->units) {
            WF_PUSH(s, is_left_out ? &others : &kept, feature->name);
        }
    }
    wf_json_add_text(document, "package", package);
    wf_json_add_text(document, "flags",
                     others.count ? wf_format(s, " --without %s", wf_join(s, &others, ",")) : "");
    wf_json_add_texts(document, "kept", &kept);
    if (kernels->count)
        wf_json_add_texts(document, "kernels", kernels);
    return omitted.node->child ? wf_format(s, VARIABLE "=%s", wf_json_print_line(document)) : NULL;
}

bool wf_has_omissions(void)
{
    return wf_getenv(VARIABLE);
}

/* Returns the omitted features whose pattern under `key` matches the text. One that has no pattern
 * is a kernel, and matches if it is among those that the text is `named_for`. */
static wf_strings matching(wf_scope *s, const cJSON *omissions, const char *key, const char *text,
                           wf_strings named_for)
{
    wf_strings names = {0};
    WF_JSON_EACH (feature, wf_json_get(omissions, "omitted")) {
        const char *pattern = wf_json_text(feature, key);
        if (pattern ? wf_wildcard_match(pattern, text)
                    : wf_strings_have(&named_for, feature->string))
            WF_PUSH(s, &names, feature->string);
    }
    return names;
}

bool wf_unit_is_omitted(wf_scope *s, const char *source)
{
    const cJSON *omissions = wf_json_peek_text(s, wf_getenv(VARIABLE));
    return omissions &&
           matching(s, omissions, "units", wf_path_name(source), wf_kernels_of_unit(s, source))
               .count;
}

static int run(wf_scope *s, int *status, const char *const *argv)
{
    wf_process *process;
    wf_command command = {argv, .output = WF_OUTPUT_INHERIT};
    WF_ADD(s, &command.environment, WF_NESTED_VARIABLE "=1");
    WF_TRY(wf_process_run(s, &process, &command));
    *status = process->status;
    return WHEELFIT_OK;
}

static int compile(wf_scope *s, const char *compiler, const char *source, const char *object)
{
    int status;
    WF_TRY(run(s, &status,
               (const char *[]){compiler, "-fPIC", "-xc++", "-c", source, "-o", object, NULL}));
    return status ? wf_fail(s, WHEELFIT_COMPILE, "cannot compile %s", object) : WHEELFIT_OK;
}

int wf_omit_unit(wf_scope *s, const wf_invocation *call, const char *host_compiler)
{
    WF_TRY(compile(s, host_compiler, wf_os_null_device(), call->output));
    return wf_depfile_write(s, call, &(wf_strings){0});
}

/* Escapes every byte, since a recipe's names may hold any character. */
static const char *c_string(wf_scope *s, const char *text)
{
    wf_buffer quoted = {0};
    for (; *text; text++)
        wf_appendf(s, &quoted, "\\%03o", (unsigned char)*text);
    return wf_format(s, "\"%s\"", wf_buffer_text(&quoted));
}

static const char *message_for(wf_scope *s, const cJSON *omissions, const wf_strings *missing)
{
    const char *package = wf_json_text(omissions, "package");
    wf_strings wanted = {0};
    wf_json_read_texts(s, &wanted, omissions, "kept");
    wf_strings_extend(s, &wanted, missing->items);
    /*
     * A package with no recipe mostly comes from a folder or a URL, which its name would not find.
     */
    const char *how = wf_json_get(omissions, "kernels")
                          ? "install it again with"
                          : wf_format(s, "run: wheelfit install %s", package);
    return wf_format(s, "%s was compiled without %s" WF_CALL_NEEDS ". To add that, %s --keep %s%s",
                     package, wf_join(s, missing, " and "), how, wf_join(s, &wanted, ","),
                     wf_json_text(omissions, "flags"));
}

/* Returns C++ that defines each omitted function which the library needs. It may be empty. */
static const char *stubs_for(wf_scope *s, const wf_elf *library)
{
    const cJSON *omissions = wf_json_peek_text(s, wf_getenv(VARIABLE));
    wf_strings kernels = {0};
    wf_json_read_texts(s, &kernels, omissions, "kernels");
    wf_buffer text = {0};
    for (size_t i = 0; i < library->symbol_count; i++) {
        wf_elf_symbol symbol = wf_elf_symbol_at(library, i);
        if (symbol.defined)
            continue;
        wf_strings missing = matching(s, omissions, "symbols", symbol.name,
                                      wf_kernels_of_symbol(s, &kernels, symbol.name));
        if (missing.count)
            wf_appendf(s, &text,
                       "#include <stdexcept>\n"
                       "__attribute__((visibility(\"hidden\"))) void stub%zu() asm(%s);\n"
                       "void stub%zu() { throw std::runtime_error(%s); }\n",
                       i, c_string(s, symbol.name), i,
                       c_string(s, message_for(s, omissions, &missing)));
    }
    return wf_buffer_text(&text);
}

int wf_link_with_stubs(wf_scope *s, int *status, const char *linker, const wf_invocation *call,
                       const char *host_compiler)
{
    wf_strings argv = {0};
    const char *output = NULL, *folder, *stubs = "";
    WF_PUSH(s, &argv, linker);
    wf_strings_extend(s, &argv, call->arguments.items);
    for (const char *const *at = argv.items; *at && !(output = wf_take_flag(&at, "-o"));)
        at++;
    WF_TRY(run(s, status, argv.items));
    if (*status == 0 && output && wf_strings_have(&argv, "-shared")) {
        wf_elf library;
        WF_TRY(wf_elf_open(s, &library, output));
        stubs = stubs_for(s, &library);
    }
    if (!*stubs)
        return WHEELFIT_OK;
    WF_TRY(wf_folder_temporary(s, &folder, NULL));
    const char *source = wf_path_join(s, folder, "omitted.cpp"),
               *object = wf_path_join(s, folder, "omitted.o");
    WF_TRY(wf_file_write_text(s, source, stubs));
    WF_TRY(compile(s, host_compiler, source, object));
    WF_ADD(s, &argv, object, "-lstdc++");
    return run(s, status, argv.items);
}
