/* roots.c: the certificates that this machine trusts. */
#include "engine/secrets/roots.h"

#include <openssl/x509.h>
#include <string.h>
#include <unistd.h>

#include "platform/base/certificates.h"
#include "platform/base/directory.h"
#include "platform/base/file.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_PEM_FILE = 8 << 20 };

const char *tls_system_bundle(void) {
	static const char *const places[] = {
		"/etc/ssl/certs/ca-certificates.crt",		     /* Debian, Arch, Gentoo */
		"/etc/pki/tls/certs/ca-bundle.crt",		     /* RHEL, older Fedora */
		"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* Fedora 44 */
		"/etc/ssl/ca-bundle.pem",			     /* openSUSE */
		"/var/lib/ca-certificates/ca-bundle.pem", /* the same, without the link */
		"/etc/ssl/cert.pem",			  /* Alpine */
	};

	for (size_t i = 0; i < COUNT(places); i++)
		if (access(places[i], R_OK) == 0)
			return places[i];
	return NULL;
}

/* OpenSSL looks a root up in these directories by the hash of its subject. */
static void add_hashed_files(struct arena *arena, strings *files) {
	strings directories =
		strings_split(arena, env_value("SSL_CERT_DIR") ?: X509_get_default_cert_dir(), ":");

	vec_each (directory, &directories) {
		strings names = directory_names(arena, *directory);

		vec_each (name, &names)
			if (glob_match_name("????????.[0-9]*", *name))
				vec_push(arena, files, path_join(arena, *directory, *name));
	}
}

/* The directories are slow to read, and usually repeat the bundle. */
static strings root_files(struct arena *arena, bool always_hashed) {
	const char *bundle = env_value("SSL_CERT_FILE") ?: tls_system_bundle();
	const char *extra = env_value("NODE_EXTRA_CA_CERTS");
	strings files = {0};

	if (bundle != NULL)
		vec_push(arena, &files, bundle);
	if (extra != NULL)
		strings_add(arena, &files, extra);
	if (bundle == NULL || always_hashed)
		add_hashed_files(arena, &files);
	return files;
}

strings tls_root_files(struct arena *arena) {
	return root_files(arena, false);
}

void tls_append_certificates(struct buffer *pem, const char *path) {
	auto_arena struct arena arena = {0};
	certificates found = {0};
	size_t before = pem->length;

	if (text_equal(path, tls_system_bundle())) { /* sound, and checking it slows the start */
		buffer_add_text(pem, file_text(&arena, path, MAX_PEM_FILE) ?: "");
		buffer_add_byte(pem, '\n');
		return;
	}
	certificates_parse(&arena, &found, file_text(&arena, path, MAX_PEM_FILE));
	vec_each (root, &found) {
		size_t start = pem->length;

		if (root->has_trust) /* few clients know that form */
			continue;
		/* Files overlap, and every client would parse the second copy too. */
		certificate_write(pem, root);
		if (memmem(pem->data, before, pem->data + start, pem->length - start) != NULL)
			buffer_truncate(pem, start);
	}
}

const char *tls_all_roots(struct arena *arena) {
	auto_buffer struct buffer pem = {0};
	auto_arena struct arena scratch = {0};
	certificates found = {0};
	strings files = root_files(&scratch, true);

	vec_each (file, &files)
		certificates_parse(&scratch, &found, file_text(&scratch, *file, MAX_PEM_FILE));
	/* Written anew, since a CA's file often holds its key as well. */
	vec_each (root, &found)
		certificate_write(&pem, root);
	return buffer_copy(arena, &pem);
}
