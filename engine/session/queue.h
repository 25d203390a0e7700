/* queue.h: a session's waiting prompts, and answering them. */
#pragma once

#include "engine/session/server.h"

/* ANSWER_NONE says that the prompt's time ran out. An unknown id is no error. */
void session_answer(struct session *session, uint64_t prompt_id, enum answer answer);
/* The same, for all waiting hosts that the entry matches. The prompt's commands save the host. */
void session_answer_for(struct session *session, uint64_t prompt_id, enum answer answer,
			const char *entry);
/* Closes the prompts that settings decide. Their commands judge again, and ask if they must. */
void session_rejudge(struct session *session, const struct settings *settings);
/* NULL once it is closed. */
struct session_prompt *session_find_prompt(const struct session *session, uint64_t prompt_id);
/* Somebody is there: the clock of the first prompt stops, and those that expire are shown again. */
void session_note_input(struct session *session);

/* Takes HOST, HOST:PORT or *.DOMAIN, and settles the prompts that it covers. */
void session_approve_host(struct session *session, const char *entry);

/* For server.c: a command asks, or has gone. */
void queue_take_question(struct session_command *command, uint64_t id,
			 const struct question *question);
void queue_forget(const struct session_command *command);
