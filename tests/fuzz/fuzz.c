/* libFuzzer targets for every parser of our own. $FUZZ_TARGET names one; without it, they are
 * listed. */
#include "base/file.h"
#include "base/ini.h"
#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "binary/dll_loader.h"
#include "binary/library.h"
#include "binary/loader.h"
#include "catalog/conda.h"
#include "catalog/json_index.h"
#include "catalog/listing.h"
#include "catalog/publisher.h"
#include "fit/judge.h"
#include "host/probe.h"
#include "host/profile.h"
#include "host/python.h"
#include "install/launcher.h"
#include "install/layout.h"
#include "lock/lock.h"
#include "net/transfer.h"
#include "net/url.h"
#include "pep/metadata.h"
#include "pep/requirement.h"
#include "prune/prune.h"
#include "throttle/shim.h"
#include "toolchain/diagnostics.h"
#include "toolchain/invocation.h"
#include "toolchain/rewrite.h"
#include "wheel/stream.h"
#include "wheel/wheel.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *as_text(wf_scope *s, wf_bytes input)
{
    return wf_copy_bytes(s, input.data, input.size);
}

static const char *as_file(wf_scope *s, wf_bytes input)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    wf_close_with(s, fd);
    wf_write_all(fd, input.data, input.size);
    return wf_format(s, "/proc/self/fd/%d", fd);
}

static void fuzz_elf(wf_scope *s, wf_bytes input)
{
    wf_library library = {.path = "/nonexistent/_C.so", .name = "_C.so"};
    if (wf_library_read(s, &library, input) != WHEELFIT_OK)
        return;
    /* With nothing to look for on the disk, it goes straight to the symbols. */
    library.elf.needed.count = 0;
    wf_loader process = {.arch = library.elf.arch,
                         .package = &(wf_libraries){.items = &library, .count = 1}};
    wf_link_objects(s, &process, &library, &(wf_torch){.cxx11_abi = WF_YES});
}

static void fuzz_pe(wf_scope *s, wf_bytes input)
{
    wf_library library = {.path = "/nonexistent/self.dll", .name = "self.dll"};
    wf_msvc_name(s, as_text(s, input));
    if (wf_library_read(s, &library, input) != WHEELFIT_OK)
        return;
    /* A file that imports from itself has its imports matched with its exports. */
    wf_dll_loader process = {.scope = s, .arch = library.needs.arch};
    wf_link_dlls(s, &process, &(wf_libraries){.items = &library, .count = 1}, &library,
                 &(wf_torch){0});
}

static void fuzz_gpu_code(wf_scope *s, wf_bytes input)
{
    wf_needs needs = {.gpu_code_known = true};
    wf_targets gpus = {0};
    wf_fatbin_read(s, &needs, (wf_section){input, -1, 0});
    wf_bundle_read(s, &needs, (wf_section){input, -1, 0});
    wf_gpus_parse(s, &gpus, "sm_90,gfx90a:xnack+,gfx1100");
    wf_judge(s, &(wf_verdict){0}, &needs, &(wf_host){.driver.cuda = wf_version_of(s, 12, 4)},
             &gpus);
    wf_ld_cache_find(s, input, "libc.so.6");
}

static void fuzz_wheel(wf_scope *s, wf_bytes input)
{
    const char *folder;
    wf_wheel wheel;
    wf_zip zip;
    if (wf_zip_open_file(s, &zip, as_file(s, input)) != WHEELFIT_OK)
        return;
    if (wf_folder_temporary(s, &folder, NULL) == WHEELFIT_OK)
        wf_wheel_unpack(s, &wheel, &zip, folder, true);
}

static void fuzz_source(wf_scope *s, wf_bytes input)
{
    const char *folder;
    if (wf_folder_temporary(s, &folder, NULL) == WHEELFIT_OK)
        wf_extract(s, folder, as_file(s, input));
}

