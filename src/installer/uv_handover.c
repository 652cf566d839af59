/* Passes uv only the settings that its own files lack, so that those keep their order. */
#include "base/file.h"
#include "installer/pip_run.h"
#include "installer/uv_indexes.h"
#include "net/url.h"
#include "pep/metadata.h"

static wf_index index_at(wf_scope *s, const wf_pip *pip, const char *url)
{
    const wf_index *known =
        WF_FIRST(each, pip->sources.described,
                 !each->is_explicit && wf_equal(wf_net_reveal(s, pip->net, each->url), url));
    wf_index index = known ? *known : (wf_index){0};
    index.is_in_file &= wf_equal(index.url, wf_url_strip_credentials(s, NULL, url));
    index.url = url;
    return index;
}

/* Whether --mirror or --only has changed a source in uv's files, which no variable can undo. */
static bool overrules_files(wf_scope *s, const wf_pip *pip)
{
    const wf_pip_sources *sources = &pip->sources;
    WF_EACH (index, sources->described) {
        const char *url = wf_net_reveal(s, pip->net, index->url);
        bool is_used = wf_strings_have(&sources->extra_index_urls, url) ||
                       wf_strings_have(&sources->find_links, url);
        bool is_read =
            !index->is_explicit && !index->is_default && (index->is_flat || !sources->no_index);
        if (index->is_in_file && is_read &&
            !(is_used && wf_equal(index->url, wf_url_strip_credentials(s, NULL, url))))
            return true;
    }
    return false;
}

/* An empty or NULL value clears the variable. */
static void set(wf_scope *s, wf_strings *variables, const char *name, const char *value)
{
    WF_PUSH(s, variables, value && *value ? wf_format(s, "%s=%s", name, value) : name);
}

static const char *word_for(wf_scope *s, const wf_index *index)
{
    return index->name ? wf_format(s, "%s=%s", index->name, index->url) : index->url;
}

static int give_requirements(wf_scope *s, wf_handover *handover, const char *name, const char *text)
{
    const char *path;
    WF_TRY(wf_write_private(s, &path, name, text));
    WF_PUSH(s, &handover->files, path);
    return WHEELFIT_OK;
}

/* Hiding uv's files also hides their restrictions, so this fails if they have any. */
static int hide_files(wf_scope *s, wf_handover *handover, const wf_pip *pip)
{
    const wf_setting *lost =
        WF_FIRST(each, pip->settings->all,
                 each->origin == WF_FROM_FILE &&
                     (each->kind == WF_ASKED || each->kind == WF_READ_AND_PASSED ||
                      WF_MATCHES(each->name, "*-dependencies", "dependency-metadata")));
    WF_ADD(s, &handover->variables, "UV_NO_CONFIG=1", "UV_CONFIG_FILE");
    WF_KEEP_IF(flag, handover->flags, !wf_starts_with(*flag, "--config-file="));
    if (pip->config_file)
        WF_PUSHF(s, &handover->flags, "--config-file=%s", pip->config_file);
    if (!lost || pip->config_file)
        return WHEELFIT_OK;
    wf_set_error(s,
                 "--mirror, --only or --no-default-index changes an index in uv's files, and uv "
                 "cannot obey that together with %s",
                 lost->place);
    return wf_hint(s, WHEELFIT_USAGE, "change the index in the file itself");
}

/* The login of an index that a file names goes by variable. Returns the URL without it. */
static const char *give_login(wf_scope *s, wf_strings *variables, const char *name, const char *url)
{
    const char *credentials, *bare = wf_url_strip_credentials(s, &credentials, url);
    if (credentials) {
        const char *password = wf_after(credentials, ":");
        set(s, variables, wf_uv_login_variable(s, name, "USERNAME"),
            wf_url_decode(s, wf_copy_until(s, credentials, ":")));
        set(s, variables, wf_uv_login_variable(s, name, "PASSWORD"),
            password ? wf_url_decode(s, password) : NULL);
    }
    return bare;
}

/* A JSON string is a TOML string too. */
static const char *quoted(wf_scope *s, const char *text)
{
    wf_json holder = wf_json_new(s);
    wf_json_add_text(holder, "text", text);
    return wf_json_print_line((wf_json){s, holder.node->child});
}

