/* pty_shell.h: "cordon shell" on a pty of its own, for a terminal inside the panel. */
#pragma once

#include <uv.h>

#include "engine/settings/settings.h"
#include "platform/base/buffer.h"

/* Set the first three and zero the rest. It can be started any number of times. */
struct pty_shell {
	uv_loop_t *loop;
	void (*output)(void *context, const char *bytes, size_t size);
	void *context;

	pid_t pid; /* 0 while none runs */
	int master;
	struct watch *watch;
	struct buffer keys; /* add to these, and call pty_shell_send() */
	uint64_t rules;	    /* a digest of the settings that it started under */
	struct arena arena;
	VEC(pid_t) unreaped;
};

/* Hangs up the one before. The new one joins the session of that name. */
bool pty_shell_start(struct pty_shell *shell, const char *session, const struct settings *settings,
		     int width, int height, struct error *err);
void pty_shell_send(struct pty_shell *shell);
void pty_shell_resize(const struct pty_shell *shell, int width, int height);
/* Whether settings differ in something that is fixed when a command starts. */
bool pty_shell_is_outdated(const struct pty_shell *shell, const struct settings *settings);
/* The name of a program that the shell has started and that still runs, or NULL. */
const char *pty_shell_job(struct arena *arena, const struct pty_shell *shell);
/* Call on SIGCHLD. */
void pty_shell_reap(struct pty_shell *shell);
void pty_shell_free(struct pty_shell *shell);
