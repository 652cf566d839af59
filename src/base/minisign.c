#include "base/minisign.h"

#include "base/file.h"
#include "base/process.h"

#include <inttypes.h>
#include <openssl/evp.h>

enum { SIGNATURE_SIZE = 64 };

struct signature {
    unsigned char algorithm[2], id[8], value[SIGNATURE_SIZE];
};

/* Whether the text is the base64 of exactly `size` bytes. */
static bool decode(wf_scope *s, void *bytes, size_t size, const char *text)
{
    size_t length = (size + 2) / 3 * 4;
    unsigned char *padded = wf_alloc(s, length);
    text = wf_trim(s, text);
    if (strlen(text) != length ||
        EVP_DecodeBlock(padded, (const unsigned char *)text, (int)length) < (int)size)
        return false;
    memcpy(bytes, padded, size);
    return true;
}

bool wf_public_key_parse(wf_scope *s, wf_public_key *key, const char *text)
{
    return decode(s, key, sizeof *key, wf_last_lines(s, text, 1)) &&
           memcmp(key->algorithm, "Ed", 2) == 0;
}

static bool is_signed(const wf_public_key *key, const unsigned char *signature, const void *message,
                      size_t size)
{
    EVP_PKEY *public =
        EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, key->key, sizeof key->key);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool holds = public && context &&
                 EVP_DigestVerifyInit(context, NULL, NULL, NULL, public) == 1 &&
                 EVP_DigestVerify(context, signature, SIGNATURE_SIZE, message, size) == 1;
    EVP_MD_CTX_free(context);
    EVP_PKEY_free(public);
    return holds;
}

/* "ED" signs the content's BLAKE2b hash, and the older "Ed" the content itself. */
static bool signs_content(const wf_public_key *key, const struct signature *signature,
                          wf_bytes content)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size;
    if (memcmp(signature->algorithm, "Ed", 2) == 0)
        return is_signed(key, signature->value, content.data, content.size);
    return memcmp(signature->algorithm, "ED", 2) == 0 &&
           EVP_Digest(content.data, content.size, digest, &size, EVP_blake2b512(), NULL) &&
           is_signed(key, signature->value, digest, size);
}

int wf_signature_verify(wf_scope *s, wf_signer *signer, wf_bytes content, const char *text,
                        const wf_public_keys *keys)
{
    wf_strings lines = wf_split(s, text, "\r\n");
    struct signature signature;
    unsigned char over_comment[SIGNATURE_SIZE];
    const char *comment = lines.count == 4 ? lines.items[2] : "";
    if (!wf_skip(&comment, "trusted comment: ") ||
        !decode(s, &signature, sizeof signature, lines.items[1]) ||
        !decode(s, over_comment, sizeof over_comment, lines.items[3]))
        return wf_fail(s, WHEELFIT_INVALID, "its signature is not in minisign's form");

    wf_bytes id = {(const char *)signature.id, sizeof signature.id};
    *signer = (wf_signer){.key_id = wf_format(s, "%" PRIX64, wf_u64_at(id, 0))};
    wf_buffer commented = {0};
    wf_append_bytes(s, &commented, signature.value, sizeof signature.value);
    wf_append(s, &commented, comment);
    WF_EACH (key, *keys) {
        if (memcmp(key->id, signature.id, sizeof key->id) != 0)
            continue;
        if (!signs_content(key, &signature, content) ||
            !is_signed(key, over_comment, commented.data, commented.size))
            return wf_fail(s, WHEELFIT_INVALID, "it does not match its signature");
        if (wf_skip(&comment, "timestamp:"))
            wf_skip_number(&comment, &signer->time);
        return WHEELFIT_OK;
    }
    return wf_fail(s, WHEELFIT_INVALID, "it is signed with the key %s, which is not the one given",
                   signer->key_id);
}

int wf_public_keys_read(wf_scope *s, wf_public_keys *keys, const wf_strings *texts)
{
    WF_EACH (text, *texts) {
        wf_public_key key;
        wf_bytes file = {"", 0};
        if (wf_is_file(*text))
            wf_file_read(s, &file, *text, WF_SIGNATURE_LIMIT);
        const char *content = file.size ? wf_decode_text(s, file) : *text;
        if (!content || !wf_public_key_parse(s, &key, content))
            return wf_fail(s, WHEELFIT_USAGE,
                           "`%.24s` is neither a minisign public key nor a file that holds one",
                           *text);
        WF_PUSH(s, keys, key);
    }
    return WHEELFIT_OK;
}

int wf_signature_make(wf_scope *s, const char **signature, const char *path, const char *key)
{
    const char *const argv[] = {"minisign", "-Ss", key, "-m", path, NULL};
    wf_process *process;
    WF_TRY(wf_process_run(s, &process, &(wf_command){argv, .new_session = true}));
    *signature = process->status ? NULL : wf_file_peek(s, wf_format(s, "%s.minisig", path));
    return *signature ? WHEELFIT_OK
                      : wf_fail(s, WHEELFIT_USAGE,
                                "minisign cannot sign with %s, which must have no password: %s",
                                key, wf_last_lines(s, wf_buffer_text(&process->output), 1));
}
