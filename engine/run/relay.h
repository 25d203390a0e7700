/* relay.h: between the user's terminal and the command's, and job control. */
#pragma once

#include <uv.h>

#include "engine/run/report/excerpts.h"
#include "platform/sandbox.h"

struct relay;

bool relay_starts_in_foreground(void);
/* Takes master, the command's terminal. keyboard is the user's. Errors go to excerpts. */
struct relay *relay_open(uv_loop_t *loop, int keyboard, int master, bool foreground,
			 struct excerpts *excerpts);
/* Whether a line of ours would land in the middle of what the command draws. */
bool relay_draws_its_screen(const struct relay *relay);
/* While a question has the user's terminal. */
void relay_lend(struct relay *relay, bool lent);

/* The rest take NULL for a command without a terminal. */
void relay_resize(struct relay *relay, struct sandbox *sandbox);
/* suspending: we got a SIGTSTP, and waited for the command to stop first. */
void relay_command_stopped(struct relay *relay, struct sandbox *sandbox, int signal,
			   bool suspending);
void relay_continue(struct relay *relay, struct sandbox *sandbox);
/* Passes on the last output. Returns whether the interrupt key was among those relayed. */
bool relay_close(struct relay *relay);