/* The input is the JSON, which goes into a zstd frame as one block that is not compressed. */
static void fuzz_repodata(wf_scope *s, wf_bytes input)
{
    const char *folder, *digest = NULL;
    wf_buffer packed = {0};
    wf_store store;
    wf_net *net;
    uint32_t block = (uint32_t)input.size << 3 | 1;
    wf_append_bytes(s, &packed, "\x28\xB5\x2F\xFD\x00\x70", 6);
    wf_append_bytes(s, &packed, &block, 3);
    wf_append_bytes(s, &packed, input.data, input.size);
    if (wf_folder_temporary(s, &folder, NULL) || wf_store_open(s, &store, folder, false) ||
        wf_net_open(s, &net, &(wf_net_settings){0}))
        return;
    const char *url = wf_format(s, "file://%s", as_file(s, (wf_bytes){packed.data, packed.size}));
    if (wf_repodata_fetch(s, &digest, net, &store, &(wf_repodata_request){.url = url}) ==
            WHEELFIT_OK &&
        digest)
        wf_repodata_find(s, &(wf_conda_records){0}, digest, "a");
}

static void fuzz_requirement(wf_scope *s, wf_bytes input)
{
    const char *text = as_text(s, input);
    wf_marker_environment environment = {
        .values = {[WF_PYTHON_VERSION] = "3.12", [WF_OS_NAME] = "posix"}};
    wf_requirements selected = {0};
    wf_requirements_select(s, &selected, &(wf_strings){.items = &text, .count = 1}, &environment,
                           NULL);
    WF_EACH (requirement, selected)
        wf_specifier_allows(requirement->specifier, wf_version_parse(s, "1.0rc1+local"));
    const wf_version *version = wf_version_parse(s, text);
    if (version && wf_version_compare(version, wf_version_parse(s, version->text)) != 0)
        abort();
}

static void fuzz_name(wf_scope *s, wf_bytes input)
{
    const char *text = as_text(s, input);
    wf_filename file;
    wf_host host = {.os = "linux",
                    .arch = "x86_64",
                    .libc = "glibc",
                    .libc_version = wf_version_of(s, 2, 35),
                    .python = {.version = wf_version_of(s, 3, 12), .abi = "cp312"}};
    if (wf_filename_parse(s, &file, wf_url_filename(s, text)) && file.is_wheel) {
        wf_needs needs =
            wf_label_read_file(s, &(wf_label_cache){0}, &file, text, (wf_undotted)(input.size % 3));
        wf_judge(s, &(wf_verdict){0}, &needs, &host, &(wf_targets){0});
    }
    wf_url_resolve(s, "https://example.org/a/b", text);
    wf_url_origin(s, text);
    wf_drop_passwords(wf_copy(s, text));
    wf_is_library_name(text);
    wf_url_local_path(s, text);
    wf_gpus_parse(s, &(wf_targets){0}, text);
    wf_size_parse(&(uint64_t){0}, text);
}

static void fuzz_metadata(wf_scope *s, wf_bytes input)
{
    const char *text = wf_decode_text(s, (wf_bytes){as_text(s, input), input.size});
    if (!text)
        return;
    wf_metadata_all(s, text, "Requires-Dist");
    wf_record_parse(s, &(wf_record){0}, text);
    wf_ini_parse(s, text, "=:");
    wf_launchers_make(s, &(wf_launchers){0}, text, "/usr/bin/python");
    wf_script_rewrite(s, input, "/usr/bin/python");
    wf_requirement_lines_parse(s, &(wf_requirement_lines){0}, text);
    wf_public_key key = {0};
    wf_public_key_parse(s, &key, text);
    wf_signature_verify(s, &(wf_signer){0}, input, text,
                        &(wf_public_keys){.items = &key, .count = 1});
}

static void fuzz_listing(wf_scope *s, wf_bytes input)
{
    const char *url = "https://example.org/a/";
    wf_bytes page = {as_text(s, input), input.size};
    wf_listing listing = {0};
    const cJSON *document;
    wf_net_open(s, &listing.net, &(wf_net_settings){0});
    wf_response answer = {.body = page, .url = url, .code = 200};
    answer.type = input.size % 2 ? "text/html" : "text/html; charset=windows-1252";
    wf_list_page(s, &listing, url, &answer, false);
    if (wf_json_parse_document(s, &document, page) != WHEELFIT_OK)
        return;
    wf_json_index_check(s, &(wf_strings){0}, listing.net, url, document);
    wf_list_json_index(s, &listing, &(wf_recipes){0}, url, document);
    wf_profile_read(s, &(wf_host){0}, document);
}

