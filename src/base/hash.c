#include "base/hash.h"

#include "base/file.h"

#include <openssl/evp.h>
#include <stdio.h>
#include <unistd.h>

struct wf_hash {
    EVP_MD_CTX *context;
};

static void free_context(void *context)
{
    EVP_MD_CTX_free(context);
}

int wf_hash_check(wf_scope *s)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    if (EVP_Digest("", 0, digest, NULL, EVP_sha256(), NULL))
        return WHEELFIT_OK;
    wf_set_error(s, "OpenSSL offers no SHA-256");
    return wf_hint(s, WHEELFIT_FAILED, "check the providers in its configuration (OPENSSL_CONF)");
}

static wf_hash *start(wf_scope *s, const EVP_MD *algorithm)
{
    wf_hash *hash = WF_NEW(s, wf_hash);
    hash->context = wf_require(s, EVP_MD_CTX_new());
    wf_defer(s, free_context, hash->context);
    return wf_require(s, EVP_DigestInit_ex(hash->context, algorithm, NULL) ? hash : NULL);
}

wf_hash *wf_sha256_start(wf_scope *s)
{
    return start(s, EVP_sha256());
}

wf_hash *wf_hash_start(wf_scope *s, const char *algorithm)
{
    if (wf_equal(algorithm, "sha256"))
        return wf_sha256_start(s);
    if (wf_equal(algorithm, "sha384"))
        return start(s, EVP_sha384());
    return wf_equal(algorithm, "sha512") ? start(s, EVP_sha512()) : NULL;
}

void wf_hash_add(wf_hash *hash, const void *bytes, size_t size)
{
    EVP_DigestUpdate(hash->context, bytes, size);
}

void wf_hash_add_field(wf_hash *hash, const char *text)
{
    wf_hash_add(hash, text ? text : "", text ? strlen(text) + 1 : 1);
}

int wf_hash_add_file(wf_scope *s, wf_hash *hash, const char *path)
{
    WF_SCOPE(scratch, s);
    int fd;
    WF_TRY(wf_open(scratch, &fd, path, O_RDONLY, 0));
    char chunk[65536];
    ssize_t size;
    while ((size = read(fd, chunk, sizeof chunk)) > 0)
        wf_hash_add(hash, chunk, (size_t)size);
    return size < 0 ? wf_fail_errno(s, "cannot read %s", path) : WHEELFIT_OK;
}

const char *wf_hash_hex(wf_scope *s, wf_hash *hash)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    EVP_DigestFinal_ex(hash->context, digest, &size);
    char *hex = wf_alloc(s, 2 * (size_t)size + 1);
    for (size_t i = 0; i < size; i++)
        snprintf(hex + 2 * i, 3, "%02x", digest[i]);
    return hex;
}

const char *wf_hash_base64(wf_scope *s, wf_hash *hash)
{
    unsigned char digest[EVP_MAX_MD_SIZE], encoded[2 * EVP_MAX_MD_SIZE];
    unsigned size = 0;
    EVP_DigestFinal_ex(hash->context, digest, &size);
    EVP_EncodeBlock(encoded, digest, (int)size);
    const char *unpadded = wf_copy_until(s, (const char *)encoded, "=");
    return wf_replace(s, wf_replace(s, unpadded, "+", "-"), "/", "_");
}

int wf_sha256_file(wf_scope *s, const char **hex, const char *path)
{
    WF_SCOPE(scratch, s);
    wf_hash *hash = wf_sha256_start(scratch);
    WF_TRY(wf_hash_add_file(scratch, hash, path));
    *hex = wf_hash_hex(s, hash);
    return WHEELFIT_OK;
}

const char *wf_key(wf_scope *s, const wf_strings *fields)
{
    WF_SCOPE(scratch, s);
    wf_hash *hash = wf_sha256_start(scratch);
    WF_EACH (field, *fields)
        wf_hash_add_field(hash, *field);
    return wf_copy_bytes(s, wf_hash_hex(scratch, hash), 32);
}

const char *wf_key_of(wf_scope *s, const char *field)
{
    return wf_key(s, &(wf_strings){.items = &field, .count = 1});
}

const char *wf_sha256_parse(wf_scope *s, const char *text)
{
    enum { DIGITS = 64 };
    if (!text || strlen(text) != DIGITS)
        return NULL;
    if (wf_made_of(text, WF_DIGITS "abcdef"))
        return wf_copy_bytes(s, text, DIGITS);
    return wf_made_of(text, WF_DIGITS "abcdefABCDEF") ? wf_lower(s, text) : NULL;
}