/* Only a config file can tell uv to go on after a 403, as pip does. uv reads ours last. */
static void add_lenient(wf_scope *s, wf_buffer *file, wf_strings *variables, const char *url)
{
    const char *name = wf_format(s, "wheelfit-pip-%zu", file->size);
    wf_appendf(s, file, "[[index]]\nname = \"%s\"\nurl = %s\nignore-error-codes = [403]\n", name,
               quoted(s, give_login(s, variables, name, url)));
}

static void give_main_index(wf_scope *s, wf_strings *variables, const wf_pip *pip, bool reads_files)
{
    const wf_pip_sources *sources = &pip->sources;
    if (!sources->index_url)
        return;
    wf_index main = index_at(s, pip, sources->index_url);
    /* An explicit default shuts PyPI out, so no extra index need stand in for it. */
    bool is_known = main.is_in_file && main.is_default;
    if (wf_strings_have(&sources->extra_index_urls, main.url))
        is_known = WF_ANY(each, sources->described, each->is_default && each->is_explicit);
    if (reads_files && is_known)
        return;
    if (main.is_default && main.name)
        set(s, variables, "UV_DEFAULT_INDEX", word_for(s, &main));
    else
        set(s, variables, "UV_INDEX_URL", main.url);
}

/* Variables outrank uv's files, and a requirements file's lines come after them. */
static int give_indexes(wf_scope *s, wf_handover *handover, const wf_pip *pip)
{
    wf_strings *variables = &handover->variables;
    const wf_pip_sources *sources = &pip->sources;
    bool reads_files = !pip->config_file && !overrules_files(s, pip), is_past_files = false,
         has_names = false;
    wf_strings ahead = {0};
    wf_buffer behind = {0}, lenient = {0};
    const char *folder;
    WF_TRY(wf_folder_temporary(s, &folder, NULL));
    const char *system = reads_files ? wf_uv_system_folders_with(s, pip->settings, folder) : NULL;
    wf_strings links =
        WF_FILTER(s, url, sources->find_links, !reads_files || !index_at(s, pip, *url).is_in_file);
    WF_EACH (url, sources->extra_index_urls) {
        wf_index index = index_at(s, pip, *url);
        has_names |= index.name != NULL;
        if (reads_files && index.is_in_file && !index.is_default)
            is_past_files = true;
        else if (index.is_flat)
            WF_PUSH(s, &links, *url);
        else if (index.is_pips && system && !is_past_files && !behind.size)
            add_lenient(s, &lenient, variables, *url);
        else if (is_past_files || lenient.size) {
            /* uv expands the variable, so no password is written to the file. */
            const char *variable = wf_format(s, "UV_LATER_INDEX_%zu", variables->count);
            set(s, variables, variable, *url);
            wf_appendf(s, &behind, "--extra-index-url ${%s}\n", variable);
        } else
            WF_PUSH(s, &ahead, word_for(s, &index));
    }
    if (lenient.size) {
        set(s, variables, "XDG_CONFIG_DIRS", system);
        WF_TRY(wf_file_write_text(s, wf_path_join(s, folder, "uv/uv.toml"), lenient.data));
    }
    if (!reads_files)
        WF_TRY(hide_files(s, handover, pip));
    /* UV_INDEX is used only for named indexes, which UV_EXTRA_INDEX_URL cannot express. */
    WF_ADD(s, variables, "UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL");
    set(s, variables, has_names ? "UV_INDEX" : "UV_EXTRA_INDEX_URL", wf_join(s, &ahead, " "));
    set(s, variables, "UV_FIND_LINKS", wf_join(s, &links, ","));
    give_main_index(s, variables, pip, reads_files);
    return behind.size ? give_requirements(s, handover, "indexes.txt", behind.data) : WHEELFIT_OK;
}