/* Like libcurl's, the lines do not end in NUL. */
static void fuzz_headers(__attribute__((unused)) wf_scope *s, wf_bytes input)
{
    static const long statuses[] = {200, 206, 302};
    wf_head head = {0};
    for (size_t at = 0, length; at < input.size; at += length) {
        const char *line = input.data + at, *end = memchr(line, '\n', input.size - at);
        length = end ? (size_t)(end - line) + 1 : input.size - at;
        wf_head_read_line(&head, statuses[input.size % WF_COUNT(statuses)],
                          (wf_bytes){line, length});
    }
    /* These go back into requests, where a line break would start another header. */
    if (strpbrk(head.etag, "\r\n") || strpbrk(head.modified, "\r\n"))
        abort();
}

static void fuzz_lock(wf_scope *s, wf_bytes input)
{
    wf_lock_read(s, &(wf_lock){0}, as_file(s, input));
}

static void fuzz_compiler(wf_scope *s, wf_bytes input)
{
    const char *text = as_text(s, input);
    wf_targets gpus = {0};
    wf_gpus_parse(s, &gpus, "8.7;9.0");
    wf_depfile_parse(s, text);
    wf_first_error(s, text, 12);
    wf_reports_kill(s, text);
    /* An option file could be any file on this machine. */
    if (strchr(text, '/'))
        return;
    wf_invocation call = wf_invocation_parse(s, WF_NVCC, wf_split_words(s, text).items);
    wf_narrow_nvcc(s, &call.arguments, &gpus, wf_version_of(s, 12, 8));
    wf_narrow_hipcc(s, &call.arguments, &gpus);
}

static void fuzz_prune(wf_scope *s, wf_bytes input)
{
    wf_prune(s, &(wf_bytes){0}, (wf_bytes){as_text(s, input), input.size});
}

/* The pieces of the input between NULs become the files that a probe or a shim reads. */
static void fuzz_machine(wf_scope *s, wf_bytes input)
{
    static const char *const names[] = {
        "proc/self/cgroup", "proc/self/mountinfo",
        "proc/meminfo",     "cg/memory.max",
        "cg/memory.stat",   "cg/cpu.max",
        "etc/os-release",   "sys/class/kfd/kfd/topology/nodes/0/properties",
        "version.py",       "build.ninja"};
    const char *root, *piece = as_text(s, input), *end = piece + input.size;
    if (wf_folder_temporary(s, &root, NULL) != WHEELFIT_OK || chdir(root) != 0)
        return;
    for (size_t i = 0; i < WF_COUNT(names) && piece < end; i++, piece += strlen(piece) + 1)
        wf_file_write_text(s, wf_path_join(s, root, names[i]), piece);
    wf_resources_read(s, root);
    wf_rocm_gpus_read(s, &(wf_host){0}, root);
    wf_torch_read(s, root);
    wf_ninja_adapt(s, &(wf_strings){0}, (const char *[]){NULL}, &(wf_shim_config){.helper = "/a"},
                   "/b/c", -1);
}

static const struct {
    const char *name;
    void (*run)(wf_scope *s, wf_bytes input);
} targets[] = {
    {"elf", fuzz_elf},
    {"gpu-code", fuzz_gpu_code},
    {"wheel", fuzz_wheel},
    {"requirement", fuzz_requirement},
    {"name", fuzz_name},
    {"metadata", fuzz_metadata},
    {"listing", fuzz_listing},
    {"compiler", fuzz_compiler},
    {"machine", fuzz_machine},
    {"lock", fuzz_lock},
    {"headers", fuzz_headers},
    {"source", fuzz_source},
    {"repodata", fuzz_repodata},
    {"prune", fuzz_prune},
    {"pe", fuzz_pe},
};

static void (*chosen)(wf_scope *s, wf_bytes input);

int LLVMFuzzerInitialize(__attribute__((unused)) int *argc, __attribute__((unused)) char ***argv)
{
    for (size_t i = 0; i < WF_COUNT(targets); i++)
        if (wf_equal(getenv("FUZZ_TARGET"), targets[i].name))
            chosen = targets[i].run;
    for (size_t i = 0; !chosen && i < WF_COUNT(targets); i++)
        puts(targets[i].name);
    if (!chosen)
        exit(0);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static wf_caller caller;
    if (setjmp(caller.exhausted))
        abort();
    wf_scope *s = wf_scope_root(&caller);
    chosen(s, (wf_bytes){(const char *)data, size});
    wf_scope_close(s);
    return 0;
}
