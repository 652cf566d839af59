#include "base/hash.h"

#include "base/file.h"

#include <openssl/evp.h>
#include <stdio.h>

enum { SHA256_DIGITS = 64 };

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

/* Returns NULL if OpenSSL withholds the algorithm, as it does several in FIPS mode. */
static wf_hash *start(wf_scope *s, const EVP_MD *algorithm)
{
    wf_hash *hash = wf_require(s, EVP_MD_CTX_new());
    wf_defer(s, free_context, hash);
    return EVP_DigestInit_ex(hash, algorithm, NULL) ? hash : NULL;
}

wf_hash *wf_sha256_start(wf_scope *s)
{
    return wf_require(s, start(s, EVP_sha256()));
}

wf_hash *wf_hash_start(wf_scope *s, const char *algorithm)
{
    if (!WF_IS_AMONG(algorithm, "sha256", "sha384", "sha512"))
        return NULL;
    return wf_require(s, start(s, EVP_get_digestbyname(algorithm)));
}

void wf_hash_add(wf_hash *hash, const void *bytes, size_t size)
{
    EVP_DigestUpdate(hash, bytes, size);
}

void wf_hash_add_field(wf_hash *hash, const char *text)
{
    wf_hash_add(hash, text ? text : "", text ? strlen(text) + 1 : 1);
}

int wf_hash_add_file(wf_scope *s, wf_hash *hash, const char *path)
{
    WF_SCOPE(scratch, s);
    int fd;
    WF_TRY(wf_file_open(scratch, &fd, path, WF_OPEN_READ));
    char chunk[65536];
    ptrdiff_t size;
    while ((size = wf_os_read(fd, chunk, sizeof chunk)) > 0)
        wf_hash_add(hash, chunk, (size_t)size);
    return size < 0 ? wf_fail_errno(s, "cannot read %s", path) : WHEELFIT_OK;
}

static const char *to_hex(wf_scope *s, const unsigned char *bytes, size_t size)
{
    char *hex = wf_alloc(s, 2 * size + 1);
    for (size_t i = 0; i < size; i++)
        snprintf(hex + 2 * i, 3, "%02x", bytes[i]);
    return hex;
}

const char *wf_hash_hex(wf_scope *s, wf_hash *hash)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    EVP_DigestFinal_ex(hash, digest, &size);
    return to_hex(s, digest, size);
}

const char *wf_hash_base64(wf_scope *s, wf_hash *hash)
{
    unsigned char digest[EVP_MAX_MD_SIZE], encoded[2 * EVP_MAX_MD_SIZE];
    unsigned size = 0;
    EVP_DigestFinal_ex(hash, digest, &size);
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
    return wf_key(s, WF_ONLY(wf_strings, field));
}

const char *wf_sha256_parse(wf_scope *s, const char *text)
{
    bool is_valid = text && strlen(text) == SHA256_DIGITS && wf_made_of(text, WF_HEX_DIGITS);
    return is_valid ? wf_lower(s, text) : NULL;
}

enum { ANY_LENGTH = 0 };

static const struct algorithm {
    const char *name;
    const EVP_MD *(*get)(void);
    size_t digits;
} algorithms[] = {
    {"md5", EVP_md5, 32},
    {"sha1", EVP_sha1, 40},
    {"sha224", EVP_sha224, 56},
    {"sha256", EVP_sha256, 64},
    {"sha384", EVP_sha384, 96},
    {"sha512", EVP_sha512, 128},
    {"sha3_224", EVP_sha3_224, 56},
    {"sha3_256", EVP_sha3_256, 64},
    {"sha3_384", EVP_sha3_384, 96},
    {"sha3_512", EVP_sha3_512, 128},
    {"blake2b", EVP_blake2b512, 128},
    {"blake2s", EVP_blake2s256, 64},
    {"shake_128", EVP_shake128, ANY_LENGTH},
    {"shake_256", EVP_shake256, ANY_LENGTH},
};

static const struct algorithm *find_algorithm(const char *name)
{
    for (size_t i = 0; i < WF_COUNT(algorithms); i++)
        if (wf_equal_any_case(name, algorithms[i].name))
            return &algorithms[i];
    return NULL;
}

bool wf_digest_is_algorithm(const char *name)
{
    return find_algorithm(name);
}

bool wf_digest_is_supported(const char *algorithm, const char *hex)
{
    /* A shorter BLAKE2b is no prefix of the long one, and OpenSSL 3.0 has only the long one. */
    bool is_short_blake = wf_equal_any_case(algorithm, "blake2b") && strlen(hex) == SHA256_DIGITS;
    return find_algorithm(algorithm) && !is_short_blake;
}

int wf_digest_parse(wf_scope *s, const char **digest, const char *algorithm, const char *hex)
{
    const struct algorithm *known = find_algorithm(algorithm);
    if (!known)
        return wf_fail(s, WHEELFIT_USAGE, "`%.40s` is not a known hash algorithm", algorithm);
    if (!wf_digest_is_supported(algorithm, hex)) {
        wf_set_error(s, "a blake2b hash of 256 bits cannot be checked");
        return wf_hint(s, WHEELFIT_USAGE, "give the file's sha256 instead");
    }
    bool is_hex = wf_made_of(hex, WF_HEX_DIGITS);
    if (known->digits == ANY_LENGTH && (!is_hex || strlen(hex) % 2))
        return wf_fail(s, WHEELFIT_USAGE, "a hash by %s must be pairs of hexadecimal digits",
                       known->name);
    if (known->digits != ANY_LENGTH && (!is_hex || strlen(hex) != known->digits))
        return wf_fail(s, WHEELFIT_USAGE, "a hash by %s must be %zu hexadecimal digits",
                       known->name, known->digits);
    *digest = wf_format(s, "%s:%s", known->name, wf_lower(s, hex));
    return WHEELFIT_OK;
}

bool wf_digest_is_strong(const char *digest)
{
    return strlen(wf_after(digest, ":")) >= SHA256_DIGITS;
}

int wf_digest_file(wf_scope *s, const char **digest, const char *path, const char *like)
{
    WF_SCOPE(scratch, s);
    const struct algorithm *algorithm = find_algorithm(wf_copy_until(scratch, like, ":"));
    size_t size = strlen(wf_after(like, ":")) / 2;
    unsigned char *bytes = wf_alloc(scratch, size);
    wf_hash *hash = start(scratch, algorithm->get());
    if (!hash)
        return wf_fail(s, WHEELFIT_USAGE, "OpenSSL offers no %s here", algorithm->name);
    WF_TRY(wf_hash_add_file(scratch, hash, path));
    if (algorithm->digits == ANY_LENGTH)
        EVP_DigestFinalXOF(hash, bytes, size);
    else
        EVP_DigestFinal_ex(hash, bytes, NULL);
    *digest = wf_format(s, "%s:%s", algorithm->name, to_hex(scratch, bytes, size));
    return WHEELFIT_OK;
}