/* `uv pip` obeys [tool.uv.sources] only for a project, so pinned lines are wrapped in one. */
static int give_pins(wf_scope *s, wf_handover *handover, const wf_pip *pip, const wf_strings *lines)
{
    wf_strings wanted = {0}, bare = WF_TEXTS(s, line, *lines, wf_line_subject(s, *line));
    wf_buffer tables = {0};
    WF_EACH (pin, pip->sources.pins) {
        size_t before = wanted.count;
        wf_requirement requirement;
        WF_EACH (line, bare)
            if (wf_requirement_parse(s, &requirement, *line) == WHEELFIT_OK && !requirement.url &&
                wf_equal(requirement.name, pin->package))
                WF_PUSH(s, &wanted, quoted(s, *line));
        const char *name = wf_format(s, "wheelfit-pin-%zu", before),
                   *url = wf_net_reveal(s, pip->net, pin->index.url);
        if (wanted.count == before)
            continue;
        wf_appendf(s, &tables,
                   "[tool.uv.sources.%s]\nindex = \"%s\"\n"
                   "[[tool.uv.index]]\nname = \"%s\"\nurl = %s\nexplicit = true\n%s%s",
                   quoted(s, pin->package), name, name,
                   quoted(s, give_login(s, &handover->variables, name, url)),
                   pin->index.is_flat ? "format = \"flat\"\n" : "",
                   pin->index.needs_login ? "authenticate = \"always\"\n" : "");
    }
    if (!wanted.count)
        return WHEELFIT_OK;
    return give_requirements(s, handover, "pyproject.toml",
                             wf_format(s,
                                       "[project]\nname = \"wheelfit-request\"\nversion = \"0\"\n"
                                       "dependencies = [%s]\n%s",
                                       wf_join(s, &wanted, ", "), tables.data));
}

int wf_hand_to_uv(wf_scope *s, wf_handover *handover, const wf_pip *pip, const wf_strings *lines)
{
    wf_strings *variables = &handover->variables;
    const wf_net_settings *network = wf_net_settings_of(pip->net);
    const wf_keyring_settings *keyring = &network->keyring;
    const char *path = getenv("PATH");
    set(s, variables, "UV_INDEX_STRATEGY", pip->index_strategy);
    set(s, variables, "SSL_CERT_FILE", network->ca_bundle);
    set(s, variables, "SSL_CLIENT_CERT", network->client_cert);
    set(s, variables, "UV_INSECURE_HOST", wf_join(s, &network->trusted_hosts, " "));
    set(s, variables, "UV_KEYRING_PROVIDER",
        keyring->program || keyring->python ? "subprocess" : "disabled");
    /* uv cannot import a keyring, but the package brings the program. */
    if (keyring->python && path && !wf_path_find_program(s, "keyring"))
        WF_PUSHF(s, variables, "PATH=%s" WF_SEARCH_SEPARATOR "%s", path,
                 wf_path_parent(s, keyring->python));
    if (network->offline)
        WF_ADD(s, &handover->flags, "--offline");
    /* Whether hashes are required is passed as a flag on each run. */
    WF_ADD(s, variables, "UV_REQUIRE_HASHES");
    WF_TRY(give_indexes(s, handover, pip));
    return give_pins(s, handover, pip, lines);
}

const char *wf_uv_lock_text(wf_scope *s, const wf_pip *pip, const wf_strings *lines)
{
    wf_buffer text = {0};
    wf_append(s, &text, "lock-version = \"1.0\"\ncreated-by = \"wheelfit\"\n");
    WF_EACH (line, *lines) {
        wf_requirement locked;
        wf_filename file;
        wf_strings hashes = {0};
        if (wf_requirement_parse(s, &locked, *line) != WHEELFIT_OK || !locked.url ||
            !wf_strings_have(&pip->locked, locked.name) ||
            !wf_filename_parse(s, &file, wf_url_filename(s, locked.url)))
            return NULL;
        WF_EACH (hash, wf_url_fragment(s, locked.url))
            WF_PUSHF(s, &hashes, "%s = %s", quoted(s, hash->key), quoted(s, hash->value));
        const char *path = wf_url_local_path(s, locked.url);
        wf_appendf(s, &text,
                   "[[packages]]\nname = %s\nversion = %s\nwheels = [{%s = %s, hashes = {%s}}]\n",
                   quoted(s, locked.name), quoted(s, file.version->text), path ? "path" : "url",
                   quoted(s, path ? path : wf_copy_until(s, locked.url, "#")),
                   wf_join(s, &hashes, ", "));
    }
    return text.data;
}
