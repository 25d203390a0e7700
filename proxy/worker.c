/* worker.c: cordon-proxy's start: it takes what it needs, then gives up all else. */
#include "proxy/worker.h"

#include <signal.h>

#include "platform/base/fd.h"
#include "platform/confine.h"
#include "platform/process.h"
#include "proxy/http2/library.h"
#include "proxy/serve.h"
#include "proxy/tls/session.h"

static bool start(struct arena *arena, struct proxy_setup *setup, struct error *err) {
	auto_close int source = WORKER_SETUP;

	if (!codec_unpack(arena, source, code_proxy_setup, setup))
		return error_set(err, errno, "cannot read its setup");
	/* Afterwards no library can be loaded, and any client may yet send an https:// URL. */
	crypto_load(&(struct error){0});
	return (setup->roots == NULL || (tls_prepare(setup->roots, err) && http2_load(err))) &&
	       process_confine(err);
}

int worker_main(void) {
	auto_arena struct arena arena = {0};
	struct proxy_setup setup;
	struct error err;

	if (getsockopt(WORKER_CHANNEL, SOL_SOCKET, SO_TYPE, &(int){0}, &(socklen_t){sizeof(int)}) !=
	    0) {
		say(WORKER_NAME " is not for people to run: `cordon run` starts it");
		return EXIT_CORDON;
	}
	process_set_name(WORKER_NAME);
	process_raise_fd_limit();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	/* Not exit(), whose handlers may want what is given up. */
	if (start(&arena, &setup, &err) && proxy_serve(&setup, &err))
		_exit(0);
	fd_write_text(WORKER_STDERR, err.text);
	_exit(EXIT_CORDON);
}
