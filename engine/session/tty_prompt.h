/* tty_prompt.h: a question on a plain terminal. */
#pragma once

#include <uv.h>

#include "engine/events/question.h"

struct tty_prompt;
/* Borrows fd. */
struct tty_prompt *tty_prompt_open(uv_loop_t *loop, int fd, const struct question *question,
				   void (*answered)(void *context, enum answer answer),
				   void *context);
/* Withdraws it if it has not been answered. Sets *owner to NULL. */
void tty_prompt_close(struct tty_prompt **owner);
/* Asks on our own terminal and waits. ANSWER_NONE if we have none, or are in the background. */
enum answer tty_prompt_ask(uv_loop_t *loop, const struct question *question);
/* Until *done, ending the process in the usual way on Ctrl-C, but with the terminal restored. */
void tty_prompt_wait(uv_loop_t *loop, const bool *done, struct tty_prompt **prompt);
